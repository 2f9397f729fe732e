"""The task's contract with the host."""

from __future__ import annotations

from functools import partial
from operator import itemgetter
from typing import Any

from benchreg import ContractBreach, Metric, Option, Options, Parts
from benchreg_text._options import CURVE_OPTION, GOLD_OPTIONS, PREDICTION_MAP, PREDICTION_OPTIONS
from benchreg_text._task import Case, TextTask, f1_terms, share_terms


class LabelsTask(TextTask):
    """A prediction is a sorted list of rows: a label, whether it is predicted, and its confidence or None."""

    name = "labels"
    case_noun = "case"
    metrics = (
        Metric("overall.micro_f1", "Micro F1", terms=partial(f1_terms, "both")),
        Metric("overall.macro_f1", "Macro F1"),
        Metric("overall.accuracy", "Accuracy", terms=itemgetter("right", "cases")),
        Metric("overall.micro_precision", "Precision", terms=partial(share_terms, "both", "predicted")),
        Metric("overall.micro_recall", "Recall", terms=partial(share_terms, "both", "gold")),
    )
    options = (*GOLD_OPTIONS, Option("per", "Make one case of the notes that share this column, such as patient_id."))
    system_options = (
        PREDICTION_MAP,
        Option("threshold", "The confidence from which a label is predicted. Unset, it is 0.5.", "number"),
        CURVE_OPTION,
    )
    prediction_options = PREDICTION_OPTIONS
    parts = Parts(
        prediction_files="benchreg_text._labels.reading",
        display="benchreg_text._labels.display",
        curves="benchreg_text._labels.curves",
        agreement="benchreg_text._labels.agreement",
        scoring="benchreg_text._labels.scoring",
        statistics="benchreg_text._labels.statistics",
    )

    def check(self, case: Case, output: Any, options: Options) -> Any:
        if len(case.notes) > 1:
            raise ContractBreach("with per, an extractor reads one note at a time", "declare it without batch_size")
        from benchreg_text._labels.answers import extracted_rows

        return extracted_rows(case, [output], options)

    def extract(self, extractor: Any, case: Case, options: Options) -> Any:
        from benchreg_text._labels.answers import extracted_rows

        return extracted_rows(case, (extractor(self.given(note)) for note in case.notes or [case]), options)
