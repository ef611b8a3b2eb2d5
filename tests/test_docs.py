import json
import re

import pytest

from nest import __version__
from nest.cli import parsing
from nest.org import replay
from nest.org.charter import SETTINGS
from tests import reference

ROOT = reference.DOCS.parent
PAGES = [ROOT / "README.md", *sorted(reference.DOCS.glob("*.md")), *sorted(ROOT.glob("skills/*/SKILL.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def test_the_generated_pages_are_current():
    stale = [path.name for path, text in reference.pages().items() if path.read_text() != text]
    assert stale == [], "run `python3 -m tests.reference`"


def test_the_log_format_has_every_event():
    cells = re.findall(r"^\| (`.*?) \|", (reference.DOCS / "log-format.md").read_text(), re.MULTILINE)
    assert set(replay.HANDLERS) <= set(re.findall(r"`(\w+)`", " ".join(cells)))


@every_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@every_page
def test_commands_options_and_settings_exist(page):
    text = page.read_text()
    for line in re.findall(r"`nest ([a-z][^`]*)`", text):
        name, rest = parsing.split(re.sub(r"'[^']*'| -- .*", "", line).split())
        known = {option for option, _ in (*parsing.find(name).arguments, *parsing.COMMON)} | {"--help"}
        assert {word.partition("=")[0] for word in rest if re.match(r"--\w", word)} <= known, line
    families = "|".join({key.partition(".")[0] for key in SETTINGS if "." in key} - {"permissions"})
    assert set(re.findall(rf"`((?:{families})\.(?!py|md|json)\w+)`", text)) <= set(SETTINGS)


def test_the_plugin_has_the_packages_version():
    assert json.loads((ROOT / ".claude-plugin" / "plugin.json").read_text())["version"] == __version__
