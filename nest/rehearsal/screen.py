"""Enough of a terminal emulator to read Claude Code, which redraws only the cells that changed."""

from __future__ import annotations

import re
import unicodedata

ROWS, COLUMNS = 100, 200
TOKEN = re.compile(
    r"\x1b\[(?P<numbers>[0-?]*)[ -/]*(?P<action>[@-~])"
    r"|\x1b[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)"  # titles, links and queries
    r"|\x1b[ -/]*[^ -/\[\]P_]"
    r"|(?P<character>[^\x1b])"
)


class Screen:
    def __init__(self) -> None:
        self._lines = [[" "] * COLUMNS for _ in range(ROWS)]  # scrollback, then the visible rows
        self._row = self._column = 0
        self._pending = ""  # an escape sequence that a read cut in two

    def text(self, to_cursor: bool = False) -> str:
        lines, row = self._lines, self._row - ROWS
        shown = [*lines[:row], lines[row][: self._column]] if to_cursor else lines
        text = "\n".join("".join(line).rstrip() for line in shown)
        return text if to_cursor else text.strip("\n")

    def feed(self, output: str) -> None:
        output, position = self._pending + output, 0
        while token := TOKEN.match(output, position):
            position = token.end()
            if token["character"]:
                self._put(token["character"])
            elif token["action"] and re.fullmatch(r"[\d;]*", token["numbers"]):
                self._control(token["action"], *(int(n or 0) for n in token["numbers"].split(";")[:2]))
        self._pending = output[position:]

    def _put(self, character: str) -> None:
        if character == "\r":
            self._column = 0
        elif character == "\b":
            self._column = max(self._column - 1, 0)
        elif character == "\n" and self._row < ROWS - 1:
            self._row += 1
        elif character == "\n":
            self._lines.append([" "] * COLUMNS)
        elif character >= " ":
            cells = [character, ""] if unicodedata.east_asian_width(character) in "WF" else [character]
            if self._column + len(cells) > COLUMNS:
                self._put("\r")
                self._put("\n")
            self._lines[self._row - ROWS][self._column : self._column + len(cells)] = cells
            self._column += len(cells)

    def _control(self, action: str, first: int, second: int = 0) -> None:
        row, column, count = self._row, self._column, first or 1
        if action in "JK":
            start, end = {0: (column, COLUMNS), 1: (0, column + 1)}.get(first, (0, COLUMNS))
            self._lines[row - ROWS][start:end] = [" "] * (end - start)
        if action == "J":
            for other in {0: range(row + 1, ROWS), 1: range(row)}.get(first, range(ROWS)):
                self._lines[other - ROWS] = [" "] * COLUMNS
        moves = {
            "A": (row - count, column),
            "B": (row + count, column),
            "C": (row, column + count),
            "D": (row, column - count),
            "G": (row, count - 1),
            "H": (count - 1, second - 1),
        }
        if action in moves:
            row, column = moves[action]
            self._row, self._column = min(max(row, 0), ROWS - 1), min(max(column, 0), COLUMNS - 1)
