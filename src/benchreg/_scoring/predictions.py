"""Recorded predictions for a task that has no reader of its own: records or rows that name their case by its ID."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchreg._contract.options import Options
from benchreg._contract.source import Source, shown_id
from benchreg._contract.task import Task
from benchreg._errors import ContractBreach, ShapeError
from benchreg._io.outputs import begins_with
from benchreg._io.strict import parse_json
from benchreg._scoring.verdict import case_id
from benchreg._tables.cells import fold_name, format_typed
from benchreg._tables.columns import Column
from benchreg._tables.json_records import read_records
from benchreg._tables.reading import JSON_SUFFIXES, read_table

SAVED_VERSION = 1

_Records = Iterable[tuple[int | None, Mapping[str, Any]]]


def read_predictions(
    task: Task, path: Path, cases: Iterable[Any], source: Source, options: Options
) -> Iterator[tuple[Any, Any]]:
    """Each case with its prediction from JSON Lines or a table."""
    code = task.code("predictions_invalid")
    if path.suffix.lower() in JSON_SUFFIXES:
        return _pair(task, read_records(source, path, code=code), cases, source, options)
    return _pair(task, _table_records(source, path, code), cases, source, options)


def take_predictions(
    task: Task, records: Iterable[Any], cases: Iterable[Any], source: Source, options: Options
) -> Iterator[tuple[Any, Any]]:
    """Each case with its prediction from a Python caller's records."""
    numbered = [(None, record if isinstance(record, Mapping) else {}) for record in records]
    return _pair(task, numbered, cases, source, options)


def write_predictions(task: Task, pairs: Sequence[tuple[Any, Any]]) -> bytes:
    """JSON Lines that name each case by its ID or, where the IDs do not tell them apart, by its digest."""
    ids = Counter(case_id(case) for case, _ in pairs)
    has_ids = None not in ids and len(ids) == len(pairs)
    lines = []
    for case, prediction in pairs:
        name = {"id": case_id(case)} if has_ids else {"case_digest": task.case_digest(case)}
        lines.append(json.dumps({"schema_version": SAVED_VERSION, **name, "prediction": prediction}) + "\n")
    return "".join(lines).encode()


def is_saved_predictions(path: Path) -> bool:
    """Whether a file begins as `write_predictions` begins one."""
    return begins_with(rb'\{"schema_version": \d+, "(id|case_digest)": "([^"\\]|\\.)*", "prediction": ')(path)


def _table_records(source: Source, path: Path, code: str) -> _Records:
    sheet = read_table(source, path, [Column("id")], code=code, keep_others=True, account=None)
    if sheet is None:
        return
    for row, line in enumerate(sheet.lines):
        cells = {heading: _cell_value(column[row]) for heading, column in sheet.others.items()}
        yield line, {**cells, "id": sheet["id"][row]}


def _cell_value(cell: str) -> Any:
    """A cell is text, unless it holds a JSON list or object."""
    cell = cell.strip()
    if not cell.startswith(("[", "{")):
        return cell
    try:
        return parse_json(cell)
    except ShapeError:
        return cell


def _pair(
    task: Task, records: _Records, cases: Iterable[Any], source: Source, options: Options
) -> Iterator[tuple[Any, Any]]:
    def fault(cause: str, mend: str, line: int | None = None, name: str = "") -> None:
        file = source.predictions or ""
        source.fault(task.code("predictions_invalid"), cause, mend, file=file, line=line, detail=shown_id(name))

    waiting: dict[str, list[tuple[int | None, Any]]] = {}
    for line, record in records:
        fields = {fold_name(str(key)): value for key, value in record.items()}
        name = case_id(fields) or format_typed(fields.get("case_digest"))
        if fields.get("schema_version", SAVED_VERSION) != SAVED_VERSION:
            fault(f"saved predictions are not of version {SAVED_VERSION}", "read them with a newer benchreg", line)
        elif not name:
            fault("a prediction does not say which case it is for", 'give it as {"id": ..., "prediction": ...}', line)
        else:
            waiting.setdefault(name, []).append((line, _output(fields, source)))
    seen = set()
    for case in cases:
        name = case_id(case) or ""
        if name in seen and name in waiting:
            fault("two cases have one ID, so their predictions cannot be told apart", "give each its own", name=name)
        seen.add(name)
        answers = waiting.get(name) or waiting.get(task.case_digest(case))
        if not answers:
            fault(f"a {task.case_noun} has no prediction", "give one for each, under its id", name=name)
            continue
        line, output = answers.pop(0)
        try:
            yield case, task.check(case, output, {**source.options, **options})
        except ContractBreach as breach:
            fault(breach.cause, breach.mend, line, name)
    if source.is_sample:
        unsampled = [name for name, answers in waiting.items() if answers and name not in seen]
        source.outside_sample(len(unsampled))
        for name in unsampled:
            del waiting[name]
    for name, answers in waiting.items():
        cause = f"a {task.case_noun} has a second prediction" if name in seen else "a prediction matches no case"
        for line, _ in answers:
            fault(cause, "remove it, or correct its id", line, name)


def _output(fields: Mapping[str, Any], source: Source) -> Any:
    """What the extractor would have returned: the `prediction`, or else the only other field, or else all of them."""
    others = {key: value for key, value in fields.items() if key not in ("id", "case_digest", "schema_version")}
    used = list(others)
    left_out = []
    if "prediction" in others:
        used = ["prediction"]
        left_out = [key for key in others if key != "prediction"]
    source.account("predictions", roles={"prediction": used}, left_out={"key": left_out})
    return others[used[0]] if len(used) == 1 else others
