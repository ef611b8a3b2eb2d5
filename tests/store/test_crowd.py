from tests.bench.crowd import stampede


def test_racing_and_killed_processes_lose_nothing_and_pass_no_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "")  # so that what `stampede` sets is undone
    found = stampede(tmp_path, processes=12, events=4000, kills=40)

    assert found["events acknowledged"] > 1000
    assert (found["acknowledged events lost"], found["limits exceeded"]) == (0, 0)
