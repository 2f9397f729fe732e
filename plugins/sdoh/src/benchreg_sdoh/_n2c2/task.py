"""The task's contract with the host."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from benchreg import Metric, Option, Parts, Task, digest
from benchreg_sdoh._case import SDOHBenchmarkError
from benchreg_sdoh._n2c2.totals import column_total
from benchreg_sdoh._vocabulary import LABELLED_TYPES
from benchreg_text import (
    CURVE_OPTION,
    MISSING_OPTION,
    PATIENT_ID_NAMES,
    PERSONAL_NAMES,
    THRESHOLD_OPTION,
    check_threshold,
    text_digest,
)

if TYPE_CHECKING:
    from benchreg import BenchmarkReport, Options, Tally
    from benchreg_sdoh._n2c2.events import Event, EventCase


def _f1_terms(counts: Mapping[str, int]) -> tuple[int, int]:
    return 2 * column_total(counts, "TP"), column_total(counts, "NT") + column_total(counts, "NP")


def _share_terms(column: str, counts: Mapping[str, int]) -> tuple[int, int]:
    return column_total(counts, "TP"), column_total(counts, column)


def _trigger_terms(counts: Mapping[str, int]) -> tuple[int, int]:
    return 2 * counts["aligned"], counts["gold_triggers"] + counts["predicted_triggers"]


class N2C2Task(Task):
    """Text in, events out. A prediction is the list of its events, in the order in which they were given."""

    name = "n2c2-sdoh"
    case_noun = "note"
    cluster_names = PATIENT_ID_NAMES
    private_names = PERSONAL_NAMES
    unnamed_extractor = "injected-event-extractor"
    refusal = SDOHBenchmarkError
    metrics = (
        Metric("overall.f1", "F1", terms=_f1_terms),
        Metric("overall.precision", "Precision", terms=partial(_share_terms, "NP")),
        Metric("overall.recall", "Recall", terms=partial(_share_terms, "NT")),
        Metric("overall.trigger_f1", "Trigger F1", terms=_trigger_terms),
    )
    # The official rows can have more matches than predictions, so they have no bounds.
    figure_bounds = dict.fromkeys(["overall.*f1", "overall.precision", "overall.recall"], (0, 1))
    options = (
        Option("score_trig", "How triggers align.", default="overlap", choices=("exact", "overlap", "min_dist")),
        Option(
            "score_span",
            "How span-only arguments match. partial counts tokens, and needs benchreg[spacy].",
            default="exact",
            choices=("exact", "overlap", "partial"),
        ),
        Option(
            "score_labeled",
            "How labelled arguments match, besides their value. label ignores their spans.",
            default="label",
            choices=("exact", "overlap", "label"),
        ),
        Option("labeled_args", "The entity types that are labelled.", kind="list", default=LABELLED_TYPES),
        Option("event_types", "Score only these event types. Other events are skipped, and counted.", kind="list"),
    )
    prediction_options = (MISSING_OPTION,)
    system_options = (THRESHOLD_OPTION, CURVE_OPTION)
    parts = Parts(
        prediction_files="benchreg_sdoh._n2c2.reading",
        scoring="benchreg_sdoh._n2c2.scoring",
        display="benchreg_sdoh._n2c2.display",
        curves="benchreg_sdoh._n2c2.curves",
        agreement="benchreg_sdoh._n2c2.agreement",
        statistics="benchreg_sdoh._n2c2.statistics",
    )

    def case_digest(self, case: EventCase) -> str:
        return digest({"text_digest": text_digest(case.counted_text), "events": case.events})

    def given(self, case: EventCase) -> str:
        return case.counted_text

    def check_run(self, report: BenchmarkReport, total: Tally, options: Options) -> None:
        check_threshold(report, total.counts.get("predicted_triggers", 0), self.code("extractor_contract_failed"))

    def check(self, case: EventCase, output: Any, options: Options) -> list[Event]:
        from benchreg_sdoh._n2c2.reading import read_events

        events = read_events(output, case.counted_text, options)
        kinds = options.get("event_types")
        if not kinds:
            return events
        return [event for event in events if event.type in kinds]
