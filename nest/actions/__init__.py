"""Each change to an org: lock, check, append, ring."""
