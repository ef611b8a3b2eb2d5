"""The labels on a file's conflict markers."""

from __future__ import annotations

import os
import re

from nest.workspace import git

# As git writes them in `merge._apply`. After a rename, it adds the side's own path.
_OURS = re.compile(rb"(?m)^(<{7,} )HEAD(?::.*?)?(?=\r?$)")
_BASE = re.compile(rb"(?m)^(\|{7,} )(?:parent of )?[0-9a-f]{7,64}\b.*?(?=\r?$)")
_THEIRS = re.compile(rb"(?m)^(>{7,} )[0-9a-f]{7,64}\b.*?(?=\r?$)")


def rename(tree: str, path: str, ours: str, theirs: str) -> None:
    """Lines that only look like markers, being a side's own text, are left as they are."""
    file = os.path.join(os.path.realpath(tree), path)
    if os.path.realpath(file) != os.path.normpath(file) or not os.path.isfile(file):  # a link may lead anywhere
        return
    sides = (git.attempt(tree, "cat-file", "blob", f":{stage}:{path}")[1] for stage in "23")
    own = {line for side in sides for line in os.fsencode(side).splitlines()}
    with open(file, "r+b") as stream:
        text = stream.read()
        for marker, label in ((_OURS, ours), (_BASE, "before both"), (_THEIRS, theirs)):
            text = _relabel(marker, label.encode(errors="replace"), text, own)
        stream.seek(0)
        stream.write(text)
        stream.truncate()


def _relabel(marker: re.Pattern[bytes], label: bytes, text: bytes, own: set[bytes]) -> bytes:
    return marker.sub(lambda line: line[0] if line[0] in own else line[1] + label, text)
