"""The failures that nest expects."""


class Refused(Exception):
    """Something cannot be done. The text is one line: the cause, then the next step."""


class Unavailable(Refused):
    """No session can start just now, whoever's it is."""
