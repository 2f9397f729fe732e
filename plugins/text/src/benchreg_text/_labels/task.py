"""The task's contract with the host."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

from attrs import evolve

from benchreg import BenchmarkReport, ContractBreach, Option, Options, Parts, Refusal, Table, Tally, Verdict
from benchreg_text._labels.predicted import as_rows
from benchreg_text._labels.scorecard import SCORECARD
from benchreg_text._labels.scoring import judge
from benchreg_text._options import CURVE_OPTION, GOLD_OPTIONS, PREDICTION_MAP, PREDICTION_OPTIONS
from benchreg_text._task import Case, TextTask


@lru_cache(maxsize=32_768)
def _tally(gold: tuple[str, ...], unanswered: tuple[str, ...], predicted: tuple[str, ...]) -> Tally:
    case = Case(None, None, gold, (predicted,), unanswered=unanswered)
    return SCORECARD.tally(judge(case, [(label, True, None) for label in predicted], {}))


@lru_cache(maxsize=4096)
def _labels_json(labels: tuple[str, ...]) -> str:
    return f"[{','.join(map(quoted, labels))}]"


class LabelsTask(TextTask):
    """A prediction is a sorted list of rows: a label, whether it is predicted, and its confidence or None."""

    name = "labels"
    case_noun = "case"
    scorecard = SCORECARD
    options = (
        *GOLD_OPTIONS,
        Option("per", "Score all the notes with one value in this column, such as patient_id, as one case."),
    )
    system_options = (
        PREDICTION_MAP,
        Option("threshold", "The lowest confidence at which a label counts. By default, 0.5.", "number"),
        CURVE_OPTION,
    )
    prediction_options = PREDICTION_OPTIONS
    parts = Parts(
        prediction_files="benchreg_text._labels.reading",
        display="benchreg_text._labels.display",
        curves="benchreg_text._labels.curves",
        agreement="benchreg_text._labels.agreement",
    )

    # The JSON of both digests is written directly, which is several times faster. Tests hold them to `digest`.
    def case_digest(self, case: Case) -> str:
        text = case.text
        if case.notes or case.unanswered or not (text or case.id):
            return super().case_digest(case)
        subject = quoted(text) if text else f'{{"id":{quoted(case.id or "")}}}'
        return "sha256:" + sha256(f"[{subject},{_labels_json(case.gold)}]".encode()).hexdigest()

    def prediction_digest(self, case_digest: str, prediction: Sequence[Any]) -> str:
        rows = as_rows(prediction)
        content = f'{{"fixture_digest":"{case_digest}","prediction":{rows.json}}}'
        return "sha256:" + sha256(content.encode()).hexdigest()

    def check_run(self, report: BenchmarkReport, total: Tally, options: Options) -> None:
        from benchreg_text._labels.shares import ranking_problem
        from benchreg_text._labels.unknown_code import UNPREDICTED_CODE, lacks_minus_one

        problem = UNPREDICTED_CODE if lacks_minus_one(total.counts) else ranking_problem(total.counts)
        if problem:
            raise Refusal(self.code("extractor_contract_failed"), *problem)

    def judge(self, case: Case, prediction: Sequence[Any], options: Options) -> Iterable[Verdict]:
        return judge(case, prediction, options)

    def score(self, case: Case, prediction: Sequence[Any], options: Options) -> Tally:
        """Cases with the same labels share one tally, unless a predicted label may have to be hidden for its text."""
        rows = as_rows(prediction)
        classes = case.classes
        if classes is None or not classes.names.issuperset(rows.chosen):
            return super().score(case, prediction, options)
        return _tally(case.gold, case.unanswered, rows.chosen)

    def tables(self, report: BenchmarkReport) -> Sequence[Table]:
        """With two classes, the positive one leads, and the averages come last since they say little."""
        from benchreg_text._classes import yes_and_no
        from benchreg_text._display.labels import skipped_note

        averages, *by_label = super().tables(report)
        overall = report.metrics["overall"]
        has_one_each = overall["gold_count"] == report.fixture_count
        notes = ["Accuracy is the share of cases whose whole set of labels is right."]
        if has_one_each and overall["micro_precision"] == overall["micro_recall"] == overall["accuracy"]:
            notes.append("Here the overall precision, recall and micro F1 all equal the accuracy.")
        scored = report.metadata.get("options", {}).get("labels", ())
        if len(scored) == 1:
            notes.append(f"The figures are those of the label {scored[0]}.")
            if report.metadata.get("counts", {}).get("skipped_gold"):
                notes.append("Cases with another label are its negatives, and skipped_gold counts those labels.")
        else:
            notes.append(skipped_note(report, "labels"))
        averages = evolve(averages, note=" ".join(notes).strip())
        if not has_one_each or len(report.metrics["by_label"]) != 2:
            return [averages, *by_label]
        order = yes_and_no(report.metrics["by_label"]) or sorted(report.metrics["by_label"])
        rows = sorted(by_label[0].rows, key=lambda row: order.index(row[0]))
        return [evolve(by_label[0], rows=rows), averages]

    def check(self, case: Case, output: Any, options: Options) -> Any:
        if len(case.notes) > 1:
            raise ContractBreach("with per, an extractor reads one note at a time", "declare it without batch_size")
        from benchreg_text._labels.rows import extracted_rows

        return extracted_rows(case, [output], options)

    def extract(self, extractor: Any, case: Case, options: Options) -> Any:
        from benchreg_text._labels.rows import extracted_rows

        return extracted_rows(case, (extractor(self.given(note)) for note in case.notes or [case]), options)
