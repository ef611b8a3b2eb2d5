import json
import os

import pytest

from nest.org.state import State
from nest.store import log, processes
from nest.store.org import Org
from nest.views.dashboard import history, transcript
from nest.views.dashboard.moment import Moment
from tests.dashboard.scripted import Script, checkout, crowd, said


def members(data):
    return {member["name"]: member for member in data["members"]}


def test_what_landed_what_it_cost_and_what_needs_the_human(repository, served):
    data = served(checkout(repository)).state()
    assert data["landed"]["states"] == {"finalized": 6, "in_progress": 3, "open": 3}
    assert [task["id"] for task in data["landed"]["latest"]] == [6, 5, 4, 2]
    assert data["spend"]["total"] == pytest.approx(8.66) == data["spend"]["curve"][-1]
    assert [need["command"].split()[1] for need in data["needs"]["items"]] == ["msg", "approve"]


def test_the_last_hour_leaves_out_what_came_before(repository, served):
    org = Script(repository, minutes=90)
    org.hire("api")
    org.bind("api")
    for task, org.minute in [(1, 20), (2, 40)]:
        org.add("added", task=task, title="A task")
        org.spend("api", task)
        org.land(task)
    data = served(org).state()
    assert (data["landed"]["hour"], data["spend"]["hour"], data["spend"]["total"]) == (1, 2, 3)


def test_every_position_replays_as_the_log_does_even_past_damage(repository, monkeypatch):
    monkeypatch.setattr(history, "CHECKPOINT_EVERY", 16)
    script = checkout(repository)
    lines = [line for line in script.log.read_bytes().splitlines() if line]
    lines[30:30] = [b'{"torn'] * 40
    script.log.write_bytes(b"\n".join([*lines, b"junk", b""]))
    index, expected = history.History(Org(str(script.folder))), State()
    while index.state.position <= len(lines):
        index.extend()
    for position in range(1, len(lines) + 2):
        log.fold(str(script.log), expected, until=expected.offset)
        found = index.state_at(position)[0]
        assert found.position == expected.position
        assert found.dump().splitlines()[1:] == expected.dump().splitlines()[1:], position


def test_a_replay_shows_nothing_from_later_on(org, served):
    org.hire("api")
    org.report("api", "first")
    at = org.position
    org.stop("api", text="with detail")
    org.report("api", "second")
    org.hire("web")
    client = served(org)
    past, now = client.state(f"at={at}&member=api"), client.state("member=api")
    assert list(members(past)) == ["api"]
    assert [report["text"] for report in past["detail"]["reports"]] == ["first"]
    assert [report["text"] for report in now["detail"]["reports"]] == ["second", "first\n\nwith detail"]


def test_a_timeline_shows_each_stretch_and_misses_no_short_turn(repository, served):
    org = Script(repository, minutes=160)
    org.hire("api")
    for minute, step in [(10.5, org.prompt), (20.5, org.stop), (50.5, org.prompt), (50.6, org.stop)]:
        org.minute = minute
        step("api")
    org.minute = 100.5
    org.report("api", "no key", "blocked")
    org.minute = 150.5
    org.add("retired", "api")
    org.minute = 160
    org.add("closed")
    lane = members(served(org).state())["api"]["lane"]
    assert lane == "1" * 10 + "3" * 11 + "2" * 29 + "3" + "2" * 49 + "4" * 51 + "0" * 9


def test_a_name_that_is_used_again_keeps_two_histories(org, served):
    org.hire("api")
    org.report("api", "from the first")
    org.add("retired", "api")
    org.minute = 0.01
    org.hire("api")
    client = served(org)
    assert list(members(client.state())) == ["api~5", "api"]
    assert client.state("member=api")["detail"]["reports"] == []
    assert client.state("member=api~5")["detail"]["reports"][0]["text"] == "from the first"


@pytest.mark.skipif(not processes.PROC, reason="without /proc, a process that has the id counts as alive")
def test_a_dead_process_is_lost_now_but_not_in_the_past(org, served):
    org.hire("api")
    org.bind("api", pid=os.getpid(), birth="an earlier process")
    org.prompt("api")
    client = served(org)
    assert members(client.state())["api"]["health"] == "lost"
    assert members(client.state(f"at={org.position}"))["api"]["health"] == "ok"


def test_a_wild_timestamp_does_not_stretch_the_axis(org, served):
    org.add("booted", boot="", t=1e300)
    org.add("booted", boot="", t=-5)
    time = served(org).state()["time"]
    assert time["start"] == time["end"] == org.start


