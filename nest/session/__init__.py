"""What each hook does."""
