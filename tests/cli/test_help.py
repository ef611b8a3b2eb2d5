import re

from nest.cli import completion, help


def named(said):
    return re.findall(r"^  (\w+(?: \w+)?)  ", said, re.MULTILINE)


def test_a_person_first_sees_the_daily_commands_and_the_way_to_the_rest(office, monkeypatch, tmp_path):
    said = office.nest()

    assert said == office.nest("help") == office.nest("--help") and "`nest help --all`" in said
    assert {"run", "status", "approve", "diff", "pr"} <= set(named(said)) <= set(completion.NAMES) and len(
        named(said)
    ) <= 12
    assert max(map(len, said.splitlines())) <= 80
    monkeypatch.chdir(tmp_path)
    assert office.nest() == said


def test_every_command_is_listed_once_with_the_members_apart(office):
    shared, _, members = office.nest("help", "--all").partition(help.FOR_MEMBERS)
    rows = re.findall(r"^  (task \w+|\w+) ", shared + members, re.MULTILINE)

    assert sorted(rows) == sorted(completion.NAMES) == sorted(office.json("help")["commands"])
    assert "  report " in members and "  report " not in shared


def test_a_member_sees_what_it_can_use(office):
    office.init()
    office.hire("ann")

    shown = named(office.nest("help", by="ann"))

    assert {"report", "escalate", "msg", "hire"} <= set(shown) and not {"run", "pr", "dashboard"} & set(shown)
    assert office.nest("help", session="a session with no part in the org") == office.nest("help")
