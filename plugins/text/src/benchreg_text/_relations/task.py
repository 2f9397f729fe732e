"""The task's contract with the host."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from attrs import evolve

from benchreg import BenchmarkReport, Option, Options, Parts, Refusal, Scorecard, Table, Tally, Verdict, digest
from benchreg_text._options import (
    CURVE_OPTION,
    GOLD_OPTIONS,
    OFFSETS_OPTION,
    PREDICTION_MAP,
    PREDICTION_OPTIONS,
    THRESHOLD_OPTION,
    check_threshold,
)
from benchreg_text._relations.rows import span_records
from benchreg_text._relations.scorecard import CONCEPT_CASES, OF_CONCEPTS, OF_MENTIONS
from benchreg_text._relations.scoring import judge
from benchreg_text._task import Case, TextTask


class RelationsTask(TextTask):
    """A prediction is a sorted list of distinct rows: a label, the two ends and a confidence."""

    name = "relations"
    scorecard = OF_MENTIONS
    options = (
        *GOLD_OPTIONS,
        OFFSETS_OPTION,
        Option("symmetric", "The labels whose direction does not count.", "list", holds_names=True),
        Option("given_spans", "Give the system the gold's spans, so that it only links them.", "flag"),
    )
    system_options = (PREDICTION_MAP, THRESHOLD_OPTION, CURVE_OPTION)
    prediction_options = PREDICTION_OPTIONS
    parts = Parts(
        prediction_files="benchreg_text._relations.reading",
        display="benchreg_text._relations.display",
        curves="benchreg_text._relations.scoring",
        agreement="benchreg_text._relations.agreement",
    )

    def case_digest(self, case: Case) -> str:
        own = super().case_digest(case)
        if case.entities and case.entities.are_given:
            return digest([own, [list(span) for span in case.entities.spans]])
        return own

    def given(self, case: Case) -> Any:
        text = super().given(case)
        if case.entities and case.entities.are_given:
            return {"text": text, "spans": span_records(text, case.entities.spans)}
        return text

    def check(self, case: Case, output: Any, options: Options) -> Any:
        from benchreg_text._relations.reading import extracted_rows

        return extracted_rows(output, case, options)

    def check_run(self, report: BenchmarkReport, total: Tally, options: Options) -> None:
        from benchreg_text._relations.indexes import index_problem
        from benchreg_text._relations.making import UNRATED
        from benchreg_text._spans.corrections import check_offset_hints

        code = self.code("extractor_contract_failed")
        check_threshold(report, report.metrics["overall"]["prediction_count"], code, UNRATED)
        check_offset_hints(total.counts, options, code)
        problem = index_problem(total.counts)
        if problem:
            raise Refusal(code, *problem)

    def judge(self, case: Case, prediction: Sequence[Any], options: Options) -> Iterable[Verdict]:
        return judge(case, prediction, options)

    def summarise(self, total: Tally, options: Options) -> dict[str, Any]:
        scorecard = OF_CONCEPTS if total.counts.get(CONCEPT_CASES) else OF_MENTIONS
        return scorecard.summarise(total.counts)

    def scorecard_of(self, report: BenchmarkReport) -> Scorecard:
        return OF_MENTIONS if "overlap_f1" in report.metrics["overall"] else OF_CONCEPTS

    def tables(self, report: BenchmarkReport) -> Sequence[Table]:
        from benchreg_text._display.labels import skipped_note

        first, *others = super().tables(report)
        return [evolve(first, note=f"{first.note} {skipped_note(report, 'relations')}".strip()), *others]
