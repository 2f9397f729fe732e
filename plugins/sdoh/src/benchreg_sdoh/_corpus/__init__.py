"""Readers of annotated notes, shared by both tasks: folders, BRAT, JSON exports, and pairing with predictions."""

from benchreg import Option

MISSING_OPTION = Option(
    "missing",
    "With --predictions: refuse a case that has no prediction, or score it as empty and count it.",
    default="refuse",
    choices=("refuse", "empty"),
)
