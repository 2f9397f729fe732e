"""Windows from users' files and records."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from attrs import evolve

import benchreg_text
from benchreg import Source, Table
from benchreg_sdoh._case import SDOHBenchmarkCase, checked_case
from benchreg_sdoh._triggers.findings import CATEGORY, FindingReader
from benchreg_sdoh._triggers.manifest import expand_manifest
from benchreg_sdoh._triggers.missing_gold import noting_missing_gold
from benchreg_sdoh._vocabulary import STATUSES
from benchreg_text import Codes, Document, Layout, Place, read_documents

_WINDOW_CODES = Codes("sdoh_gold_invalid", "sdoh_gold_invalid", "sdoh_limit_exceeded", "sdoh_data_unreadable")
_NOTE_CODES = Codes("shac_gold_invalid", "shac_gold_unsupported", "sdoh_limit_exceeded", "sdoh_data_unreadable")

_WINDOWS = Layout(
    lists=["gold"], labels=CATEGORY, columns=["status"], ids=["id"], needs_text=True, expand=expand_manifest
)
_EXPORTS = Layout(lists=["entities"], ids=["id"], needs_text=True)


def file_windows(path: str, source: Source) -> Iterator[SDOHBenchmarkCase]:
    """The cases of the file or folder that `--data` names."""
    is_schema = os.path.isdir(path) or path.lower().endswith((".txt", ".ann"))
    return read_windows(Place(source, _NOTE_CODES if is_schema else _WINDOW_CODES, path))


def read_windows(
    root: Place, fence: Callable[[str], str | None] | None = None, *, is_shac: bool = False
) -> Iterator[SDOHBenchmarkCase]:
    """The cases under a path. In SHAC itself, every JSON record must be an export."""
    source = root.source
    seen: Counter[str] = Counter()
    labels: Counter[tuple[str, str]] = Counter()
    texts = []
    reader = FindingReader(source.options, is_gold=True)

    def cases() -> Iterator[SDOHBenchmarkCase]:
        for document in read_documents(root, _EXPORTS if is_shac else _WINDOWS, is_gold=True, fence=fence):
            if is_shac or document.items is None:
                case = _note_window(document, seen, is_shac)
            else:
                case = _window(document, reader)
            if case:
                if source.validating:
                    labels.update(row[:2] for row in case.rows)
                    texts.append((case.text, document.place))
                yield case
        if seen["spans"] and not seen["events"] and not source.has_faults:
            mend = "give each trigger its event and its Status, or score the spans as they are with the suite spans"
            evolve(root, codes=_with_note_codes(root)).unsupported("the notes have spans and no event", mend)

    yield from noting_missing_gold(cases(), source)
    if source.validating:
        source.show(_count_table(labels))
        benchreg_text.report_duplicates(texts, source)


def record_windows(records: Iterable[dict[str, Any]], source: Source) -> Iterator[SDOHBenchmarkCase]:
    """The cases of a Python caller's records, which have the keys of JSON Lines."""
    reader = FindingReader(source.options, is_gold=True)
    for document in read_documents(Place(source, _WINDOW_CODES, ""), _WINDOWS, is_gold=True, given=records):
        case = _window(document, reader)
        if case:
            yield case


def _count_table(labels: Counter[tuple[str, str]]) -> Table:
    rows: list[tuple[str, str, int]] = []
    for category, statuses in STATUSES.items():
        own = [(category, status, labels[category, status]) for status in statuses if labels[category, status]]
        if own:
            rows += [*own, (category, "all", sum(count for _, _, count in own))]
    return Table("Gold findings", ["Determinant", "Status", "Count"], [*rows, ("all", "all", labels.total())])


def _with_note_codes(place: Place) -> Codes:
    return _NOTE_CODES if place.codes is _WINDOW_CODES else place.codes


def _note_window(document: Document, seen: Counter[str], is_shac: bool) -> SDOHBenchmarkCase | None:
    from benchreg_sdoh._triggers.shac import note_rows

    document.place = evolve(document.place, codes=_with_note_codes(document.place))
    note = document.note(document.text or "")
    if note is None:
        return None
    seen.update(spans=len(note.entities), events=len(note.events))
    rows, skipped = note_rows(note, document, is_gold=True, is_shac=is_shac)
    return _case(document, rows, skipped, note.habits)


def _window(document: Document, reader: FindingReader) -> SDOHBenchmarkCase | None:
    if document.items is None:
        return _note_window(document, Counter(), is_shac=False)
    return _case(document, *reader.read(document, document.text))


def _case(document: Document, rows: Iterable[Any], skipped: int, habits: tuple[str, ...]) -> SDOHBenchmarkCase:
    source = document.place.source
    if source.options.get("categories"):
        source.count("skipped_events", skipped)
    return checked_case(document.text or "", list(rows), document.id, habits, document.attributes)
