"""The limits on a table, and the fixed words for all that can be wrong with one."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from benchreg._contract.source import Source

MAX_FILE_BYTES = 512 * 2**20
MAX_UNPACKED_BYTES = 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 100_000_000
MAX_TITLE_ROWS = 100
MAX_RECORD = 16 * 2**20


class Problem(NamedTuple):
    """A fault's public code, cause and fix. A warning has no code."""

    code: str
    cause: str
    mend: str


class Unreadable(Exception):
    """A problem that ends the reading of a file, as opposed to one that spoils a row."""

    def __init__(self, problem: Problem, line: int | None = None, detail: str = "") -> None:
        super().__init__(problem.code)
        self.problem = problem
        self.line = line
        self.detail = detail


class Reporter(NamedTuple):
    """Sends one file's problems to a `Source`, under the caller's code if it has one."""

    source: Source
    path: Path
    code: str | Mapping[str, str] | None

    def __call__(self, problem: Problem, line: int | None = None, detail: str = "") -> None:
        if problem.code:
            code = problem.code
            if isinstance(self.code, str):
                code = self.code
            elif self.code:
                code = self.code.get(code, code)
            self.source.fault(code, problem.cause, problem.mend, file=self.path, line=line, detail=detail)
        else:
            self.source.warn(problem.cause, problem.mend, file=self.path, line=line, detail=detail)

    def warn(self, cause: str, mend: str) -> None:
        """A warning about the whole file."""
        self(Problem("", cause, mend))


_RESAVE = "save it as CSV in UTF-8, or as xlsx"
_SPLIT = "split it, or leave out the columns and rows that are not needed"

NO_FILE = Problem("table_unreadable", "a file is missing or cannot be opened", "check its path and permissions")
NOT_A_TABLE = Problem("table_unreadable", "a table's file is not text, JSON Lines, xlsx or Parquet", _RESAVE)
COMPRESSED = Problem("table_unreadable", "a table's file is compressed", "unpack it first")
OLD_WORKBOOK = Problem("table_unreadable", "a workbook is an old xls file, or has a password", _RESAVE)
BROKEN_WORKBOOK = Problem("table_unreadable", "a workbook is damaged, or is not xlsx", _RESAVE)
BROKEN_PARQUET = Problem("table_unreadable", "a Parquet file is damaged", "export it again")
NO_SHEET = Problem("table_unreadable", "a workbook has no sheet of the given name", "check the name after the #")

FILE_TOO_LARGE = Problem("table_too_large", f"a table's file is over {MAX_FILE_BYTES >> 20} MiB", _SPLIT)
UNPACKS_TOO_LARGE = Problem("table_too_large", f"a file unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB", _SPLIT)
TOO_MANY_ROWS = Problem("table_too_large", f"a table has over {MAX_ROWS:,} lines", _SPLIT)
TOO_MANY_CELLS = Problem("table_too_large", f"a table has over {MAX_CELLS:,} cells", _SPLIT)
TOO_MANY_COLUMNS = Problem("table_too_large", f"a table has over {MAX_COLUMNS:,} columns", _SPLIT)

RECORD_TOO_LARGE = Problem(
    "table_too_large",
    f"a JSON record is longer than {MAX_RECORD >> 20} MiB",
    "save it as JSON Lines, with one record on each line",
)

BAD_ENCODING = Problem(
    "table_encoding_invalid", "a file is not valid UTF-8, UTF-16 or Windows-1252", "save it as UTF-8"
)
HALF_A_CHARACTER = Problem(
    "table_encoding_invalid", "a JSON escape gives half of a surrogate pair", "complete or remove the \\u escape"
)

EMPTY = Problem("table_malformed", "a table is empty, without even a header", "export it again, with its header row")
OPEN_QUOTE = Problem(
    "table_malformed",
    "a quotation mark opens a cell and does not close at its end",
    "put the whole cell in quotation marks, and double those inside it",
)
SWALLOWED_ROWS = Problem(
    "table_ambiguous",
    "two quotation marks enclose lines that look like rows of their own",
    "remove the stray marks or, if the cell truly holds those lines, save the table as JSON Lines or xlsx",
)
OTHER_HEADER = Problem(
    "table_ambiguous",
    "the header is repeated with its columns in another order",
    "give the joined tables one order of columns",
)
SLID_ROW = Problem(
    "table_malformed",
    "a row has fewer cells than the header, and its last one seems to belong to a later column",
    "add a separator for each cell that is blank",
)
LONG_ROW = Problem(
    "table_malformed",
    "a row has more cells than the header",
    "put quotation marks around a cell that holds the separator, or add the missing heading",
)
NOT_A_RECORD = Problem("table_malformed", "a row is not a JSON object", "write one object, in braces, on each line")
NO_FIELDS = Problem("table_malformed", "a row is not a record", "give each as a mapping, a named tuple or an object")
ERROR_CELL = Problem("table_malformed", "a cell holds a spreadsheet error, such as #N/A", "type its value, or clear it")
UNCOMPUTED_CELL = Problem(
    "table_malformed", "a cell has a formula but no saved value", "open the workbook in a spreadsheet and save it"
)

MERGED_ROWS = Problem("table_ambiguous", "a cell is merged across rows", "unmerge it, and give each row its own value")
SAME_HEADING = Problem("table_ambiguous", "two columns have the same heading", "rename or remove all but one")
SEVERAL_SHEETS = Problem(
    "table_ambiguous", "more than one sheet of a workbook could be the table", "name one, as in book.xlsx#Sheet"
)

SHORT_ROW = Problem("", "a row has fewer cells than the header, so its last ones count as blank", "check the row")
TOTALS_ROW = Problem("", "a table ends with a row of totals, which was left out", "remove that row")
REPEATED_HEADER = Problem("", "a table repeats its header, which was left out", "remove that row")
NO_RECORDS = Problem("", "a JSON table has no records", "if it should have some, export it again")


def check_size(lines: int, width: int = 1) -> None:
    """Raise `Unreadable` past the limits. Blank lines and cells count, as they take time too."""
    if lines > MAX_ROWS:
        raise Unreadable(TOO_MANY_ROWS)
    if lines * width > MAX_CELLS:
        raise Unreadable(TOO_MANY_CELLS)


def missing_columns(names: list[str]) -> Problem:
    """Required columns that no heading names."""
    return Problem(
        "table_column_missing",
        f"a table has no column for {', '.join(names)}",
        f"add or rename the heading; at most {MAX_TITLE_ROWS} rows may stand above the header",
    )


def unknown_mapping(known: list[str]) -> Problem:
    """A mapping that gives a heading for a column which was not asked for."""
    return Problem("table_column_missing", "a column mapping has an unknown key", f"map only {', '.join(known)}")


def repeated_column(name: str, headings: list[str], option: str) -> Problem:
    """Headings for one column whose cells differ. Each spells a name that the caller gave, so none quotes the data."""
    cause = f"a table has more than one column for {name}, and they differ: {', '.join(headings[:5])}"
    mend = "rename or remove all but one"
    if option and len(set(headings)) > 1:
        mend = f"choose one with {option}, or {mend}"
    return Problem("table_ambiguous", cause, mend)


def bad_json(cause: str) -> Problem:
    """JSON that the strict parser refused, in its words."""
    return Problem("table_malformed", cause, "write one JSON object on each line, with null for a blank")
