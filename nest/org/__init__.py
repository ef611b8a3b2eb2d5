"""Events, state and rules. Pure: no I/O and no clock."""


class Record:
    """Fields with defaults on the class. Importing `dataclasses` would double the cost of a hook."""

    def __init__(self, **fields: object) -> None:
        self.__dict__ = fields
