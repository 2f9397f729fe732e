"""The official score as people see it: its table, its CSV, a chart and the error analysis."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from benchreg import HIDDEN_NAME, BenchmarkReport, Cell, Details, Options, Picture, Run, Table, Tally, fold_name
from benchreg_sdoh._n2c2.events import NO_VALUE, Argument, Event, EventCase, restored
from benchreg_sdoh._n2c2.names import COLUMNS, has_hidden_name
from benchreg_sdoh._n2c2.scoring import align_triggers, match_arguments, rates
from benchreg_text import Outcome, draw_scores, list_errors, offset_alarms, threshold_alarms

_RATES = ("P", "R", "F1")
_MAX_DRAWN = 40


def tables(report: BenchmarkReport) -> list[Table]:
    """The sums by event type, then every row. Under `partial` there are no sums, but for the triggers'."""
    overall = report.metrics["overall"]
    if "NT" in overall:
        title = "By event"
        sums = {"OVERALL": overall, **_event_sums(report, only_triggers=False)}
        note = "NT counts gold, NP predictions and TP matches, of triggers and arguments."
    else:
        title = "Triggers by event"
        sums = _event_sums(report, only_triggers=True)
        note = "With score_span=partial, span-only arguments count tokens, so there is no OVERALL."
    skipped = report.metadata.get("counts", {}).get("skipped_events")
    if skipped:
        note += f" The option event_types leaves out {skipped:,} of the gold's events (skipped_events)."
    summary: list[list[Cell]] = []
    for name, row in sums.items():
        summary.append([name, *_counts(row), row["precision"], row["recall"], row["f1"]])
    rows: list[list[Cell]] = []
    for event, argument, subtype, row in _rows(report):
        name = argument if subtype == NO_VALUE else f"{argument}={subtype}"
        rows.append([event, name, *_counts(row), row["f1"]])
    return [
        Table(title, ["Event", *COLUMNS, *_RATES], summary, note),
        Table("By argument", ["Event", "Argument", *COLUMNS, "F1"], rows),
    ]


def csv_table(report: BenchmarkReport) -> Table:
    """The official scorer's layout, with its 0.0 for a zero denominator and its way of computing F1."""
    overall = report.metrics["overall"]
    head = [("OVERALL", "OVERALL", "OVERALL", overall)] if "NT" in overall else []
    rows = []
    for event, argument, subtype, row in (*head, *_rows(report)):
        precision, recall = row["precision"] or 0.0, row["recall"] or 0.0
        f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        rows.append([event, argument, subtype, *_counts(row), precision, recall, f1])
    return Table("", ["event", "argument", "subtype", *COLUMNS, *_RATES], rows)


def pictures(runs: Sequence[Run]) -> list[Picture]:
    """Each system's F1 by event type."""
    scores = {}
    event_types: set[str] = set()
    for run in runs:
        report = run.report
        event_types.update(report.metrics["by_event"])
        whole = {}
        if "NT" in report.metrics["overall"]:
            whole = _event_f1(report, only_triggers=False)
        triggers = _event_f1(report, only_triggers=True)
        scores[report.model_name] = {"F1 of triggers and arguments": whole, "F1 of triggers": triggers}
    caption = "Further right is better. With score_span=partial, only triggers are shown."
    caption += f" At most {_MAX_DRAWN} types are drawn."
    return [Picture("Scores by event type", caption, partial(draw_scores, sorted(event_types)[:_MAX_DRAWN], scores))]


def _rows(report: BenchmarkReport) -> Iterator[tuple[str, str, str, Mapping[str, Any]]]:
    for event, arguments in sorted(report.metrics["by_event"].items()):
        for argument, subtypes in sorted(arguments.items()):
            for subtype, row in sorted(subtypes.items()):
                yield event, argument, subtype, row


def _counts(row: Mapping[str, int]) -> list[int]:
    return [row[column] for column in COLUMNS]


def _event_sums(report: BenchmarkReport, *, only_triggers: bool) -> dict[str, dict[str, Any]]:
    sums: dict[str, Counter[str]] = {}
    for event, argument, _, row in _rows(report):
        if argument == "Trigger" or not only_triggers:
            sums.setdefault(event, Counter()).update({column: row[column] for column in COLUMNS})
    return {event: rates(*_counts(total)) for event, total in sums.items()}


def _event_f1(report: BenchmarkReport, *, only_triggers: bool) -> dict[str, float | None]:
    return {event: row["f1"] for event, row in _event_sums(report, only_triggers=only_triggers).items()}


