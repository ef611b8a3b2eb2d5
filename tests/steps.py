"""Steps that the tests of harnesses, sealing and hands share, beside those in tests/live/org.py."""

from nest.rehearsal.script import bash

MODELS = {"claude": "claude-sonnet-4-6", "codex": "gpt-6.1-sol"}
DONE = bash("nest report --status done --summary 'It is written.'")


def hire(home, backend, *options, name="ann", **how):
    terms = ("--name", name, "--task", "Write the greeting", "--backend", backend, "--model", MODELS[backend])
    return home.nest("hire", *terms, *options, **how)


def mail(home, text):
    def matching():
        return [message for message in home.json("inbox", "--peek")["messages"] if text in message["text"]]

    return home.until(matching, f"the human to get {text!r}")[0]


def landed(home, path):
    home.until(lambda: home.git("ls-tree", "main", path), f"{path} to land")
    return home.git("show", f"main:{path}")


def results(home, count, name="ann"):
    """What the member's first calls returned."""
    home.until(lambda: len(home.api.of(name)) > count, f"{count} calls of {name}")
    return ["\n".join(request.results) for request in home.api.of(name)[1 : count + 1]]
