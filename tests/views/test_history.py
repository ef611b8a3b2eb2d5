import json

import pytest


def say(office, name, *texts):
    with open(office.transcript(office.member(name).session.id), "a") as file:
        for text in texts:
            line = {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}
            file.write(f"{json.dumps(line)}\nnot JSON\n")


@pytest.fixture
def office(office):
    """bob, below ann, is in its second session."""
    office.init()
    office.hire("ann")
    office.hire("bob", by="ann")
    say(office, "bob", "one", "Straße two", "three")
    office.nest("reassign", "bob")
    office.steward()
    say(office, "bob", "four", "STRASSE five")
    return office


def positions(office, *options, by="bob"):
    return [step["position"] for step in office.json("inspect", "bob", *options, by=by)["history"]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [1, 2, 3, 4, 5]),
        ("--limit 2", [4, 5]),
        ("--limit 2 --before 4", [2, 3]),
        ("--limit 2 --after 2", [3, 4]),
        ("--after 1 --before 4", [2, 3]),
        ("--after 5", []),
        ("--search strasse", [2, 5]),
        ("--search strasse --before 5", [2]),
    ],
)
def test_positions_run_on_from_a_predecessor(office, options, expected):
    assert positions(office, *options.split()) == expected


def test_a_supervisor_reads_a_subordinates_history_even_after_it_retires_but_not_the_reverse(office):
    assert "not below you" in office.nest("inspect", "ann", by="bob", code=1)
    office.nest("retire", "bob", "--force")
    assert positions(office, by="ann") == [1, 2, 3, 4, 5]
