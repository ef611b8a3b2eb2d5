import contextlib
import os

import pytest

from nest.rehearsal.home import Home
from nest.rehearsal.install import CLAUDE_VERSION, pinned_claude


@pytest.fixture(scope="session")
def claude():
    """Set up before HOME is replaced, so that npm has the user's settings and cache."""
    return pinned_claude(os.environ.get("REHEARSAL_CLAUDE_VERSION", CLAUDE_VERSION))


@pytest.fixture
def make_home(claude):
    """For a home with options: `make_home(commit=False)`, `make_home(trusted=False)`."""
    homes = []
    with contextlib.ExitStack() as stack:

        def make(**options):
            homes.append(stack.enter_context(Home(claude, **options)))
            return homes[-1]

        yield make
    assert [fault for home in homes for fault in home.api.faults] == []


@pytest.fixture
def home(make_home):
    return make_home()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A failed assertion shows the home as a failed wait does."""
    report = yield
    home = item.funcargs.get("home")
    if home and call.when == "call" and report.failed and not hasattr(call.excinfo.value, "details"):
        report.sections.append(("home", home.diagnostics()))
    return report
