"""Tables as people save them. Every format ends as the same thing: named columns of text, with true row numbers."""

from benchreg._tables.cells import fold_name, is_missing, match_name, whole_number
from benchreg._tables.columns import Column
from benchreg._tables.json_records import read_records
from benchreg._tables.reading import TABLE_SUFFIXES, read_table
from benchreg._tables.sheet import Sheet

__all__ = [
    "TABLE_SUFFIXES",
    "Column",
    "Sheet",
    "fold_name",
    "is_missing",
    "match_name",
    "read_records",
    "read_table",
    "whole_number",
]
