"""The objects of a JSON or JSON Lines file, one at a time, in memory that does not grow with the file."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from benchreg._contract.source import Source
from benchreg._errors import ShapeError
from benchreg._io.strict import parse_json
from benchreg._io.text import decode_blocks
from benchreg._tables import problems
from benchreg._tables.json_lines import parse_lines
from benchreg._tables.problems import MAX_RECORD, Reporter, Unreadable
from benchreg._tables.row_choice import choice_for

BLOCK_SIZE = 2**20
_BATCH = 256

_BLANKS = re.compile(r"[ \t\n]*")
_END_OF_VALUE = json.JSONDecoder().raw_decode


def read_records(
    source: Source, path: str | os.PathLike[str], *, code: str | Mapping[str, str] | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of JSON Lines, of a JSON list or of a file that is one object, with the line on which it starts.

    The file is streamed, and may be a pipe. NaN and Infinity are read as floats. Faults go to `source`, as those of
    `read_table` do.
    """
    report = Reporter(source, Path(path), code)
    try:
        with open(path, "rb") as file:
            yield from chosen_records(_decoded_blocks(file, report), report)
        return
    except OSError as error:
        found = Unreadable(problems.NO_FILE, detail=error.strerror or "")
    except Unreadable as error:
        found = error
    report(found.problem, found.line, found.detail)


def _decoded_blocks(file: BinaryIO, report: Reporter) -> Iterator[str]:
    encoding = report.source.encodings.get(report.path, "ascii")
    try:
        yield from decode_blocks(file.read, warn=report.warn, encoding=encoding, size=BLOCK_SIZE)
    except ShapeError as error:
        raise Unreadable(problems.BAD_ENCODING, error.line) from None


def chosen_records(blocks: Iterable[str], report: Reporter) -> Iterator[tuple[int, dict[str, Any]]]:
    """`parse_records`, without those that `prediction_rows` leaves out."""
    records = parse_records(blocks, report)
    choice = choice_for(report.path)
    return choice.records(records, report.path) if choice else records


def parse_records(blocks: Iterable[str], report: Reporter) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects in a text that comes in blocks. `Unreadable` ends the reading."""
    text = _Window(blocks)
    is_list = text.skip_blanks() == "["
    values = _listed(text) if is_list else _line_by_line(text, report)
    for line, value in values:
        if type(value) is dict:
            yield line, value
        else:
            report(problems.NOT_A_RECORD, line)


class _Window:
    """The part of a text that has been read and is not yet parsed: `text[at:]`, which starts on `line`."""

    def __init__(self, blocks: Iterable[str]) -> None:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._blocks = filter(None, (newlines.decode(block, final=not block) for block in chain(blocks, [""])))
        self.text, self.at, self.line = "", 0, 1

    def extend(self) -> bool:
        """Double the window, and say whether there was more to read. It never grows far past one record."""
        parts = [self.text[self.at :]]
        if len(parts[0]) > MAX_RECORD:
            raise Unreadable(problems.RECORD_TOO_LARGE, self.line)
        missing = min(len(parts[0]), MAX_RECORD - len(parts[0]))
        for block in self._blocks:
            parts.append(block)
            missing -= len(block)
            if missing < 0:
                break
        self.text, self.at = "".join(parts), 0
        return len(parts) > 1

    def advance(self, end: int) -> None:
        self.line += self.text.count("\n", self.at, end)
        self.at = end

    def skip_blanks(self) -> str:
        """Move to the next character that is not blank, and give it. At the end there is none."""
        while True:
            self.advance(next(_BLANKS.finditer(self.text, self.at)).end())
            if self.at < len(self.text) or not self.extend():
                return self.text[self.at : self.at + 1]

    def take_value(self) -> Any:
        """Parse the value that starts here, over however many lines."""
        while True:
            try:
                end = _END_OF_VALUE(self.text, self.at)[1]
                break
            except (ValueError, RecursionError) as error:
                # No JSON token spans lines, so more text cannot cure an error on a line that has ended.
                is_final = self.text.find("\n", getattr(error, "pos", self.at) + 1) >= 0
            if is_final or not self.extend():
                end = len(self.text)
                break
        try:
            value = parse_json(self.text[self.at : end], allow_nan=True)
        except ShapeError as error:
            raise Unreadable(problems.bad_json(str(error)), self.line + (error.line or 1) - 1) from None
        self.advance(end)
        return value

    def lines(self) -> Iterator[tuple[int, list[str]]]:
        """The remaining lines in batches, each with the number of its first."""
        while True:
            end = self.text.rfind("\n", self.at) + 1 or self.at
            lines = self.text[self.at : end].split("\n")[:-1]
            for start in range(0, len(lines), _BATCH):
                yield self.line + start, lines[start : start + _BATCH]
            self.at = end
            self.line += len(lines)
            if not self.extend():
                yield self.line, [self.text]
                return


def _listed(text: _Window) -> Iterator[tuple[int, Any]]:
    text.at += 1
    ahead = text.skip_blanks()
    while ahead != "]":
        yield text.line, text.take_value()
        ahead = text.skip_blanks()
        if ahead == ",":
            text.at += 1
            text.skip_blanks()
        elif ahead != "]":
            raise Unreadable(problems.bad_json("a JSON list lacks a comma or its closing bracket"), text.line)
    text.at += 1
    if text.skip_blanks():
        raise Unreadable(problems.bad_json("more follows the end of a JSON list"), text.line)


def _line_by_line(text: _Window, report: Reporter) -> Iterator[tuple[int, Any]]:
    while "\n" not in text.text[text.at :] and text.extend():
        pass
    # The first line of JSON Lines ends its object, and that of an object laid out over several lines does not.
    first = text.text[text.at :].partition("\n")[0]
    if first.startswith("{") and len(first) <= MAX_RECORD:
        try:
            value = parse_json(first, allow_nan=True)
        except ShapeError:
            is_laid_out = _is_unfinished(first)
            while is_laid_out and text.skip_blanks():
                yield text.line, text.take_value()
        else:
            text.at += len(first)
            yield text.line, value
    for first_line, contents in text.lines():
        lines = [line for line, content in enumerate(contents, first_line) if content and not content.isspace()]
        if len(lines) < len(contents):
            contents = [contents[line - first_line] for line in lines]
        values = parse_lines(contents) if sum(map(len, contents)) <= MAX_RECORD else None
        if values is None:
            yield from _one_at_a_time(zip(lines, contents, strict=True), report)
        else:
            yield from zip(lines, values, strict=True)


def _one_at_a_time(lines: Iterable[tuple[int, str]], report: Reporter) -> Iterator[tuple[int, Any]]:
    for line, content in lines:
        if len(content) > MAX_RECORD:
            raise Unreadable(problems.RECORD_TOO_LARGE, line)
        try:
            value = parse_json(content, allow_nan=True)
        except ShapeError as error:
            cause = str(error)
        else:
            yield line, value
            continue
        report(problems.bad_json(cause), line)


def _is_unfinished(line: str) -> bool:
    try:
        _END_OF_VALUE(line)
    except (ValueError, RecursionError) as error:
        return getattr(error, "pos", None) == len(line)
    return False
