"""A command on a pseudo-terminal, driven as a person would drive it."""

from __future__ import annotations

import codecs
import contextlib
import fcntl
import os
import re
import struct
import subprocess
import sys
import termios
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Callable

from nest.rehearsal.screen import COLUMNS, ROWS, Screen

KEYS = {"enter": "\r", "esc": "\x1b", "ctrl-c": "\x03", "ctrl-d": "\x04", "up": "\x1b[A", "down": "\x1b[B"}

# Ctrl-C needs a controlling terminal, and `preexec_fn` can deadlock beside the API's threads.
TAKE_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); os.execvp(sys.argv[1], sys.argv[1:])"
)


class Terminal:
    def __init__(self, command: Sequence[str], cwd: Path, env: dict[str, str], until: Callable[..., object]) -> None:
        self._until = until
        self._screen = Screen()
        self._lock = threading.Lock()
        self._fd, side = os.openpty()
        fcntl.ioctl(side, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        argv = [sys.executable, "-I", "-S", "-c", TAKE_TERMINAL, *command]
        self.process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=side, stdout=side, stderr=side, start_new_session=True
        )
        os.close(side)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def screen(self, to_cursor: bool = False) -> str:
        with self._lock:
            return self._screen.text(to_cursor)

    def wait_for(self, text: str) -> None:
        self._until(lambda: _squeeze(text) in _squeeze(self.screen()), f"{text!r} on the screen")

    def ready(self) -> Terminal:
        """Wait for Claude Code's empty prompt. It is there during a turn too, and queues what is typed."""
        self._until(lambda: re.search(r"─\n[❯>]$", self.screen(to_cursor=True)), "an empty prompt")
        return self

    def type(self, line: str) -> None:
        """Type a line, then Enter once it shows: in the same read, Enter would count as part of a paste."""
        self.press(line)
        shown = re.compile(rf"({re.escape(_squeeze(line)[-20:])}|\[Pastedtext[^\]]*\])$")
        self._until(lambda: shown.search(_squeeze(self.screen(to_cursor=True))), f"the echo of {line!r}")
        typed = self.screen(to_cursor=True)
        self.press("enter")
        self._until(lambda: self.screen(True) != typed or self.process.poll() is not None, "Enter to be taken")

    def confirm(self, taken: Callable[[], object]) -> None:
        """Choose a dialog's first option. A dialog ignores keys that come just as it opens."""

        def pressed() -> object:
            self.press("enter")
            return taken()

        self._until(pressed, "the dialog to take Enter")

    def press(self, *keys: str) -> None:
        """Send keys named in `KEYS`, or any other text as it is."""
        with open(self._fd, "wb", closefd=False) as keyboard:
            keyboard.write("".join(KEYS.get(key, key) for key in keys).encode())

    def wait(self) -> int:
        """The command's exit code, once it has ended."""
        self._until(lambda: self.process.poll() is not None, "the command to end")
        self._reader.join(1)  # a detached child may hold the terminal open
        return self.process.returncode

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._reader.join(1)
        os.close(self._fd)

    def _read(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO
            while data := os.read(self._fd, 65536):
                with self._lock:
                    self._screen.feed(decoder.decode(data))


def _squeeze(text: str) -> str:
    """Text without the white space that wrapping adds and removes."""
    return "".join(text.split())