def test_an_empty_log_is_shown(org, served):
    org.log.write_text("")
    assert served(org).state("at=3")["log"] == {"at": 0, "indexed": 0, "length": 0}


def test_with_two_orgs_a_command_names_its_own(repository, org, served):
    Script(repository, "other")
    org.add("halted", text="by you")
    assert served(org).state()["needs"]["items"][0]["command"] == "nest resume --org shop"


def test_a_large_org_sends_little_and_keeps_the_work_in_hand(repository, served):
    org = crowd(repository, members=50, tasks=1000, events=50_000)
    org.add("taken", "worker-3", task=990)
    org.report("worker-3", "x" * 1_000_000)
    data = served(org).state()
    assert len(json.dumps(data)) < 50_000
    assert len(data["members"]) == 50 and sum(data["landed"]["states"].values()) == 1000
    assert 990 in [task["id"] for task in data["tasks"]]


def test_the_present_is_shown_before_a_long_log_is_indexed(repository, served, monkeypatch):
    monkeypatch.setattr(history, "SLICE", -1)
    client = served(checkout(repository))
    data = json.loads(client.request(f"/{client.token}/state")[2])
    assert data["log"]["indexed"] == 1
    assert (data["needs"]["count"], data["spend"]["total"]) == (2, pytest.approx(8.66))


def test_paging_through_a_transcript_gives_each_entry_once(org, served, monkeypatch):
    monkeypatch.setattr(transcript, "WINDOW", 1000)
    lines = [said("user", str(number)) for number in range(200)]
    org.hire("api")
    org.bind("api", *lines[:90], said("user", "x" * 5000), ["not", "an", "entry"], *lines[90:])
    client = served(org)
    pages = [client.state("member=api")["detail"]["transcript"]]
    while pages[0]["start"]:
        pages.insert(0, client.state(f"member=api&before={pages[0]['start']}")["detail"]["transcript"])
    assert [text for page in pages for _, text in page["entries"]] == [str(number) for number in range(200)]


def test_a_transcript_that_is_gone_shows_as_empty(org, served):
    org.hire("api")
    org.bind("api", said("user", "hello")).unlink()
    assert served(org).state("member=api&session=9")["detail"]["transcript"]["entries"] == []


def test_the_past_shows_the_budget_that_it_had(office):
    office.init("budget.total_usd=5")
    office.hire("executive")
    before = office.org.state.position
    office.nest("config", "--set", "budget.total_usd=50")
    indexed = history.History(office.org)
    indexed.extend()

    views = [Moment(indexed, at).overview() for at in (before, 0)]

    assert [(view["spend"]["budget"], view["members"][0]["budget"]) for view in views] == [(5, 5), (50, 50)]


def test_a_member_that_is_lost_or_looping_or_was_silent_is_stuck_on_its_timeline(repository, served):
    org = Script(repository, minutes=160)
    for name, pid in [("dead", os.getpid()), ("looping", 0), ("silent", 0)]:
        org.hire(name)
        org.bind(name, pid=pid, birth="an earlier process")
        org.prompt(name)
    for org.minute in [*range(5, 45, 5), *range(80, 160, 5)]:
        org.add("returned", "silent", call=org.minute)
        org.add("returned", "looping", call=1)
        org.add("returned", "dead" if org.minute < 45 else "", call=org.minute)
    org.minute = 160
    org.add("heartbeat", "silent", text="")
    lanes = {name: row["lane"] for name, row in members(served(org).state()).items()}
    assert {name: lane[20] + lane[60] + lane[-1] for name, lane in lanes.items()} == {
        "dead": "344",
        "looping": "344",
        "silent": "343",
    }


def test_a_member_says_what_it_waits_for_and_what_it_has_left(office):
    office.init()
    office.hire("boss", "--budget", "8")
    office.hire("api", "--budget", "5", by="boss")
    office.nest("escalate", "--reason", "Which port?", by="api")
    office.stop("api")
    indexed = history.History(office.org)
    indexed.extend()
    boss, api = (Moment(indexed, 0).detail(name, 0, 0) for name in ["boss", "api"])
    assert (boss["budget"], boss["left"]) == (8, 3)
    assert (api["health"], api["evidence"]) == ("waiting", "waits for an answer from boss: Which port?")
    assert [(request["text"], request["holder"]) for request in api["requests"]] == [("Which port?", "boss")]
    assert "waits for an answer from boss" in office.nest("inspect", "api")
