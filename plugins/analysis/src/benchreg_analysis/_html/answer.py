"""The answer that the page opens on: which run is better, by how much, and how sure that is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from benchreg import Refusal, Run, format_cell
from benchreg_analysis._compare.compare import compare
from benchreg_analysis._compare.comparison import Difference
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._stats.figures import OVERALL
from benchreg_analysis._stats.intervals import Interval
from benchreg_analysis._stats.wording import p_text, signed, signed_range

#: For each later run, by its name, its difference from the first on each headline metric, by the metric's path.
Differences = Mapping[str, Mapping[str, Difference]]


@frozen
class Answer:
    """A short statement, and the sentences that bear it out."""

    headline: str
    sentences: Sequence[str]


def renamed(run: Run, name: str) -> Run:
    """A copy of the run whose report calls its system `name`."""
    return evolve(run, report=evolve(run.report, model_name=name))


def paired_differences(loaded_runs: Sequence[LoadedRun]) -> tuple[Differences, str]:
    """What `compare` finds for finished, comparable runs. If it refuses, there are none, and the text says why."""
    if len(loaded_runs) < 2:
        return {}, ""
    runs = [renamed(loaded.run, loaded.name) for loaded in loaded_runs if loaded.run]
    try:
        comparison = compare(runs)
    except Refusal as refusal:
        return {}, f"There is no paired test: {refusal.cause}."
    differences = {}
    for loaded, system in zip(loaded_runs[1:], comparison.systems[1:], strict=True):
        differences[loaded.name] = {found.metric: found for found in comparison.of(system) if found.slice == OVERALL}
    return differences, ""


def lone_answer(name: str, label: str, interval: Interval, cases: str) -> Answer:
    """The answer where there is nothing to compare with."""
    sentence = f"This is on {cases}."
    if interval.low is not None:
        sentence = f"On {cases}, its 95% interval is {format_cell(interval.low)} to {format_cell(interval.high)}."
    return Answer(f"{name}: {label} is {format_cell(interval.value)}", [sentence])


def paired_answer(differences: Differences, metric: str, cases: str) -> Answer | None:
    """The best of the later runs against the first, on the metric that ranks them, and then on the others."""
    candidates = [own[metric] for own in differences.values() if metric in own and own[metric].gain is not None]
    if not candidates:
        return None
    best = max(candidates, key=lambda found: found.gain or 0)
    sentences = [_evidence(best, cases), *_caution(best)]
    others = [found for found in differences[best.system].values() if found is not best]
    for reading in ("better", "worse"):
        labels = [found.label for found in others if found.reading == reading]
        if labels:
            also = "also " if reading == best.reading else ""
            sentences.append(f"{best.system} is {also}{reading} on: {'; '.join(labels)}.")
    if len(differences) > 1:
        sentences.append(f"It is the best of the {len(differences)} runs that are compared with {best.reference}.")
    headline = _headline(best)
    opposite = {"better": "worse", "worse": "better"}.get(best.reading)
    losses = [found.label for found in others if found.reading == opposite]
    if losses:
        headline += f", but worse on {losses[0]}"
    return Answer(headline, sentences)


def _headline(found: Difference) -> str:
    size = format_cell(abs(found.difference or 0))
    if found.reading == "better":
        return f"{found.system} is better than {found.reference} on {found.label}, by {size}"
    if found.reading == "worse":
        return f"{found.reference} is better than {found.system} on {found.label}, by {size}"
    if not found.difference:
        return f"{found.system} and {found.reference} are level on {found.label}"
    leader = found.system if (found.gain or 0) > 0 else found.reference
    if found.reading == "untested":
        return f"{leader} is ahead on {found.label} by {size}, which could not be tested"
    return f"No clear winner on {found.label}: {leader} is ahead by {size}, which could be chance"


def _evidence(found: Difference, cases: str) -> str:
    cases = cases.removeprefix("1 ")
    sureness = []
    if found.low is not None:
        sureness.append(f"95% interval {signed_range(found.low, found.high)}")
    p_value = p_text(found.p_value)
    if p_value:
        sureness.append(f"p{p_value}" if "<" in p_value else f"p = {p_value}")
    bracket = f" ({', '.join(sureness)})" if sureness else ""
    return (
        f"On the same {cases}, {found.system} scores {format_cell(found.value)} and {found.reference} "
        f"{format_cell(found.reference_value)}: a difference of {signed(found.difference)}{bracket}."
    )


def _caution(found: Difference) -> list[str]:
    cautions = []
    if found.better == "lower":
        cautions.append("Lower is better.")
    if found.note:
        cautions.append(f"{found.note[:1].upper()}{found.note[1:]}.")
    return cautions
