"""Keeping a spreadsheet from running users' text as a formula."""

import re

# A spreadsheet that expects semicolons starts a new cell after each, and after each line end.
_CELL_START = r"(?:^|(?<=[;\r\n]))"
_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
# Text that has apostrophes of its own there gets one more, so that the guard can be taken off again.
_UNGUARDED = re.compile(rf"""{_CELL_START}(?='*+(?:[^\S\r\n]|")*+{_SIGN})""")
_GUARDED = re.compile(rf"""{_CELL_START}'(?='*+[\s"]*+{_SIGN})""")
_ANY_SIGN = re.compile(_SIGN)


def guard_formulas(text: str) -> str:
    """The `text` of a CSV cell, with an apostrophe wherever a spreadsheet could take what follows for a formula."""
    if not _ANY_SIGN.search(text):
        return text
    return _UNGUARDED.sub("'", text)


def unguard_formulas(cell: str) -> str:
    """The text from which `guard_formulas` made this `cell`."""
    return _GUARDED.sub("", cell)
