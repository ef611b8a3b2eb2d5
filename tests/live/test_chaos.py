from tests.bench import chaos
from tests.live.crowd import Crowd


def test_an_org_that_is_killed_at_random_loses_nothing_and_ends_in_a_result(home):
    crowd = Crowd(home)
    run = chaos.Run(home, seed=1)

    ending = run.play(kills=4)  # too few to use up any task's attempts

    home.claude("daemon", "stop", "--any")  # the other project's sessions have MCP servers too
    broken, noticed = run.audit()
    assert (ending, len(run.kills)) == ("a result", 4)
    assert {what: cases for what, cases in broken.items() if cases} == {}
    assert noticed
    # A reply that a kill cuts off reaches nobody, so nothing can count it.
    last = [
        [usd for r, usd in crowd.served if r.member == name and 0 < at - r.time < 1][-1:]
        for _, name, _, at in run.kills
    ]
    assert 0.99 * (crowd.bill - sum(map(sum, last))) <= home.json("ledger")["spent_usd"] <= 1.01 * crowd.bill
