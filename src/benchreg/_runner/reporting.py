"""Step 5: from the cases' results to the report, the error analysis and the saved predictions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from benchreg._contract.report import GROUP_DIGESTS, WEIGHTS, build_report
from benchreg._contract.results import Run
from benchreg._contract.summary import report_metrics
from benchreg._contract.tally import without_hints
from benchreg._contract.task import defines
from benchreg._io.files import not_writable, write_file
from benchreg._runner.cases import masking_failures
from benchreg._runner.state import RunState

if TYPE_CHECKING:
    from benchreg._contract.details import Details


def finish_run(state: RunState) -> Run:
    """The finished run, with its groups and clusters, and whatever else the request asks for."""
    config = state.config
    finished = grouped_run(state)
    if config.source.runs_extractor and defines(config.suite.task, "check_run"):
        _check_run(state, finished)
    pairs = [(case, state.predictions[place]) for place, case in enumerate(state.cases)]
    if config.request.details:
        finished = evolve(finished, details=_explain(state, pairs))
    if config.save_path:
        _save_predictions(state, config.save_path, pairs)
    return finished


def _check_run(state: RunState, run: Run) -> None:
    config = state.config
    total = evolve(run.total, counts={**state.results.outcome_totals(), **run.total.counts})
    with masking_failures(config, "scoring_failed", "check_run"):
        config.suite.task.check_run(run.report, total, config.source.options)


def grouped_run(state: RunState) -> Run:
    """`summarise_run`, with each case's ID, cluster and groups."""
    state.results.label(state.case_groups.labels())
    return state.case_groups.add_clusters(summarise_run(state))


def summarise_run(state: RunState) -> Run:
    """Add up the tallies, have the task summarise them, and build the report."""
    config, results = state.config, state.results
    task = config.suite.task
    total, outcomes = results.totals()
    outcomes.update(config.source.counts)
    with masking_failures(config, "scoring_failed", "summarise"):
        metrics = report_metrics(task, results, total, config.suite_options)

    about = config.about
    about["fixture_digest"], about["prediction_digest"] = results.digests()
    counts = without_hints(outcomes)
    if counts:
        about["counts"] = counts
    if config.by:
        about[GROUP_DIGESTS] = results.group_digests()
    if state.case_groups.sampling.weights:
        about[WEIGHTS] = {"column": config.weights, "digest": results.weights_digest()}
    report = build_report(config.suite.name, config.name, len(results), metrics, about)
    run = Run(report=report, task=task, card=config.card, cases=results, total=total, usage=dict(state.usage))
    return evolve(run, timing=state.stopwatch.timing())


def _explain(state: RunState, pairs: Sequence[tuple[Any, Any]]) -> Details:
    config = state.config
    with masking_failures(config, "scoring_failed", "the error analysis"):
        details = config.suite.task.explain(pairs, config.source.options)
        if details and config.by:
            details = state.case_groups.add_groups(details)
    return details


def _save_predictions(state: RunState, path: Path, pairs: Sequence[tuple[Any, Any]]) -> None:
    from benchreg._io.outputs import require_unread

    with masking_failures(state.config, "scoring_failed", "saving predictions"):
        try:
            require_unread(path, "--save-predictions", state.extractor_files())
            write_file(path, state.config.suite.task.write_predictions(path, pairs), private=True)
        except OSError as error:
            if error.errno:
                raise not_writable(path, error) from None
            raise
