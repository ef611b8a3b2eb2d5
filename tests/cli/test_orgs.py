"""Several orgs in one repository, and leaving one."""

import uuid
from pathlib import Path

from nest.store.org import Org
from tests.working import finish


def typed(office, text, session=None):
    session = session or str(uuid.uuid4())
    return session, office.hook("", "UserPromptSubmit", session, prompt=text).output


def rows(office):
    return {row["org"]: row for row in office.json("orgs")["orgs"]}


def test_a_finished_org_is_listed_and_is_not_the_one_that_a_command_means(office):
    assert office.nest("orgs") == "This repository has no org.\n"
    monday, _ = typed(office, "/nest:start --name monday Greet \x1b[31mthe world")
    office.hire("ann", by="executive")
    finish(office, "ann", hello="hello")
    office.stop("executive")
    assert rows(office)["monday"]["state"] == "finished"

    tuesday, _ = typed(office, "/nest:start --name tuesday Say goodbye")
    assert office.json("status")["org"] == "tuesday"
    assert office.json("status", session=monday)["org"] == "monday"
    office.nest("task", "add", "One more", "--org", "monday")
    assert "several orgs" in office.nest("status", code=1)
    office.nest("task", "cancel", 2, "--org", "monday")
    office.hook("", "Stop", tuesday, last_assistant_message="Done")
    assert office.json("status")["org"] == "tuesday"

    office.nest("close", "--force", "--org", "monday")
    found = rows(office)
    assert [(name, row["state"], row["landed"]) for name, row in found.items()] == [
        ("tuesday", "finished", 0),
        ("monday", "closed", 1),
    ]
    table = office.nest("orgs")
    assert table.splitlines()[2].split()[:6] == ["monday", "closed", "1", "of", "1", "$0.00"] and "\x1b" not in table
    Path(office.folders[0], "charter.json").write_text("{")
    assert sorted(row["state"] for row in rows(office).values()) == ["finished", "unreadable"]


def test_a_join_that_makes_an_org_says_so_and_leaving_undoes_it(office):
    ann, said = typed(office, "/nest:join ann")
    assert "made a new one, team, with $20.00" in said["systemMessage"]
    assert "You are ann" in said["hookSpecificOutput"]["additionalContext"]
    assert "systemMessage" not in typed(office, "/nest:join bob")[1]
    office.nest("task", "add", "Parse")
    office.nest("task", "take", by="bob")
    office.nest("claim", "src/**", by="bob")

    assert "not below you" in office.nest("leave", "bob", by="ann", code=1)
    assert "name the member" in office.nest("leave", code=2)
    assert office.nest("leave", by="bob") == "bob has left the org team. Task 1 is open again.\n"
    assert office.org.state.tasks[1].stage == "open" and not office.member("bob").claims
    office.nest("task", "cancel", 1)
    assert "the org is closed" in typed(office, "/nest:leave", ann)[1]["reason"] and office.org.state.closed
    assert "nothing to leave" in typed(office, "/nest:leave", ann)[1]["reason"]
    assert "nothing to leave" in office.nest("leave", session=ann, code=1)

    again = office.json("join", "ann", session=ann)
    assert (again["org"], again["new_org"]) == ("team-2", True)


def test_only_a_session_that_joined_can_leave_and_an_org_with_an_objective_stays(office):
    office.init()
    office.hire("ann")
    office.join("bob")
    assert "nest retire ann" in office.nest("leave", by="ann", code=1)
    office.nest("retire", "ann", "--force")
    assert office.json("leave", "bob") == {"org": "acme", "name": "bob", "closed": False}
    assert not Org(office.folders[0]).state.members
