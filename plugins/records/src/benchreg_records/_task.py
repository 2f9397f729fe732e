"""The task: fill in a form for each note."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from benchreg import BenchmarkReport, ContractBreach, Options, Parts, ScorecardTask, Tally, Verdict, digest
from benchreg_records._form import Case, Values
from benchreg_records._options import OPTIONS, PREDICTION_OPTIONS
from benchreg_records._scoring.judging import judge, score
from benchreg_records._scoring.scorecard import SCORECARD
from benchreg_records._values.text import folded_values
from benchreg_text import PATIENT_ID_NAMES, PERSONAL_NAMES


class RecordsTask(ScorecardTask):
    """A system reads a note and gives a record, which is scored field by field against an abstractor's."""

    name = "records"
    case_noun = "record"
    scorecard = SCORECARD
    options = OPTIONS
    prediction_options = PREDICTION_OPTIONS
    cluster_names = PATIENT_ID_NAMES
    private_names = PERSONAL_NAMES
    max_cases = 1_000_000
    parts = Parts(
        prediction_files="benchreg_records._reading.predictions",
        display="benchreg_records._display",
        agreement="benchreg_records._agreement",
    )

    def case_digest(self, case: Case) -> str:
        return _digest(case, case.text)

    def comparison_digest(self, case: Case) -> str | None:
        """A run that was given the notes can be compared with one of recorded predictions, which needs none."""
        return None if case.text is None else _digest(case, None)

    def given(self, case: Case) -> str:
        if case.text is None:
            raise ContractBreach("a record has no text", "give the notes in a column text, or with --attributes")
        return case.text

    def check(self, case: Case, output: Any, options: Options) -> Values:
        from benchreg_records._reading.output import read_output

        return read_output(case, output, options.get("date_order"))

    def check_run(self, report: BenchmarkReport, total: Tally, options: Options) -> None:
        from benchreg_records._reading.output import check_outputs

        check_outputs(report, total.counts, self.code("extractor_contract_failed"))

    def judge(self, case: Case, prediction: Values, options: Options) -> Iterable[Verdict]:
        return judge(case, prediction)

    def score(self, case: Case, prediction: Values, options: Options) -> Tally:
        return score(case, prediction)

    def prediction_digest(self, case_digest: str, prediction: Values) -> str:
        return digest([case_digest, folded_values(prediction)])


def _digest(case: Case, text: str | None) -> str:
    """Many records have the same values and no text, so the ID is what pairs a record across runs."""
    return digest([case.form.digest, case.id, folded_values(case.gold), text])
