"""Runs that share a label, taken as repeats of one system."""

from __future__ import annotations

import re
import statistics
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from attrs import evolve, frozen

from benchreg import HIDDEN_NAME, CaseResult, Refusal, Run
from benchreg.tools import differing
from benchreg_analysis._compare.loading import LoadedRun
from benchreg_analysis._stats.figures import number
from benchreg_analysis._stats.pairing import paired_cases
from benchreg_analysis._stats.resampling import CannotResample

_UNLABELLED = "recorded-predictions"
#: Settings in which repeats are expected to differ.
_OF_A_REPEAT = re.compile(r"(?i).*(seed|repeat|repetition|replicate|trial|iteration|attempt).*|(rep|run).?(id|no)?")


@frozen
class Spread:
    """A figure's `values` in each run. A mean takes a value in every run, and a deviation takes two runs."""

    mean: float | None
    standard_deviation: float | None
    values: Sequence[float | None]


@frozen
class Repeats:
    """One system's finished `runs`, counted, and the `figures` that all of them report, by their dotted paths.

    `changed_cases` counts the cases whose prediction is not the same in every run. It is None if they cannot be paired.
    """

    runs: int
    changed_cases: int | None
    figures: dict[str, Spread]


def as_systems(loaded_runs: Sequence[LoadedRun]) -> list[LoadedRun]:
    """One for each label, in the order in which the labels first occur, with its runs as `repeats`."""
    by_label: dict[str, list[LoadedRun]] = {}
    for loaded in loaded_runs:
        by_label.setdefault(loaded.label, []).append(loaded)
    systems = []
    for label, own in by_label.items():
        first = next((loaded for loaded in own if loaded.run), own[0])
        systems.append(evolve(first, name=label, repeats=own, cautions=_cautions(label, own)))
    return systems


def summarise_repeats(system: LoadedRun) -> Repeats:
    """What a system's runs have in common, and how much they vary."""
    runs = system.finished
    reported = [run.report.figures() for run in runs]
    figures = {}
    for path in reported[0] if runs else ():
        # Hidden names are numbered within a run, so one of them is not the same slice in the next.
        if HIDDEN_NAME not in path and all(path in own for own in reported):
            figures[path] = _spread([number(own[path]) for own in reported])
    return Repeats(len(runs), _changed_cases(runs), figures)


def _spread(values: Sequence[float | None]) -> Spread:
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        return Spread(None, None, values)
    return Spread(*_mean_and_deviation(*known), values)


# Exact arithmetic is slow, and the figures of rare labels repeat.
@lru_cache(maxsize=4096, typed=True)
def _mean_and_deviation(*values: float) -> tuple[float, float | None]:
    return statistics.mean(values), statistics.stdev(values) if len(values) > 1 else None


def _changed_cases(runs: Sequence[Run]) -> int | None:
    if not runs:
        return None
    try:
        return sum(map(_has_changed, paired_cases(runs)))
    except CannotResample:
        return None


def _has_changed(results: Sequence[CaseResult]) -> bool:
    first = results[0]
    for other in results[1:]:
        # A prediction's digest covers its case's, so where that differs only the scores can tell.
        is_comparable = bool(first.case_digest) and other.case_digest == first.case_digest
        if other.prediction_digest != first.prediction_digest if is_comparable else other.tally != first.tally:
            return True
    return False


def _cautions(label: str, loaded_runs: Sequence[LoadedRun]) -> list[str]:
    """Why these runs may not be repeats. Those that surely are not are refused."""
    runs = [loaded.run for loaded in loaded_runs if loaded.run]
    if len(runs) < 2:
        return []
    cautions = []
    settings = [_settings(run) for run in runs]
    unlike = [name for name in differing(settings) if not _OF_A_REPEAT.fullmatch(name)]
    is_recorded = all(run.report.metadata.get("recorded") for run in runs)
    if "model" in unlike and (label == _UNLABELLED or not is_recorded):
        cause = f"the runs named {label} are of different models, so they are not repeats of one system"
        raise Refusal("runs_not_comparable", cause, "give each system a --label of its own")
    if unlike:
        cautions.append(f"Its runs are taken as repeats of one system, but they differ in {', '.join(unlike)}.")
    elif label == _UNLABELLED:
        cautions.append("Its runs have no --label, so they are all taken as repeats of one system.")
    if any(run.usage.get("saved_responses_used") and not run.usage.get("requests") for run in runs):
        cautions.append("Some runs replayed saved responses. If they shared a folder of them, they could not vary.")
    return cautions


def _settings(run: Run) -> dict[str, Any]:
    metadata = run.report.metadata
    settings = {"version": metadata.get("extractor_version"), **metadata.get("options", {})}
    settings |= metadata.get("extractor_options", {})
    for pair in settings.pop("prediction_rows", ()):
        name, _, value = pair.casefold().partition(":")
        settings[name.strip()] = value.strip()
    return settings
