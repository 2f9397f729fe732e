"""Tables as people save them. Every format ends as the same thing: named columns of text, with true row numbers."""

from benchreg._tables.columns import Column, fold_name
from benchreg._tables.reading import TABLE_SUFFIXES, read_table
from benchreg._tables.sheet import Sheet

__all__ = ["TABLE_SUFFIXES", "Column", "Sheet", "fold_name", "read_table"]
