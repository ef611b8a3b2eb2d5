from pathlib import Path

import pytest

from nest.rehearsal.home import Home
from tests.dashboard.scripted import Script


@pytest.fixture
def org(office):
    """An org whose log the test writes."""
    return Script(office.repo)


@pytest.fixture
def desk():
    """A scratch home for real processes and terminals. Its `claude` only fails."""
    with Home(Path("/usr/bin/false")) as home:
        home.env["SANDBOX_RUNTIME"] = "1"  # so that no steward starts, and acts on a scripted log
        yield home
