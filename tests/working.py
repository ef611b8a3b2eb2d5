"""What members do to files, tasks and plans in an office."""

import json
from pathlib import Path

GREEN = "! grep -rq RED --include='*.txt' . && ! test -e one.txt -a -e other.txt"  # the last two clash


def write(office, name, **files):
    """Each keyword is the stem of a text file in the member's checkout, or with no name the user's."""
    for stem, content in files.items():
        Path(office.member(name).workspace.cwd if name else office.repo, f"{stem}.txt").write_text(content + "\n")


def user_commits(office, **files):
    write(office, "", **files)
    office.git("add", *(f"{stem}.txt" for stem in files))
    office.git("commit", "-m", "The user's own")
    return office.git("rev-parse", "HEAD")


def submit(office, name, **files):
    write(office, name, **files)
    said = office.nest("report", "--status", "done", "--summary", f"{name} did it", by=name)
    office.stop(name, f"The last word of {name}")
    return said


def finish(office, name, **files):
    submit(office, name, **files)
    office.steward()


def propose(office, *tasks, by="", code=0, **more):
    plan = {"tasks": [{"title": task} if isinstance(task, str) else task for task in tasks], **more}
    said = office.nest("plan", "-", "--json", by=by, stdin=json.dumps(plan).encode(), code=code)
    return said if code else json.loads(said)["id"]


def start_plan(office, *tasks, **more):
    office.nest("approve", propose(office, *tasks, **more))
    office.steward()


def states(office):
    return [task["state"] for task in office.json("task", "list")["tasks"]]


def on_main(office):
    return sorted(name for name in office.git("ls-tree", "--name-only", "main").split() if name.endswith(".txt"))


def inbox(office):
    return "\n".join(message["text"] for message in office.json("inbox")["messages"])


def needs(office):
    return [need["command"] for need in office.json("status")["needs"]]


def edit(office, name, **files):
    office.tool(name, command="make the change")
    write(office, name, **files)


def kept(office, path):
    """Whether one of nest's refs holds the file."""
    return bool(office.git("log", "--oneline", "--glob=refs/nest/*", "--not", "main", "--", path))


def stages(office):
    return [task["stage"] for task in office.json("task", "list")["tasks"]]
