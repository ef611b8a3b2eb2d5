"""Events, state and rules. Pure: no I/O and no clock."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from typing_extensions import dataclass_transform

    R = TypeVar("R", bound="Record")

    @dataclass_transform(kw_only_default=True, eq_default=False)
    class Record:
        """mypy checks a record as it would a dataclass."""

    def part(kind: type[R]) -> R: ...

else:

    class Record:
        """Fields with defaults on the class. Importing `dataclasses` would double the cost of a hook."""

        def __init__(self, **fields):
            self.__dict__ = fields

    class part:
        """A field that holds a record of its own. It is made at first use, from a snapshot's `_NAME` if any."""

        def __init__(self, kind):
            self.kind = kind

        def __set_name__(self, owner, name):
            self.name = name

        def __get__(self, whole, owner):
            if whole is None:
                return self
            made = whole.__dict__[self.name] = self.kind(**whole.__dict__.pop("_" + self.name, {}))
            return made
