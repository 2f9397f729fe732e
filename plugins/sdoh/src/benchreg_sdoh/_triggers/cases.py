"""The windows of a run: the bundled ones, a caller's objects, or whatever `--data` names."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from benchreg import Source, Table
from benchreg_sdoh._case import SDOHBenchmarkCase, SDOHBenchmarkError, SDOHGoldFinding
from benchreg_sdoh._corpus.files import Fence
from benchreg_sdoh._corpus.gold import read_corpus
from benchreg_sdoh._corpus.note import Note
from benchreg_sdoh._corpus.place import Codes, Place
from benchreg_sdoh._corpus.records import Record, record_id
from benchreg_sdoh._paths import SDOH_GOLD_PATH
from benchreg_sdoh._triggers.findings import finding_fields, has_label, has_span, warn_of_cut_word
from benchreg_sdoh._vocabulary import STATUSES

_WINDOW_CODES = Codes("sdoh_gold_invalid", "sdoh_gold_invalid", "sdoh_limit_exceeded", "sdoh_data_unreadable")
_NOTE_CODES = Codes("shac_gold_invalid", "shac_gold_unsupported", "sdoh_limit_exceeded", "sdoh_data_unreadable")


def load_windows(source: Source) -> Iterable[SDOHBenchmarkCase]:
    """The cases of the suite sdoh-extraction."""
    if source.cases is not None:
        return given_windows(source.cases, source)
    path = os.fspath(source.path or SDOH_GOLD_PATH)
    is_schema = os.path.isdir(path) or path.lower().endswith((".txt", ".ann"))
    return read_windows(Place(source, _NOTE_CODES if is_schema else _WINDOW_CODES, path))


def given_windows(cases: Iterable[Any], source: Source) -> Iterator[SDOHBenchmarkCase]:
    """A Python caller's cases. Any object with `text` and `gold` will do, such as one of openmed's."""
    place = Place(source, _WINDOW_CODES, "")
    is_narrowed = bool(source.options.get("categories"))
    for case in cases:
        if type(case) is not SDOHBenchmarkCase:
            case = _window(case, place) if type(case) is dict else _adopt(case, place)
        if case is not None:
            yield _narrow(case, source) if is_narrowed else case


def read_windows(root: Place, fence: Fence | None = None, *, is_shac: bool = False) -> Iterator[SDOHBenchmarkCase]:
    """The cases under a path. In SHAC itself, every JSON record must be an export."""
    source = root.source
    is_narrowed = bool(source.options.get("categories"))
    labels: Counter[tuple[str, str]] = Counter()
    texts = []
    for item, place in read_corpus(root, fence):
        if isinstance(item, Note) or is_shac or ("gold" not in item and ("events" in item or "entities" in item)):
            case = _note_window(item, place, is_shac)
        else:
            case = _window(item, place)
            case = _narrow(case, source) if case and is_narrowed else case
        if case is None:
            continue
        if source.validating:
            labels.update(row[:2] for row in case.rows)
            texts.append((case.text, place))
        yield case
    if source.validating:
        from benchreg_sdoh._corpus.duplicates import report_duplicates

        source.show(_count_table(labels))
        report_duplicates(texts, source)


def _count_table(labels: Counter[tuple[str, str]]) -> Table:
    rows: list[tuple[str, str, int]] = []
    for category, statuses in STATUSES.items():
        own = [(category, status, labels[category, status]) for status in statuses if labels[category, status]]
        if own:
            rows += [*own, (category, "all", sum(count for _, _, count in own))]
    return Table("Gold findings", ["Determinant", "Status", "Count"], [*rows, ("all", "all", labels.total())])


def _note_window(item: Note | Record, place: Place, is_shac: bool) -> SDOHBenchmarkCase | None:
    from benchreg_sdoh._corpus.export import read_export
    from benchreg_sdoh._triggers.shac import note_rows

    if place.codes is _WINDOW_CODES:
        place = Place(place.source, _NOTE_CODES, place.file, place.line, place.record)
    note = item if isinstance(item, Note) else read_export(item, place)
    if note is None:
        return None
    rows, skipped = note_rows(note, is_shac=is_shac)
    if place.source.options.get("categories"):
        place.source.count("skipped_events", skipped)
    return SDOHBenchmarkCase(note.text, [SDOHGoldFinding(*row) for row in rows], id=note.id)


def _window(record: Record, place: Place) -> SDOHBenchmarkCase | None:
    text, findings = record.get("text"), record.get("gold")
    if type(text) is not str or type(findings) is not list:
        place.invalid(
            "a record lacks its text or its list of gold",
            'write it as {"id": ..., "text": ..., "gold": [...]}, with [] where there is no finding; '
            "move JSON that is not notes out of the folder",
        )
        return None
    gold = []
    for index, finding in enumerate(findings):
        category, status, start, end = finding_fields(finding)
        try:
            one = SDOHGoldFinding(category, status, start, end)
        except SDOHBenchmarkError:
            one = None
        if one is None or end > len(text):
            has_label(category, status, place, f"gold[{index}]")
            has_span(start, end, text, place, f"gold[{index}]")
            continue
        gold.append(one)
        if place.source.validating:
            warn_of_cut_word(text, end, place, detail=f"gold[{index}]")
    try:
        return SDOHBenchmarkCase(text, gold, id=record_id(record.get("id"), place))
    except SDOHBenchmarkError as error:
        place.refuse(error)
        return None


def _adopt(case: Any, place: Place) -> SDOHBenchmarkCase | None:
    try:
        name = getattr(case, "id", None)
        return SDOHBenchmarkCase(case.text, case.gold, id=name if type(name) is str else None)
    except SDOHBenchmarkError as error:
        words = (error.code, error.cause, error.mend)
    except Exception:
        words = ("sdoh_case_invalid", "a case has no text or no gold", "give SDOHBenchmarkCase objects")
    place.source.fault(*words)
    return None


def _narrow(case: SDOHBenchmarkCase, source: Source) -> SDOHBenchmarkCase:
    kept = [finding for finding in case.gold if finding.category in source.options["categories"]]
    source.count("skipped_events", len(case.gold) - len(kept))
    return case if len(kept) == len(case.gold) else SDOHBenchmarkCase(case.text, kept, id=case.id)
