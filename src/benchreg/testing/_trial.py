"""One run through the host's own pipeline, watched from outside."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from attrs import Factory, evolve, field, frozen

from benchreg._contract.options import Options
from benchreg._contract.results import Run
from benchreg._contract.source import Source
from benchreg._discovery.catalogue import ResolvedSuite, load_catalogue
from benchreg._discovery.plugins import Plugin
from benchreg._discovery.system import ExtractorChoice
from benchreg._errors import Refusal, Unavailable, UsageError
from benchreg._execution.guard import Guard
from benchreg._io.digest import canonical_json
from benchreg._runner.cases import DataChoice, PathChoice
from benchreg._runner.evaluate import Pipeline
from benchreg._runner.request import Request


@frozen
class Trial:
    """What is to be run. Cases given as objects are in a list, so that it can be run again."""

    suite: str
    extractor: ExtractorChoice | None
    data: DataChoice | None = field(repr=False)
    options: Options = field(repr=False)
    debug: bool


@frozen(kw_only=True)
class Outcome:
    """How a run went, as plain data that another process can send.

    `problem` says why there is no report. `digests` are the cases' in the order of loading. `results` has, for each of
    them, every different pair of prediction digest and counts that it got. `blocked` counts attempts on the network.
    """

    blocked: int
    problem: str = ""
    noun: str = "case"
    report: str = field(default="", repr=False)
    digests: Sequence[str] = field(default=(), repr=False)
    results: dict[str, set[tuple[str, str]]] = field(factory=dict, repr=False)


@frozen
class Observation:
    """An outcome, and where it has no problem, what only the process that made the run has."""

    outcome: Outcome
    listing: ResolvedSuite | None = field(default=None, repr=False)
    run: Run | None = field(default=None, repr=False)
    cases: Sequence[Any] = field(default=(), repr=False)


@frozen(slots=False, eq=False)
class _Tapped(Plugin):
    """A plugin whose cases are kept as they pass. With `reorder_up_to`, each passes twice, in two new orders."""

    reorder_up_to: int | None = None
    cases: list[Any] = Factory(list)

    def bind(self, hook: str, *names: str) -> Callable[..., Any]:
        provide = super().bind(hook, *names)

        def tapped(suite: str, source: Source) -> Iterator[Any]:
            cases = provide(suite, source)
            if self.reorder_up_to:
                cases = list(islice(cases, self.reorder_up_to))
                cases = [*reversed(cases), *random.Random(0).sample(cases, len(cases))]
            for case in cases:
                self.cases.append(case)
                yield case

        return tapped if hook == "provide_cases" else provide


def observe(trial: Trial, *, reordered: bool = False, out: PathChoice | None = None) -> Observation:
    """Run a trial. Unlike a plain run's, the guard also covers loading plugins, reading data and summarising."""
    guard = Guard()
    try:
        with guard:
            listing = load_catalogue().listing(trial.suite)
            limit = listing.max_cases or listing.task.max_cases
            plugin = listing.plugin
            tap = _Tapped(plugin.name, plugin.entry_point, plugin.hooks, limit if reordered else None)
            run = Pipeline(evolve(listing, plugin=tap), _request(trial, reordered, out)).run()
    except UsageError as error:
        problem = str(error)
    except Refusal as error:
        problem = _explained(f"The run was refused with {error.code}", error)
    except Unavailable as error:
        problem = _explained(f"The suite is unavailable ({error.reason})", error)
    else:
        outcome = _outcome(run, tap.cases, guard.blocked)
        return Observation(outcome) if outcome.problem else Observation(outcome, listing, run, tap.cases)
    return Observation(Outcome(blocked=guard.blocked, problem=problem))


def _request(trial: Trial, reordered: bool, out: PathChoice | None) -> Request:
    return Request(
        data=trial.data[::-1] if reordered and isinstance(trial.data, list) else trial.data,
        extractor=trial.extractor,
        predictions=None,
        options=trial.options,
        label=None,
        out=out,
        details=False,
        save_predictions=None,
        workers=1,
        scheduler=None,
        timeout=None,
        max_cases=sys.maxsize if reordered else None,
        allow_network=False,
        debug=trial.debug,
        progress=None,
    )


def _explained(heading: str, error: Refusal | Unavailable) -> str:
    mend = error.mend.replace("--debug shows", "debug=True logs")
    return f"{heading}: {error.cause}." + (f" Next: {mend}." if mend else "")


def _outcome(run: Run, cases: Sequence[Any], blocked: int) -> Outcome:
    results: dict[str, set[tuple[str, str]]] = {}
    for result in run.cases:
        counts = {name: count for name, count in result.tally.counts.items() if count}
        scored = canonical_json([counts, result.tally.rows, result.outcomes])
        results.setdefault(result.case_digest, set()).add((result.prediction_digest, scored))
    digests = [run.task.case_digest(case) for case in cases]
    if set(digests) != results.keys():
        problem = "A case's digest changed during the run. Change no case, and digest nothing but its content."
        return Outcome(blocked=blocked, problem=problem)
    return Outcome(
        blocked=blocked, noun=run.task.case_noun, report=run.report.to_json(), digests=digests, results=results
    )
