from tests.bench import chaos


def test_an_org_that_is_killed_at_random_loses_nothing_and_ends_in_a_result(home):
    run = chaos.Run(home, seed=1)

    ending = run.play(kills=4)  # too few to use up any task's attempts

    broken, noticed = run.audit()
    assert (ending, len(run.kills)) == ("a result", 4)
    assert {what: cases for what, cases in broken.items() if cases} == {}
    assert noticed
