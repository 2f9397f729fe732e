"""How files and programs write that there is no value."""

from __future__ import annotations

# What R, databases, pandas, spreadsheets and SAS write for no value.
MISSING = frozenset({"", "NA", "N/A", "n/a", "NULL", "null", "\\N", "nan", "NaN", "<NA>", "NaT", "#N/A", "."})


def is_missing(value: object) -> bool:
    """Whether a cell or a JSON value stands for no value: None, NaN, a blank, or a word such as NA or NULL."""
    if isinstance(value, str):
        return value.strip() in MISSING
    return value is None or value != value
