"""The task's contract with the host."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from json.encoder import encode_basestring_ascii as quoted
from typing import Any

from benchreg import Metric, Option, Options, Parts, Tally
from benchreg_text._options import CURVE_OPTION, GOLD_OPTIONS, PREDICTION_MAP, PREDICTION_OPTIONS, THRESHOLD_OPTION
from benchreg_text._spans import scoring
from benchreg_text._task import Case, TextTask, f1_terms, share_terms


class SpansTask(TextTask):
    """A prediction is a sorted list of rows: label, attributes, start, end and confidence."""

    name = "spans"
    metrics = (
        Metric("overall.exact_f1", "Exact F1", terms=partial(f1_terms, "exact")),
        Metric("overall.overlap_f1", "Overlap F1", terms=partial(f1_terms, "overlap")),
        Metric("overall.attribute_f1", "Attribute F1", terms=partial(f1_terms, "attribute")),
        Metric("overall.exact_precision", "Precision", terms=partial(share_terms, "exact", "predicted")),
        Metric("overall.exact_recall", "Recall", terms=partial(share_terms, "exact", "gold")),
    )
    options = (*GOLD_OPTIONS, Option("attributes", "Add a score in which these attributes must be equal too.", "list"))
    system_options = (PREDICTION_MAP, THRESHOLD_OPTION, CURVE_OPTION)
    prediction_options = PREDICTION_OPTIONS
    parts = Parts(
        prediction_files="benchreg_text._spans.reading",
        display="benchreg_text._spans.display",
        curves="benchreg_text._spans.curves",
        agreement="benchreg_text._spans.agreement",
        statistics="benchreg_text._spans.statistics",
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
        for label, rest, start, end, share in prediction:
            rows += f",[{quoted(label)},{quoted(rest)},{start},{end},{'null' if share is None else share}]"
        return (
            "sha256:" + sha256(f'{{"fixture_digest":"{case_digest}","prediction":[{rows[1:]}]}}'.encode()).hexdigest()
        )

    def score(self, case: Case, prediction: Sequence[Any], options: Options) -> Tally:
        for row in prediction:
            if row[1] or row[0] not in case.gold_names[0]:
                from benchreg_text._spans.rows import without_echoes

                prediction = without_echoes(prediction, case, options)
                break
        return scoring.tally(case, prediction, options.get("attributes"))

    def summarise(self, total: Tally, options: Options) -> dict[str, Any]:
        return scoring.summarise(total.counts, options.get("attributes"))

    def check(self, case: Case, output: Any, options: Options) -> Any:
        from benchreg_text._spans.rows import extracted_rows

        return extracted_rows(output, self.given(case), options)
