"""The task's contract with the host."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from attrs import evolve

from benchreg import BenchmarkReport, Options, Parts, Tally, Verdict
from benchreg_text._deid.scoring import SCORECARD, judge
from benchreg_text._options import (
    GOLD_OPTIONS,
    GOLD_SPANS_KEY,
    OFFSETS_OPTION,
    PREDICTION_MAP,
    PREDICTION_OPTIONS,
    SPANS_KEY,
    THRESHOLD_OPTION,
    check_threshold,
)
from benchreg_text._task import Case, TextTask


class DeidTask(TextTask):
    """A prediction is the rows of `spans` for what was masked. They all have one label, and hold no text."""

    name = "deid"
    case_noun = "note"
    scorecard = SCORECARD
    options = (*GOLD_OPTIONS, GOLD_SPANS_KEY, OFFSETS_OPTION)
    system_options = (
        evolve(PREDICTION_MAP, help="Rename this system's own types, as FROM:TO. The type O is not masked."),
        THRESHOLD_OPTION,
        SPANS_KEY,
    )
    prediction_options = PREDICTION_OPTIONS
    parts = Parts(
        prediction_files="benchreg_text._deid.predictions",
        display="benchreg_text._deid.display",
        agreement="benchreg_text._deid.agreement",
    )

    def judge(self, case: Case, prediction: Sequence[Any], options: Options) -> Iterable[Verdict]:
        return judge(case, prediction)

    def check_run(self, report: BenchmarkReport, total: Tally, options: Options) -> None:
        from benchreg_text._spans.corrections import check_offset_hints

        code = self.code("extractor_contract_failed")
        check_threshold(report, total.counts.get("predicted_offsets", 0), code)
        check_offset_hints(total.counts, options, code)

    def check(self, case: Case, output: Any, options: Options) -> Any:
        from benchreg_text._deid.predictions import extracted_rows

        return extracted_rows(output, case, options)
