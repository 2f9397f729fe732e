"""The windows of a run: the bundled ones, a caller's objects, or whatever `--data` names."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from attrs import evolve

from benchreg import Source
from benchreg_sdoh._case import SDOHBenchmarkCase, SDOHBenchmarkError, SDOHGoldFinding
from benchreg_sdoh._paths import SDOH_GOLD_PATH
from benchreg_sdoh._triggers.missing_gold import noting_missing_gold

_BATCH_SIZE = 500


def load_windows(source: Source) -> Iterable[SDOHBenchmarkCase]:
    """The cases of the suite sdoh-extraction. The readers of users' files are imported only if they are needed."""
    if source.cases is not None:
        return noting_missing_gold(_given_windows(source.cases, source), source)
    if source.path is None and not source.validating and not source.options.get("map"):
        return noting_missing_gold(_given_windows(_bundled_windows(), source), source)
    from benchreg_sdoh._triggers.documents import file_windows

    return file_windows(os.fspath(source.path or SDOH_GOLD_PATH), source)


def _bundled_windows() -> Iterator[SDOHBenchmarkCase]:
    for window in json.loads(SDOH_GOLD_PATH.read_text("utf-8"))["cases"]:
        rows = sorted(map(itemgetter("category", "status", "start", "end"), window["gold"]))
        yield SDOHBenchmarkCase(window["text"], [SDOHGoldFinding(*row) for row in rows])


def _given_windows(cases: Iterable[Any], source: Source) -> Iterator[SDOHBenchmarkCase]:
    """A Python caller's cases. Any object with `text` and `gold` will do, such as one of openmed's."""
    categories = source.options.get("categories")
    for given in _in_batches(cases):
        if type(given) is _Batch:
            from benchreg_sdoh._triggers.documents import record_windows

            yield from record_windows(given.values(), source)
            continue
        case = given if type(given) is SDOHBenchmarkCase else _adopt(given, source)
        if case is None:
            continue
        if categories:
            kept = [finding for finding in case.gold if finding.category in categories]
            source.count("skipped_events", len(case.gold) - len(kept))
            if len(kept) < len(case.gold):
                case = evolve(case, gold=kept)
        yield case


class _Batch(dict[object, dict[str, Any]]):
    """Records that are read together, by their IDs. A caller's may share an ID, which those of one file may not."""


def _in_batches(cases: Iterable[Any]) -> Iterator[Any]:
    """The cases in their order, with neighbouring records joined, since deciding how to read each alone is slow."""
    batch = _Batch()
    for case in cases:
        is_record = type(case) is dict
        name = None
        if is_record and case.get("id") is not None:
            name = str(case["id"])
        if batch and (not is_record or name in batch or len(batch) >= _BATCH_SIZE):
            yield batch
            batch = _Batch()
        if not is_record:
            yield case
        elif name is None:
            batch[len(batch)] = case
        else:
            batch[name] = case
    if batch:
        yield batch


def _adopt(case: Any, source: Source) -> SDOHBenchmarkCase | None:
    try:
        name = getattr(case, "id", None)
        attributes = source.pick_attributes(case)
        return SDOHBenchmarkCase(case.text, case.gold, id=name if type(name) is str else None, attributes=attributes)
    except SDOHBenchmarkError as error:
        words = (error.code, error.cause, error.mend)
    except Exception:
        words = ("sdoh_case_invalid", "a case has no text or no gold", "give SDOHBenchmarkCase objects")
    source.fault(*words)
    return None