def explain(pairs: Sequence[tuple[EventCase, Any]], options: Options) -> Details:
    """Each trigger and argument that did not match. An event that is not aligned is listed once, by its trigger."""
    cases = []
    confusion: Counter[tuple[str, str, str, str]] = Counter()
    for number, (case, prediction) in enumerate(pairs, 1):
        outcomes = []
        for event, gold, predicted, kind in event_outcomes(case.events, restored(prediction), options):
            item = gold or predicted or event
            argument = "Trigger" if isinstance(item, Event) else item.type
            values = [_shown_value(gold), _shown_value(predicted)]
            caption = f"{event.type}: {argument} {values[0] or values[1]}".strip()
            is_part = argument != "Trigger"
            outcomes.append(Outcome(kind, event.type, item.start, item.end, [argument, *values], caption, is_part))
            if gold and predicted and argument in options["labeled_args"]:
                confusion[event.type, argument, gold.value, predicted.value] += 1
        cases.append((case.id or f"note {number}", case.counted_text, outcomes))
    confused = [(*key, count) for key, count in sorted(confusion.items())]
    table = Table("Status confusion", ["Event", "Argument", "Gold", "Predicted", "Count"], confused)
    return list_errors(cases, ["Note", "Event", "Argument", "Gold", "Predicted"], "trigger", table)


def _shown_value(item: Event | Argument | None) -> str:
    if item is None or item.value == NO_VALUE:
        return ""
    return item.value


def event_outcomes(
    gold: Sequence[Event], predicted: Sequence[Event], options: Options
) -> Iterator[tuple[Event, Event | Argument | None, Event | Argument | None, str]]:
    """The event, its gold part, its predicted part, and how they came out."""
    partners = dict(align_triggers(gold, predicted, options["score_trig"]))
    for index, event in enumerate(gold):
        if index not in partners:
            yield event, event, None, "miss"
            continue
        found = predicted[partners[index]]
        yield event, event, found, "match"
        matched = match_arguments(event, found, options)
        own_partners = dict(matched)
        taken = {partner for _, partner in matched}
        spare = [argument for partner, argument in enumerate(found.arguments) if partner not in taken]
        for own, argument in enumerate(event.arguments):
            rivals = [other for other in spare if other.type == argument.type and other.value != argument.value]
            if own in own_partners:
                yield event, argument, found.arguments[own_partners[own]], "match"
            elif rivals and argument.type in options["labeled_args"]:
                spare.remove(rivals[0])
                yield event, argument, rivals[0], "wrong status"
            else:
                yield event, argument, None, "miss"
        for argument in spare:
            yield event, None, argument, "extra"
    aligned = set(partners.values())
    for partner, event in enumerate(predicted):
        if partner not in aligned:
            yield event, None, event, "extra"


def alarms(report: BenchmarkReport, total: Tally) -> list[str]:
    """What a reader must know before trusting the figures."""
    overall, counts = report.metrics["overall"], total.counts
    possible = min(counts.get("gold_triggers", 0), counts.get("predicted_triggers", 0))
    found = [*offset_alarms(counts, counts.get("exact_triggers", 0), possible), *_label_alarms(report)]
    found += threshold_alarms(report)
    stale = report.metadata.get("counts", {}).get("stale_quotes")
    if stale:
        found.append(f"Check the offsets. {stale:,} of the predicted spans quote words that are not at their offsets.")
    aligned, alignable = overall["triggers_aligned"], overall["triggers_alignable"]
    if aligned != alignable:
        found.append(
            f"This score depends on the order of the events: the official greedy rule aligned {aligned:,} triggers, "
            f"where a maximum matching aligns {alignable:,}."
        )
    return found


def _label_alarms(report: BenchmarkReport) -> Iterator[str]:
    """Labels that the official rules leave unscored, or tell apart by their spelling alone."""
    rows = list(_rows(report))
    with_values = {argument for _, argument, value, _ in rows if value != NO_VALUE}
    unscored = sorted(with_values.difference(report.metadata["options"]["labeled_args"]))
    if unscored:
        yield (
            f"The values of {', '.join(unscored)} are not compared, so a wrong one counts as right. "
            "Only the arguments in labeled_args have their values scored, and no trigger does."
        )
    if any(has_hidden_name(row[:3]) for row in rows):
        yield f"Some types or values may repeat words of their note, so the report calls them {HIDDEN_NAME}."
    spellings: set[str] = set()
    # A row has three names: the event's type, the argument's type and the value.
    for level in range(3):
        gold = {names[level] for *names, row in rows if row["NT"]}
        predicted = {names[level] for *names, row in rows if row["NP"]}
        spellings.update(_other_spellings(gold, predicted))
    if spellings:
        yield f"The predictions have {', '.join(sorted(spellings))}. Another spelling counts as wrong."


def _other_spellings(gold: set[str], predicted: set[str]) -> Iterator[str]:
    """Words such as "drug for Drug", for each predicted name that the gold spells another way."""

    def fold(name: str) -> str:
        return fold_name(name).replace("_", "")

    gold_spellings = {fold(name): name for name in sorted(gold)}
    for name in predicted - gold:
        if fold(name) in gold_spellings:
            yield f"{name} for {gold_spellings[fold(name)]}"
