"""A live page about one org, served on loopback."""

from nest.views.dashboard.server import serve

__all__ = ["serve"]
