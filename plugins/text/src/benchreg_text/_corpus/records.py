"""The records of a JSON file or of a table, each with its place."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import Any, TypeAlias

import benchreg
from benchreg_text._corpus.fields import fold_key
from benchreg_text._corpus.place import Place

Record: TypeAlias = dict[str, Any]
Records: TypeAlias = Iterator[tuple[Record, Place]]

ID = ("id", "note_id", "case_id", "document_id", "doc_id")
TEXT = ("text", "note_text")
QUOTE = ("quote", "trigger_text", "span_text", "mention")
# A spaCy span's start and end count tokens, so its characters come first.
START = ("start_char", "start", "start_offset", "begin")
END = ("end_char", "end", "end_offset")


def json_records(file: Place, *, is_pipe: bool = False) -> Records:
    """Each object of the file. One that shares its line with others, as in a list on one line, is also numbered."""
    is_list = not is_pipe and is_json_list(file)
    for number, (line, record) in enumerate(records_by_line(file, is_pipe=is_pipe), 1):
        yield record, file.at(line, f"record {number}" if is_list else "")


def records_by_line(file: Place, *, is_pipe: bool = False) -> Iterable[tuple[int, Record]]:
    """Each object of a JSON file, after the line on which it starts."""
    if not is_pipe and not os.path.isfile(file.file):
        file.unreadable("a file cannot be read, or is not a regular file")
    elif file.file.lower().endswith(".gz"):
        file.invalid("a JSON file is compressed", "unpack it first")
    else:
        return benchreg.read_records(file.source, file.file, code=_codes(file))
    return ()


def is_json_list(file: Place) -> bool:
    """Whether a JSON file is one list, and not a record a line."""
    return os.path.isfile(file.file) and opening(file).startswith("[")


def given_records(given: Iterable[Any], root: Place) -> Records:
    """A Python caller's records, with their places."""
    for number, record in enumerate(given, 1):
        place = root.at(None, f"record {number}")
        if isinstance(record, dict):
            yield record, place
        elif type(record) in (list, tuple) and list(map(type, record)) == [str, dict]:
            yield {"text": record[0], **record[1]}, place
        else:
            mend = "give dicts with the keys of JSON Lines, a data frame, or spaCy's pairs of a text and its entities"
            place.invalid("a record is not a dict", mend)


def pair_records(text: str, file: Place) -> Records:
    """spaCy's training data as JSON: a list of pairs of a text and its annotations, or one pair a line."""
    is_list = re.match(r"\s*\[\s*\[", text)
    try:
        pairs = (
            benchreg.parse_json(text) if is_list else [*map(benchreg.parse_json, filter(str.strip, text.split("\n")))]
        )
    except benchreg.ShapeError as error:
        file.invalid(
            str(error), "write a list of spaCy's pairs of a text and its entities", error.line if is_list else None
        )
        return
    yield from given_records(pairs, file)


class LazyColumns(MutableMapping[str, list[Any]]):
    """The columns under some `headings`. `take` gives a column's values, when they are first asked for."""

    def __init__(self, headings: Iterable[str], take: Callable[[str], list[Any]]) -> None:
        self._columns: dict[str, list[Any] | None] = dict.fromkeys(headings)
        self._take = take

    def __getitem__(self, heading: str) -> list[Any]:
        column = self._columns[heading]
        if column is None:
            column = self._columns[heading] = self._take(heading)
        return column

    def __setitem__(self, heading: str, column: list[Any]) -> None:
        self._columns[heading] = column

    def __delitem__(self, heading: str) -> None:
        del self._columns[heading]

    def __contains__(self, heading: object) -> bool:
        return heading in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def table_columns(sheet: benchreg.Sheet) -> LazyColumns:
    """A table's columns under their own headings, with None for a blank.

    One that no role is known for is taken only when it is asked for, so that a fault in a bystander refuses nothing.
    """
    names = {heading: name for name, heading in sheet.roles.items()}

    def take(heading: str) -> list[Any]:
        cells = sheet[names[heading]] if heading in names else list(map(str.strip, sheet.others[heading]))
        return cells if all(cells) else [cell or None for cell in cells]

    known = {*names, *sheet.others}
    headings = [heading for heading in map(str.strip, sheet.headings) if heading in known]
    return LazyColumns([*headings, *names, *sheet.others], take)


def read_sheet(file: Place, names: Iterable[str], texts: Iterable[str] = ()) -> benchreg.Sheet | None:
    """A whole table, whose header is found by some of the `names`, or None after a fault.

    Texts and quotes stay exactly as they are written, and so do the columns named in `texts`.
    """
    verbatim = [*TEXT, *QUOTE, "sentence", "data", *texts]
    wanted = {fold_key(name): name for name in (*verbatim, *names)}
    kept = set(map(fold_key, verbatim))
    columns = [benchreg.Column(name, False, verbatim=key in kept) for key, name in wanted.items()]
    source = _TableFaults()
    source.shared["file"] = file
    return benchreg.read_table(source, file.file, columns, code=_codes(file), account=None, keep_others=True)


class _TableFaults(benchreg.Source):
    """Passes on what the reader of tables finds, but for the fault that would list every heading that is known."""

    def fault(self, code: str, cause: str, mend: str, **where: Any) -> None:
        file: Place = self.shared["file"]
        if code == "table_column_missing":
            mend = "a table needs headings such as id, text and label, and CoNLL needs tags such as B-PER and O"
            mend = "; ".join(filter(None, (file.naming("id", "text", "label"), mend)))
            file.invalid("the file is in no known format, and has no heading that is known", mend, where.get("line"))
        else:
            file.source.fault(code, cause, mend, **where)

    def warn(self, cause: str, mend: str = "", **where: Any) -> None:
        self.shared["file"].source.warn(cause, mend, **where)


def table_records(file: Place, names: Iterable[str]) -> Records:
    """Each whole row of a table, as `read_sheet` finds it."""
    sheet = read_sheet(file, names)
    if sheet is not None:
        columns = table_columns(sheet)
        for line, *cells in zip(sheet.lines, *columns.values(), strict=True):
            yield dict(zip(columns, cells, strict=True)), file.at(line)


def _codes(file: Place) -> dict[str, str]:
    faults = ("encoding_invalid", "ambiguous", "malformed")
    codes = {f"table_{fault}": file.codes.invalid for fault in faults}
    return codes | {"table_too_large": file.codes.too_large, "table_unreadable": file.codes.invalid}


def opening(file: Place) -> str:
    """A file's first few characters that are printable ASCII, which are the same in every encoding."""
    try:
        with open(file.file, "rb") as content:
            return "".join(chr(byte) for byte in content.read(256) if 32 < byte < 127)
    except OSError:
        return ""


def is_saved_record(record: Record) -> bool:
    """Whether `--save-predictions` wrote it. Notes and gold have their text, and no digest of it."""
    return "schema_version" in record and "text_digest" in record and "text" not in record


def record_id(value: object, place: Place) -> str | None:
    """An ID as it is compared, so that 7 and 7.0 equal "7", and an accent equals itself however it is composed."""
    if type(value) is str and value:
        return value if value.isascii() else unicodedata.normalize("NFC", value)
    if value is not None:
        if (number := benchreg.whole_number(value)) is not None:
            return str(number)
        place.invalid("an id is empty, or is neither a string nor a whole number", "give each record a string as id")
    return None
