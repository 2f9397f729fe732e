"""Making a run, or a release, again, and saying how it differs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from benchreg import BenchmarkReport, ComparisonKey, Run, UsageError, as_path, open_run, show_suite
from benchreg.tools import Request, differing, repeat_run
from benchreg_analysis import PathChoice
from benchreg_sites._release.format import Release
from benchreg_sites._release.format_1 import parts_that_differ
from benchreg_sites._release.release import build_release, read_salt


def run_problem(report: BenchmarkReport, folder: Path | None, arguments: Mapping[str, Any]) -> str | None:
    """How the report differs from that of a new run with its options and these arguments of `evaluate`."""
    metadata, arguments = report.metadata, dict(arguments)
    suite = show_suite(report.suite, registry=arguments.pop("registry", None))
    stored = open_run(folder) if folder else None
    is_grouped = stored.cases[0].groups if stored else isinstance(report.metrics.get("groups"), dict)
    arguments |= {"label": report.model_name, "by": [*report.metrics["groups"]] if is_grouped else None}
    # A stored result would prove nothing, so the run has no folder to reuse.
    arguments |= {"out": None, "cluster": _cluster_choice(stored)}
    arguments["weights"] = metadata.get("weights", {}).get("column", "none")
    arguments["strata"] = (stored and stored.strata) or "none"
    arguments.setdefault("max_cases", max(report.fixture_count, suite.task.max_cases))
    request = Request(**arguments)
    if request.extractor is None and request.predictions is None:
        if metadata.get("recorded") and not suite.predictions:
            raise UsageError("This run scored recorded predictions. Give them with --predictions.")
        if any(extractor.name == report.model_name for extractor in suite.extractors):
            request = evolve(request, extractor=report.model_name)
    run = repeat_run(suite, request, report)
    again = run.report
    if report.is_reproduced_by(again):
        is_same = not stored or _units(stored) == _units(run)
        return None if is_same else "The run was made again, and gave the same report with other clusters or strata."
    reason = "; ".join(ComparisonKey.of(report).changes(ComparisonKey.of(again)).values())
    if not reason and again.metadata["prediction_digest"] != metadata["prediction_digest"]:
        reason = "the cases are the same, and the predictions differ"
        reason += "" if request.extractor or request.predictions else " (without --extractor, the suite's own ran)"
    if not reason:
        names = differing([report.figures(), again.figures()]) or differing([metadata, again.metadata])
        reason = f"the cases and predictions are the same, and these differ: {', '.join(names[:5])}"
    return f"The run was made again, and gave another report: {reason}."


def _units(run: Run) -> tuple[object, ...]:
    strata = sorted((case.paired_by, case.stratum) for case in run.cases if case.stratum is not None)
    return run.cluster_members(), run.row_clusters, strata


def _cluster_choice(stored: Run | None) -> str | None:
    """The value of `--cluster` that gives a stored run's clusters again."""
    if stored is None or stored.cluster_is_default:
        return None
    if stored.row_clusters:
        return stored.row_clusters.name
    return stored.cluster or "none"


def release_problem(release: Release, runs: Sequence[PathChoice]) -> str | None:
    """How a release differs from the one that these folders give."""
    folders = [as_path(folder, "--run") for folder in runs]
    is_format_1 = release.format_version == 1
    min_cell = 0 if is_format_1 else release.min_cell
    again = build_release(folders, release.site, min_cell, lambda folder: read_salt(folder) or "")
    if [system.commitment for system in again.systems] != [system.commitment for system in release.systems]:
        return "The release was not made from these run folders. Give its own, in the order of its systems."
    if is_format_1:
        names = parts_that_differ(release, again)
    else:
        names = [name for name in differing([release.to_dict(), again.to_dict()]) if name != "release_digest"]
    if names:
        return f"These run folders made the release, but now give one that differs in its {', '.join(names)}."
    return None
