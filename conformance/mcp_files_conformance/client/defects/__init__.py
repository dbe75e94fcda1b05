"""The named defects. Each is what a careless client does, done to a sound one from outside by the proxy."""

from . import calls, downloads, transfers, variants

__all__ = ["calls", "downloads", "transfers", "variants"]
