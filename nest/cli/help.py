"""`nest help`, and the command reference that the manual carries."""

from __future__ import annotations

from nest.cli import parsing
from nest.cli.invocation import Invocation
from nest.cli.parsing import Command, argument, command


def listed() -> dict[str, list[Command]]:
    """Every command that users run, by heading."""
    return {
        heading: [parsing.find(name) for names in group.values() for name in names.split(", ")]
        for heading, group in parsing.GROUPS.items()
        if heading
    }


@command("help", "nest help hire", argument("name", "a command", nargs="*", metavar="COMMAND"))
def explain(call: Invocation) -> None:
    """List the commands, or explain one."""
    name = " ".join(call.args.name)
    if name not in ("", "task"):
        said = parsing.find(name).parser().format_help().rstrip()
        return call.show(said, help=said)
    lines, summaries = ["usage: nest COMMAND [--org NAME] [--json] [--help]"], {}
    for heading, commands in listed().items():
        rows = {each.name: each.description.splitlines()[0] for each in commands if each.name.startswith(name)}
        lines += [f"\n{heading}", *(f"  {key:12} {summary}" for key, summary in rows.items())] if rows else []
        summaries.update(rows)
    return call.show("\n".join(lines), commands=summaries)
