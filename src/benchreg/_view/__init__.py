"""Runs as one self-contained page."""

from benchreg._view._page import view

__all__ = ["view"]
