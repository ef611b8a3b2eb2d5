"""The one process that acts on the world and watches the clock."""
