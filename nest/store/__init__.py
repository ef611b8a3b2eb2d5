"""Where an org lives on disk."""
