"""An org on the real Claude Code: hiring, reporting and waking, with nobody told to do any of it."""

from nest.rehearsal.script import bash


def test_a_result_travels_up_two_levels_with_no_keystroke(home):
    home.install_plugin()
    home.api.script("executive", bash("nest hire --name lead --task 'Find the answer'"), "Waiting.", "It is 42.")
    home.api.script("lead", bash("nest hire --name digger --task 'Dig for it'"), "Waiting.", "My digger found 42.")
    home.api.script("digger", "The answer is 42.")
    terminal = home.interactive("--permission-mode", "acceptEdits")

    terminal.type("/nest:start Answer the question")

    assert "The answer is 42." in home.sent("lead", 'from="digger"').new
    assert "My digger found 42." in home.sent("executive", "found 42").new
    terminal.wait_for("It is 42.")
