"""Just enough of the shell's grammar to be sure that a command line is harmless. In doubt, it is not."""

from __future__ import annotations

import re

# Whatever would expand, redirect or group matches none of these. Of braces, only git's HEAD@{1} is let through.
_TOKEN = r"""(?sx)
    (?P<gap> [ \t]+ (?: 2>(?:&1|/dev/null) (?![^\s;&|]) )? )
  | (?P<operator> (?: && | \|\|? | ; | \n ) [ \t\n]* )
  | (?P<joined> \\\n )
  | (?P<plain> (?: [^\s'"\\$`;&|<>(){] | (?<=@)\{\w+\} )+ )
  | '(?P<single> [^']* )'
  | "(?P<double> (?: [^"\\$`] | \\. | \$(?=\s) )* )"
  | \\(?P<escaped> . )
"""
_LOOKING = (
    "ls cat head tail wc grep rg find pwd echo stat du diff cut tr nl basename dirname realpath which cd sleep true",
    "status log diff show blame grep ls-files ls-tree rev-parse describe shortlog",
)
_WRITING = r"-(?:exec|ok|delete|fls|fprint|\w*O)|--(?:pre\b|out|op|hostname)"  # options with which those do more


def commands(line: str, tool: str = "Bash") -> list[list[str]]:
    """The words of each command in a pipeline or list that expands and redirects nothing, or []."""
    if tool == "PowerShell" and ("\\" in line or "@" in line or not line.isascii()):
        return []  # there, quoting differs
    line, token_at = _without_input(line.strip("\n")).strip(" \t\n"), re.compile(_TOKEN).match
    found: list[list[str]] = [[]]
    at, in_word = 0, False
    while at < len(line):
        token = token_at(line, at)
        if not token or (line[at] == "#" and not in_word):
            return []
        kind, at = str(token.lastgroup), token.end()
        if kind in ("gap", "operator"):
            found += [[]] if kind == "operator" else []
            in_word = False
        elif kind != "joined":
            piece = _unescaped(token[kind]) if kind == "double" and "\\" in token[kind] else token[kind]
            found[-1].append(found[-1].pop() + piece if in_word else piece)
            in_word = True
    return found if all(found) else []


def _without_input(line: str) -> str:
    """The line less a quoted here-document that ends it, in which the shell expands nothing."""
    head, _, rest = line.partition("\n")
    here = "<<" in head and re.fullmatch(r"""([^<]*)<<[ \t]*(['"])(\w+)\2[ \t]*""", head)
    *body, end = rest.split("\n")
    return here[1] if here and end == here[3] and end not in body else line


def _unescaped(quoted: str) -> str:
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", quoted)


def words(line: str, tool: str = "Bash") -> list[str]:
    """The words of a line that is one such command, or []."""
    found = commands(line, tool)
    return found[0] if len(found) == 1 else []


def expands_in_quotes(line: str) -> bool:
    """Whether the line would be one such command but for `$` or a backtick between double quotes."""
    tamed = re.sub(r"""'[^']*'|"(?:[^"\\]|\\.)*\"""", "''", line, flags=re.DOTALL)
    return not words(line) and bool(words(tamed))


def only_looks(line: str, tool: str = "Bash") -> bool:
    """Whether every command on the line is known to change no file."""
    found = commands(line, tool)
    return bool(found) and all(looks(*command) for command in found)


def looks(program: str, *arguments: str) -> bool:
    known = program in _LOOKING[0].split() or (program == "git" and "".join(arguments[:1]) in _LOOKING[1].split())
    prints = program == "sed" and re.fullmatch(r"-n [\d,$]+p", " ".join(arguments[:2]))
    if prints:
        return not any(word.startswith("-") for word in arguments[2:])
    return known and not any(word.startswith("-") and re.match(_WRITING, word) for word in arguments)
