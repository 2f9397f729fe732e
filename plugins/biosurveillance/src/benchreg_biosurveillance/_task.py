"""The event-review task. Listing suites imports this module, so each method imports what it needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchreg import Task
from benchreg_biosurveillance._headlines import HEADLINES
from benchreg_biosurveillance._options import TASK_OPTIONS
from benchreg_biosurveillance._vocabulary import TASK

if TYPE_CHECKING:
    from benchreg import BenchmarkReport, Details, Options, Picture, Run, Source, Table, Tally
    from benchreg_biosurveillance._case import Case
    from benchreg_biosurveillance._prediction import Prediction


class EventReview(Task):
    """A policy sees a timeline one day at a time, and its queue is scored against a reference that it never sees."""

    name = TASK
    metrics = HEADLINES
    options = TASK_OPTIONS
    case_noun = "timeline"
    unnamed_extractor = "injected-policy"

    def case_digest(self, case: Case) -> str:
        return case.digest()

    def extract(self, extractor: Callable[..., Any], case: Case, options: Options) -> Prediction:
        from benchreg_biosurveillance._replay import replay

        return replay(extractor, case, options)

    def prediction_digest(self, case_digest: str, prediction: Prediction) -> str:
        from benchreg_biosurveillance._prediction import prediction_digest

        return prediction_digest(case_digest, prediction)

    def summarise(self, total: Tally, options: Options) -> dict[str, Any]:
        from benchreg_biosurveillance._scoring.summary import summarise

        return summarise(total, options)

    def read_predictions(
        self, path: Path, cases: Iterator[Case], source: Source, options: Options
    ) -> Iterable[tuple[Case, Prediction]]:
        from benchreg_biosurveillance._reading.recorded import read_recorded

        return read_recorded(path, list(cases), source)

    def write_predictions(self, path: Path, pairs: Sequence[tuple[Case, Prediction]]) -> bytes:
        from benchreg_biosurveillance._saving import saved_predictions

        return saved_predictions(path, pairs)

    def tables(self, report: BenchmarkReport) -> Sequence[Table]:
        from benchreg_biosurveillance._display.tables import report_tables

        return report_tables(report)

    def alarms(self, report: BenchmarkReport, total: Tally) -> Sequence[str]:
        from benchreg_biosurveillance._display.alarms import alarms

        return list(alarms(report))

    def explain(self, pairs: Sequence[tuple[Case, Prediction]], options: Options) -> Details:
        from benchreg_biosurveillance._display.details import explain

        return explain(pairs, options)

    def pictures(self, runs: Sequence[Run]) -> Sequence[Picture]:
        from benchreg_biosurveillance._display.pictures import pictures

        return list(pictures(runs))
