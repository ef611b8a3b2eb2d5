"""Git and the commands that run on a member's files."""
