import time

import pytest

from nest.steward import loop


@pytest.fixture
def ann(office, scene):
    office.init()
    office.hire("ann")


def start_call(office, minutes, **more):
    office.hook(
        "ann", "PreToolUse", tool_name="Bash", tool_input={"command": "make", "timeout": minutes * 60e3}, **more
    )


def test_silence_is_quiet_at_10_minutes_stalled_at_20_and_lost_at_45(office, scene, ann):
    seen = []
    for minutes in (9.9, 0.2, 5, 5, 24):
        scene.wait(minutes)
        seen.append((scene.health("ann"), len(scene.mail("ann")), len(scene.mail())))
    assert seen == [("ok", 0, 0), ("quiet", 1, 0), ("quiet", 2, 0), ("stalled", 2, 1), ("stalled", 2, 1)]

    scene.ahead += 60
    assert scene.health("ann") == "lost"
    scene.wait()

    assert office.launches[-1].session == office.member("ann").session.id
    assert "cut short" in office.launches[-1].context and "You have been silent" not in office.launches[-1].context


def test_silence_counts_from_the_end_of_a_calls_timeout(office, scene, ann):
    start_call(office, 30)

    scene.wait(39)
    assert (scene.health("ann"), scene.mail("ann")) == ("ok", [])
    scene.wait(2)
    assert scene.health("ann") == "quiet"


def test_a_subagents_call_does_not_end_its_parents(office, scene, ann):
    start_call(office, 30)
    office.hook("ann", "PostToolBatch", tool_calls=[], agent_id="helper")

    scene.wait(29)

    assert scene.health("ann") == "ok"


def test_a_nudge_is_dropped_once_the_silence_is_over(office, scene, ann):
    scene.wait(11)

    assert office.tool("ann", command="ls")[1].context == ""


def test_a_hire_that_a_person_typed_to_and_left_is_still_watched(office, scene, ann):
    office.prompt("ann", "Try the other file.")

    scene.wait(21)

    assert "ann is stalled" in scene.mail()[0]


def test_a_persons_own_session_is_never_nudged(office, scene):
    office.init(executive=True)
    office.prompt("executive", "Think it over.")

    scene.wait(60)

    assert scene.mail("executive") == scene.mail() == []


@pytest.mark.parametrize("hours", [8, -8])
@pytest.mark.parametrize("watched", [True, False], ids=["under a steward", "before a steward"])
def test_after_the_clock_jumps_every_wait_starts_again(office, scene, ann, hours, watched):
    steward = loop.Steward(office.org)
    steward.look()

    scene.ahead += hours * 3600
    office.nest("msg", "ann", "Still there?")
    (steward if watched else loop.Steward(office.org)).look()

    scene.wait(9)
    assert (scene.health("ann"), scene.mail(), len(office.launches)) == ("ok", [], 1)
    scene.wait(2)
    assert scene.health("ann") == "quiet"


@pytest.mark.parametrize("hours", [8, -8])
def test_a_jump_neither_sends_a_question_up_nor_holds_a_retry_back(office, scene, ann, hours):
    office.hire("bob", by="ann")
    office.nest("report", "--status", "blocked", "--summary", "Which port?", by="bob")
    scene.fail("bob", "rate_limit")
    steward = loop.Steward(office.org)

    scene.ahead += hours * 3600
    steward.look()

    scene.wait(1)
    assert (scene.mail(), office.member("bob").fault.kind) == ([], "")


def test_a_steady_clock_is_never_taken_for_a_jump(office, ann):
    steward, before = loop.Steward(office.org), office.org.state.position

    assert steward.tick() and steward.tick()

    assert office.org.state.position == before and abs(steward.clock - time.time()) < 30


def test_a_loop_is_seen_through_changing_timings_and_descriptions(office, scene, ann):
    for step in range(6):
        office.tool("ann", command="pytest", description=f"Try {step}", result=f"1 failed in 0.{step}1s")

    assert scene.health("ann") == "looping"
    assert len(scene.mail()) == 1


@pytest.mark.parametrize("length", [1, 2, 3, 6])
def test_a_cycle_is_reported_at_its_sixth_round_and_stopped_at_its_tenth(office, scene, ann, length):
    told, stopped = [], []
    for step in range(10 * length):
        after = office.tool("ann", command=f"cat {step % length}")[1]
        told.append(bool(scene.mail()))
        stopped.append(after.output.get("continue") is False)

    assert (told.index(True) + 1, stopped.index(True) + 1) == (6 * length, 10 * length)


def test_one_call_with_changing_results_is_no_loop_and_takes_no_room(office, scene, ann):
    for failed in range(20, 0, -1):
        assert office.tool("ann", command="pytest", result=f"{failed} failed")[1].context == ""

    assert scene.mail() == [] and len(office.member("ann").turn.fingerprints) <= 6
