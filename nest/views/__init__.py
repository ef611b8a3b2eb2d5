"""State as text, JSON and HTML."""
