"""The task's contract with the host."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import chain
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

from attrs import evolve

from benchreg import BenchmarkReport, Option, Options, Parts, Refusal, Scorecard, Table, Tally, Verdict
from benchreg_text._options import (
    CURVE_OPTION,
    GOLD_OPTIONS,
    GOLD_SPANS_KEY,
    OFFSETS_OPTION,
    PREDICTION_MAP,
    PREDICTION_OPTIONS,
    SPANS_KEY,
    THRESHOLD_OPTION,
    check_threshold,
)
from benchreg_text._outline import Outline, OutlinePart, outline_of, rows_of
from benchreg_text._spans.concepts import concept_table
from benchreg_text._spans.scorecard import scorecard
from benchreg_text._spans.scoring import judge
from benchreg_text._task import Case, TextTask


class SpansTask(TextTask):
    """A prediction is a sorted list of rows: label, attributes, start, end and confidence."""

    name = "spans"
    scorecard = scorecard(("any",), links_concepts=True)
    options = (
        *GOLD_OPTIONS,
        GOLD_SPANS_KEY,
        OFFSETS_OPTION,
        Option("attributes", "Add a score in which these attributes must be equal too.", "list"),
        Option("concepts", "Add the scores of concept linking, from the spans' concept IDs.", "flag"),
    )
    system_options = (PREDICTION_MAP, THRESHOLD_OPTION, CURVE_OPTION, SPANS_KEY)
    prediction_options = PREDICTION_OPTIONS
    parts = Parts(
        prediction_files="benchreg_text._spans.reading",
        display="benchreg_text._spans.display",
        curves="benchreg_text._spans.curves",
        agreement="benchreg_text._spans.agreement",
    )

    # The JSON of both digests is written directly, which is several times faster. Tests hold them to `digest`.
    def case_digest(self, case: Case) -> str:
        if not case.text:
            return super().case_digest(case)
        rows = ""
        for label, rest, start, end in case.gold:
            rows += f",[{quoted(label)},{quoted(rest)},{start},{end}]"
        return "sha256:" + sha256(f"[{quoted(case.text)},[{rows[1:]}]]".encode()).hexdigest()

    def prediction_digest(self, case_digest: str, prediction: Sequence[Any]) -> str:
        rows = ""
        for label, rest, start, end, confidence in prediction:
            rows += f",[{quoted(label)},{quoted(rest)},{start},{end},{'null' if confidence is None else confidence!s}]"
        return (
            "sha256:" + sha256(f'{{"fixture_digest":"{case_digest}","prediction":[{rows[1:]}]}}'.encode()).hexdigest()
        )

    def scorecard_for(self, options: Options) -> Scorecard:
        return scorecard(tuple(options.get("attributes") or ()), links_concepts=bool(options.get("concepts")))

    def judge(self, case: Case, prediction: Sequence[Any], options: Options) -> Iterable[Verdict]:
        return judge(case, prediction, options)

    def score(self, case: Case, prediction: Sequence[Any], options: Options) -> Tally:
        # An outline has no offsets and no options, so a count that depends on either must pass it by.
        if options.get("attributes") or options.get("concepts"):
            return super().score(case, prediction, options)
        if not case.gold and not prediction:
            return _tally_of(())
        labels = case.gold_names[0]
        for row in prediction:
            # A label that no gold has may have to be hidden for this text.
            if row[0] not in labels:
                return super().score(case, prediction, options)
        outline = outline_of(case.gold, prediction, with_overlaps=True)
        return super().score(case, prediction, options) if outline is None else _tally_of(outline)

    def check_run(self, report: BenchmarkReport, total: Tally, options: Options) -> None:
        from benchreg_text._spans.corrections import offsets_problem

        overall, code = report.metrics["overall"], self.code("extractor_contract_failed")
        check_threshold(report, overall["prediction_count"], code)
        possible = min(overall["gold_count"], overall["prediction_count"])
        problem = offsets_problem(total.counts, overall["boundary_matches"], possible)
        if problem and options.get("offsets") != "as-written":
            raise Refusal(code, *problem)

    def tables(self, report: BenchmarkReport) -> Sequence[Table]:
        from benchreg_text._display.labels import skipped_note

        first, *others = super().tables(report)
        if "concepts" in report.metrics:
            others.append(concept_table(report.metrics))
        return [evolve(first, note=f"{first.note} {skipped_note(report, 'spans')}".strip()), *others]

    def check(self, case: Case, output: Any, options: Options) -> Any:
        from benchreg_text._spans.output import extracted_rows

        return extracted_rows(output, case, self.given(case), options)


@lru_cache(maxsize=16_384)
def _tally_of(outline: Outline) -> Tally:
    return Tally(dict(Counter(chain.from_iterable(map(_counts_of, outline)))))


@lru_cache(maxsize=16_384)
def _counts_of(part: OutlinePart) -> tuple[str, ...]:
    """The names of the counts to which one part of an outline adds 1."""
    gold, predicted = rows_of((part,))
    case = Case(None, None, tuple(gold), ([row[0] for row in predicted],))
    return tuple(SpansTask.scorecard.tally(judge(case, predicted, {})).counts)
