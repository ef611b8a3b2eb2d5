"""The failures that nest expects."""


class Refused(Exception):
    """Something cannot be done. The text is one line: the cause, then the next step."""
