"""Just enough of the shell's grammar to be sure that a command line is harmless. In doubt, it is not."""

from __future__ import annotations

import re

_PIECE = r"""[^\s'"\\$`;&|<>()#]|'[^']*'|"(?:[^"\\$`]|\\.|\$(?=\s))*"|\\[^\n]"""
_WORD = rf"(?:{_PIECE})(?:{_PIECE}|#)*"
_GAP = r"(?:[ \t]|\\\n)+"
_QUIET = r"(?: 2>&1| 2>/dev/null)?"
_SIMPLE = rf"({_WORD}(?:{_GAP}{_WORD})*){_QUIET}"
_LOOKING = (
    "ls cat head tail wc grep rg find pwd echo stat du diff cut tr nl basename dirname realpath which cd sleep true",
    "status log diff show blame grep ls-files ls-tree rev-parse describe shortlog",
)
_WRITING = r"-(?:exec|ok|delete|fls|fprint|O)|--(?:pre|out|op|hostname)"  # options with which those do more


def words(command: str) -> list[str]:
    """The words of one command that expands and redirects nothing, or []. A quoted here-document may follow."""
    command = command.strip()
    line = re.match(_SIMPLE, command, re.DOTALL)
    if not line:
        return []
    rest = command[line.end() :]
    here = re.match(r"""[ \t]*<<[ \t]*(['"])(\w+)\1[ \t]*\n""", rest)
    if rest:
        lines = rest[here.end() :].split("\n") if here else []
        if not here or lines[-1] != here[2] or here[2] in lines[:-1]:
            return []
    return [_unquote(word) for word in re.findall(_WORD, line[1], re.DOTALL)]


def _unquote(word: str) -> str:
    def plain(found: re.Match[str]) -> str:
        single, double, escaped = found.groups()
        return re.sub(r'\\([$`"\\])', r"\1", double) if double else single or escaped or ""

    return re.sub(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""", plain, word, flags=re.DOTALL)


def expands_in_quotes(command: str) -> bool:
    """Whether the command would be a simple one but for `$` or a backtick between double quotes."""
    tamed = re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*\"""", "''", command, flags=re.DOTALL)
    return not words(command) and bool(words(tamed))


def only_looks(command: str) -> bool:
    """Whether every command of a pipeline or list is known to change no file."""
    rest = command.strip()
    while rest:
        part = re.match(rf"{_SIMPLE}[ \t]*(?:&&|\|\|?|;|\n|$)\s*", rest, re.DOTALL)
        if not part:
            return False
        program, *arguments = words(part[1])
        known = program in _LOOKING[0].split() or (program == "git" and "".join(arguments[:1]) in _LOOKING[1].split())
        prints = program == "sed" and re.fullmatch(r"-n [\d,$]+p( [^-\s]\S*)*", " ".join(arguments))
        if not (known or prints) or any(re.match(_WRITING, word) or "{" in word[:2] for word in arguments):
            return False
        rest = rest[part.end() :]
    return True
