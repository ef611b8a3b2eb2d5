"""Text without the codes that steer a terminal."""

from __future__ import annotations

_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[ -/]*[0-~])?"


def uncoloured(text: str) -> str:
    if "\x1b" not in text:
        return text
    import re

    return re.sub(_CODE, "", text)


def title(text: str) -> str:
    """One line with no control character, since a title goes into prompts and commit messages."""
    if text.isprintable():
        return text
    words = "".join(" " if c < " " or "\x7f" <= c <= "\x9f" else c for c in uncoloured(text)).split()
    return " ".join(words) or "(untitled)"
