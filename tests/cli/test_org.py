import json
from pathlib import Path

from nest.store import settings


def test_config_shows_each_layer_and_init_fixes_the_result(office, monkeypatch):
    user, project = Path(settings.user_folder(), "settings.json"), office.repo / settings.PROJECT_FILE
    for path, values in {
        user: {"budget": {"total_usd": 1, "reserve_pct": 1}, "limits.max_members": 1, "limits.max_depth": 1},
        project: {"budget.reserve_pct": 2, "limits": {"max_members": 2, "max_depth": 2}},
    }.items():
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    monkeypatch.setenv("NEST_LIMITS_MAX_MEMBERS", "3")
    monkeypatch.setenv("NEST_LIMITS_MAX_DEPTH", "3")
    office.init("limits.max_depth=4")
    user.unlink()

    found = {key: tuple(row.values()) for key, row in office.json("config")["settings"].items()}

    assert found["limits.max_concurrent"] == (4, "default")
    assert found["budget.total_usd"] == (1, str(user))
    assert found["budget.reserve_pct"] == (2, str(project))
    assert found["limits.max_members"] == (3, "NEST_LIMITS_MAX_MEMBERS")
    assert found["limits.max_depth"] == (4, "--set")


def test_with_several_orgs_a_member_means_its_own_and_the_human_must_choose(office):
    office.init()
    office.nest("init", "--name", "other", "--objective", "Something else")
    office.nest("join", "ann", "--org", "other", session="the-session")

    assert "--org among acme, other" in office.nest("inbox", code=1)
    office.nest("msg", "human", "Hello.", by="ann")
    assert office.json("--org", "acme", "inbox")["messages"] == []
    assert [m["text"] for m in office.json("inbox", "--org=other")["messages"]] == ["Hello."]

    office.nest("close", "--org", "acme")
    assert office.json("status")["org"] == "other"


def test_the_log_is_sliced_by_position_forwards_and_back(office, monkeypatch):
    monkeypatch.setattr("nest.store.log.STRIDE", 4)
    office.init()
    for count in range(2, 21):
        office.nest("note", f"note {count}")

    def positions(*options):
        return [json.loads(line)["position"] for line in office.nest("log", "--json", *options).splitlines()]

    assert positions() == list(range(1, 21))
    assert positions("--after", 7, "--limit", 3) == [8, 9, 10]
    assert positions("--before", 7, "--limit", 3) == [4, 5, 6]
    assert positions("--after", 7, "--before", 10) == [8, 9]
    assert positions("--limit", 2) == [19, 20]
    assert positions("--search", "NOTE 13") == [13]
    assert positions("--after", 99) == positions("--before", 1) == positions("--member", "nest") == []
    assert office.nest("log", "--path").strip() == str(office.repo / ".git/nest/acme/events.jsonl")


def test_peeking_leaves_mail_unread_and_no_amount_of_it_is_dropped(office):
    office.init()
    office.join("api")
    for count in range(150):
        office.nest("msg", "human", str(count), by="api")

    peeked = office.json("inbox", "--peek")

    assert len(office.org.state.mail) < 50
    assert [m["text"] for m in peeked["messages"]] == [str(count) for count in range(150)]
    assert office.json("inbox") == peeked
    assert office.json("inbox")["messages"] == []


def test_a_message_to_all_reaches_everyone_else(office):
    office.init()
    for name in ("ann", "bob", "cy"):
        office.hire(name)

    office.nest("msg", "--all", "Freeze the schema.", by="ann")

    assert [len(office.json("inbox", by=name)["messages"]) for name in ("ann", "bob", "cy")] == [0, 1, 1]


def test_a_forced_retirement_moves_subordinates_and_mail_up_and_names_the_kept_work(office):
    office.init()
    office.hire("boss")
    office.hire("ann", by="boss")
    office.stop("ann", "Unread by boss.")
    Path(office.member("boss").workspace.cwd, "draft.txt").write_text("Half done.")

    ref = office.json("retire", "boss", "--force")["saved"]

    assert office.git("show", f"{ref}:draft.txt") == "Half done."
    assert office.member("ann").supervisor == "human"
    assert "Unread by boss." in office.nest("inbox")
    assert "can do nothing more" in office.tool("boss", command="ls")[0].reason


def test_a_retired_name_can_be_hired_again_and_gets_a_new_tree(office):
    office.init()
    office.hire("ann")
    first = office.member("ann")
    office.nest("retire", "ann", "--force")

    office.hire("ann")

    assert office.member("ann").workspace.cwd != first.workspace.cwd
    assert "no member of the org" in office.nest("inbox", session=first.session.id, code=1)


def test_a_read_only_hire_shares_the_checkout_and_a_writer_starts_from_its_supervisors_head(office):
    office.init()
    office.hire("boss")
    tree = office.member("boss").workspace.cwd
    office.git("commit", "--allow-empty", "-m", "Boss's own", cwd=tree)

    office.hire("reader", "--read-only", by="boss")
    office.hire("writer", by="boss")

    assert office.member("reader").workspace.cwd == tree
    assert office.git("log", "-1", "--format=%s", cwd=office.member("writer").workspace.cwd) == "Boss's own"


def test_a_supervisor_accepts_a_report_with_task_done(office):
    office.init()
    office.hire("ann")
    office.stop("ann", "Nothing needs changing.")

    office.nest("task", "done", "1")

    assert [(t["id"], t["state"], t["owner"]) for t in office.json("task", "list")["tasks"]] == [
        (1, "finalized", "ann")
    ]
