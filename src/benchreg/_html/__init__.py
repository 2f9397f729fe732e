"""Runs as one self-contained page."""

from benchreg._html.page import view

__all__ = ["view"]
