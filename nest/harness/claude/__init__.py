"""All that is particular to Claude Code. `adapter` is its `Harness`; every hook imports this empty file."""
