"""A Markdown checklist, as people write one, read as the tasks of a plan."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from nest.org import Record

# A mark that is not blank means done or dropped. A bracket that a link's target follows is no box.
ITEM = re.compile(r"(?:([0-9]{1,9})[.)]|[-*+•])?\s*\[(\s{0,3}|\s?[xX✓✔~-]\s?)\](?![(:\[])(.*)")
HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+(.*))?")
UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})")
RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,}")
FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


class Unclosed(ValueError):
    """A code fence or a comment would hide the rest of the list."""


class Item(Record):
    title: str
    indent: int
    is_open: bool
    numbered: bool
    beneath: list[str]
    above: list[Section]  # those that it stands under, outermost first


class Section(Record):
    level: int
    lines: list[str]  # its heading, and the text before its first item
    items: list[Item]


def items(text: str) -> list[list[Item]]:
    """The items under each heading. What is indented under an open item is one of its steps, and stays in its text."""
    path = [Section(level=0, lines=[], items=[])]
    sections, item = list(path), None
    for line, is_code in _lines(text):
        box, heading = (None, None) if is_code else (ITEM.fullmatch(line.lstrip()), HEADING.fullmatch(line))
        indent = len(line) - len(line.lstrip())
        within = item is not None and item.is_open and indent > item.indent + 1
        if box and not within:
            title = box[3].strip()
            is_open = not box[2].strip() and not re.fullmatch(r"~~.*~~", title)
            item = Item(title=title, indent=indent, is_open=is_open, numbered=bool(box[1]), beneath=[], above=path)
            path[-1].items.append(item)
        elif heading and not within:
            sections.append(Section(level=len(heading[1]), lines=[line.strip()], items=[]))
            path, item = [*(outer for outer in path if outer.level < len(heading[1])), sections[-1]], None
        elif is_code or not RULE.fullmatch(line):
            (item.beneath if item else path[-1].lines).append(line)
    return [section.items for section in sections if section.items]


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line and whether it is code, without comments, and with every heading in the `#` form."""
    lines = [line.rstrip().replace("\xa0", " ").expandtabs(4) for line in re.split(r"\r\n|\r|\n", text)]
    fence, in_comment, opened, underlined = "", False, 0, False
    for at, line in enumerate(lines):
        if underlined:
            underlined = False
        elif in_comment or (not fence and line.lstrip().startswith("<!--")):
            opened, in_comment = opened if in_comment else at, "-->" not in line
        elif fence:
            fence = "" if line.strip().startswith(fence) and not line.strip().strip(fence[0]) else fence
            yield line, True
        elif found := FENCE.match(line):
            fence, opened = found[1], at
            yield line, True
        elif re.match(r"[^\W\d]", line) and at + 1 < len(lines) and (under := UNDERLINE.fullmatch(lines[at + 1])):
            underlined = True
            yield ("# " if "=" in under[1] else "## ") + line, False
        elif line or (at and lines[at - 1]):  # blank lines count as one
            yield line, False
    if fence or in_comment:
        raise Unclosed(f"the {'code fence' if fence else 'comment'} on line {opened + 1} is never closed")


def tasks(lists: list[list[Item]]) -> Iterator[dict[str, Any]]:
    """A task for each open item. Those of a numbered list wait for each other in turn."""
    count = 0
    for each in lists:
        previous = 0
        for item in (item for item in each if item.is_open and (item.title or any(item.beneath))):
            title, _, text = f"{item.title}\n{_dedented(item.beneath)}".strip().partition("\n")
            if above := _dedented([line for section in item.above for line in section.lines]):
                text += f"\n\nIn the list, this stands under:\n{above}"
            yield {"title": title, "text": text, "after": [previous] if item.numbered and previous else []}
            count += 1
            previous = count if item.numbered else 0


def _dedented(lines: list[str]) -> str:
    margin = min((len(line) - len(line.lstrip()) for line in lines if line), default=0)
    return "\n".join(line[margin:] for line in lines).strip("\n")
