"""What a person does and waits for in a rehearsed org, on either harness."""

from nest.rehearsal.script import bash

MODELS = {"claude": "claude-sonnet-4-6", "codex": "gpt-6.1-sol"}
DONE = bash("nest report --status done --summary 'It is written.'")


def found(home, *settings):
    options = [word for setting in settings for word in ("--set", setting)]
    home.nest("init", "--name", "acme", "--objective", "Greet the world", *options)


def hire(home, backend, *options, name="ann", **how):
    terms = ("--name", name, "--task", "Write the greeting", "--backend", backend, "--model", MODELS[backend])
    return home.nest("hire", *terms, *options, **how)


def member(home, name="ann"):
    return next(row for row in home.json("status")["members"] if row["name"] == name)


def becomes(home, health, name="ann"):
    home.until(lambda: member(home, name)["health"] == health, f"{name} to be {health}")
    return member(home, name)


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
