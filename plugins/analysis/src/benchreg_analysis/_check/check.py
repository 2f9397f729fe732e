"""Running suites against their baselines and gates."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from attrs import asdict, evolve, field, frozen

from benchreg import (
    BenchmarkReport,
    ComparisonKey,
    Refusal,
    ResolvedSuite,
    ShapeError,
    Unavailable,
    UsageError,
    check_output,
    list_suites,
    parse_json,
    read_report,
    show_suite,
    structure,
    write_file,
)
from benchreg.tools import Request, failure_lines, is_run_file, run_request
from benchreg_analysis._arguments import RegistryChoice, flattened
from benchreg_analysis._check.gates import GateResult, Move, hold_to_gates, moves, regrouped

log = logging.getLogger("benchreg")

FORMAT_VERSION = 1

_LARGEST_REPORT = 256 * 1024 * 1024
_UPDATE = "`benchreg check --update`"
_CHANGED = {
    "cases": "Changed gold",
    "groups": "Changed groups",
    "options": "Changed options",
    "task": "Changed task",
    "task_version": "Changed task version",
}
#: The first of these that any suite has gives the exit code.
_EXIT_CODES = {"failed": 1, "unavailable": 1, "refused": 3, "misconfigured": 2}


@frozen(kw_only=True)
class SuiteCheck:
    """How one suite fared. `messages` say why, and what to do next.

    `changed` names what makes the baseline not comparable: cases, groups, options, task or task_version.
    `moved` is then no measure of the extractor. `updated` says that the baseline was written.
    """

    suite: str
    status: Literal["passed", "failed", "unavailable", "refused", "misconfigured"]
    messages: Sequence[str] = ()
    alarms: Sequence[str] = ()
    changed: Sequence[str] = ()
    gates: Sequence[GateResult] = ()
    moved: Sequence[Move] = ()
    updated: bool = False
    report: BenchmarkReport | None = field(default=None, repr=False)


@frozen
class Check:
    """The result of `check`. It is true if every suite passed."""

    suites: Sequence[SuiteCheck]

    @property
    def passed(self) -> bool:
        """Whether every suite passed."""
        return all(suite.status == "passed" for suite in self.suites)

    @property
    def exit_code(self) -> int:
        """What the command exits with."""
        statuses = {suite.status for suite in self.suites}
        for status, code in _EXIT_CODES.items():
            if status in statuses:
                return code
        return 0

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        """What `check --json` prints: all but the reports."""
        suites = [asdict(suite, filter=lambda attribute, _: attribute.name != "report") for suite in self.suites]
        return {"format_version": FORMAT_VERSION, "passed": self.passed, "suites": suites}


def check(
    *suites: str | Iterable[str],
    registry: RegistryChoice = None,
    update: bool = False,
    workers: int = 1,
    timeout: float | None = None,
    allow_network: bool = False,
    debug: bool = False,
) -> Check:
    """Run suites, and hold each to its gates or, where it has none, to the bytes of its baseline.

    Without names these are the team's suites or, where there are none, the plugins' with a baseline or gates.
    `update` writes each new report as the baseline. A suite that cannot be run is a result, and not an exception.
    """
    chosen = _choose(registry, flattened(suites))
    if update:
        _require_own_baselines(chosen)
    # Each extractor gets its own process, so one that exits or crashes neither passes nor stops the other suites.
    request = Request(workers=workers, timeout=timeout, allow_network=allow_network, debug=debug, isolated=True)
    return Check([_check_suite(suite, request, update) for suite in chosen])


def _choose(registry: RegistryChoice, names: Sequence[str]) -> list[ResolvedSuite]:
    if names:
        return [show_suite(name, registry=registry) for name in dict.fromkeys(names)]
    catalogue = list_suites(registry=registry)
    team = [suite for suite in catalogue.suites.values() if suite.is_team]
    if team:
        return team
    if catalogue.team_file:
        raise UsageError(f"{catalogue.team_file} has no suite to check. Add a [suites.NAME] table, or name a suite.")
    # The suites of a plugin that failed would otherwise drop out of the check unseen.
    for failure in catalogue.failures:
        if catalogue.packages.get(failure.plugin) == "benchreg":
            raise UsageError(f"The plugin {failure.plugin} cannot be checked: {failure.cause}")
        log.warning(f"Suites of the plugin {failure.plugin} may be missing from this check: {failure.cause}")
    held = [suite for suite in catalogue.suites.values() if suite.baseline or suite.gates]
    unfetched = [suite.name for suite in held if suite.needs == "fetch"]
    if unfetched:
        log.info(f"Left out, as their files have not been fetched: {', '.join(unfetched)}.")
        held = [suite for suite in held if suite.name not in unfetched]
    if not held:
        raise UsageError("No suite has a baseline or gates. Add one to a registry.toml.")
    return held


def _require_own_baselines(suites: Sequence[ResolvedSuite]) -> None:
    owners: dict[str, str] = {}
    for suite in suites:
        if not suite.baseline:
            continue
        owner = owners.setdefault(os.path.realpath(suite.baseline), suite.name)
        if owner != suite.name:
            raise UsageError(f"{owner} and {suite.name} share a baseline file. Name the one that is to update it.")


def _check_suite(suite: ResolvedSuite, request: Request, update: bool) -> SuiteCheck:
    try:
        _require_baseline_or_gates(suite)
        if update and suite.baseline:
            _check_baseline_path(suite, suite.baseline)
        finished = run_request(suite, request)
        result = _judge(suite, finished.report, update)
        return evolve(result, report=finished.report, alarms=finished.alarms())
    except UsageError as error:
        return SuiteCheck(suite=suite.name, status="misconfigured", messages=[str(error)])
    except Refusal as error:
        return SuiteCheck(suite=suite.name, status="refused", messages=failure_lines(error))
    except Unavailable as error:
        messages = [*failure_lines(error), "With no score it passes no gate, and its baseline stays as it is."]
        return SuiteCheck(suite=suite.name, status="unavailable", messages=messages)


def _require_baseline_or_gates(suite: ResolvedSuite) -> None:
    if suite.baseline:
        return
    fix = f'Give it `baseline = "baselines/{suite.name}.json"` in registry.toml, and run {_UPDATE}.'
    if not suite.is_team:
        fix = f'Add a suite with `extends = "{suite.name}"` and a baseline to your registry.toml.'
    if not suite.gates:
        raise UsageError(f"It has no baseline and no gates, so there is nothing to check. {fix}")
    for gate in suite.gates.values():
        if gate.max_drop is not None or gate.max_rise is not None:
            raise UsageError(f"max_drop and max_rise are measured from a baseline, and it has none. {fix}")


def _changes(suite: ResolvedSuite, report: BenchmarkReport, baseline: BenchmarkReport | None) -> dict[str, str]:
    """What makes the baseline not comparable, in words, by the keys of `_CHANGED`."""
    if baseline is None:
        return {}
    changes = ComparisonKey.of(baseline).changes(ComparisonKey.of(report))
    if changes:
        return changes
    attributes = regrouped(suite, report, baseline)
    if attributes:
        return {"groups": f"the same cases are in other groups of {', '.join(attributes)}"}
    return {}


def _gates_after_update(suite: ResolvedSuite, report: BenchmarkReport, before: list[GateResult]) -> list[GateResult]:
    """The results with the report as its own baseline. A gate on a figure that the report lacks stays failed."""
    figures = report.figures()
    present = {metric: gate for metric, gate in suite.gates.items() if metric in figures}
    lacking = [result for result in before if result.metric not in present]
    return hold_to_gates(present, report, report, is_comparable=True) + lacking


def _judge(suite: ResolvedSuite, report: BenchmarkReport, update: bool) -> SuiteCheck:
    baseline, problem = _read_baseline(suite.baseline)
    changes = _changes(suite, report, baseline)
    is_same = baseline is not None and baseline.is_reproduced_by(report)
    # This comes before any writing, so that a misspelt gate leaves the baseline alone.
    gates = hold_to_gates(suite.gates, report, baseline, is_comparable=not changes)

    messages = [f"{_CHANGED[key]}: {words}." for key, words in changes.items()]
    if changes:
        messages.append("The baseline used other data or options, so the scores cannot be compared.")
    objection = ""
    has_same_bytes = baseline is not None and baseline.to_json() == report.to_json()
    updated = update and suite.baseline is not None and not has_same_bytes
    if updated and suite.baseline:
        write_file(suite.baseline, (report.to_json() + "\n").encode())
        verb = "Rewrote" if baseline else "Wrote"
        messages.append(f"{verb} the baseline {_shown(suite.baseline)}.")
        gates = _gates_after_update(suite, report, gates)
    elif problem:
        objection = problem
    elif changes:
        objection = f"If the change is meant, accept it with {_UPDATE}."
    elif is_same:
        messages.append("The report is the same as its baseline.")
    elif not gates:
        objection = f"With no gates, the report must have its baseline's bytes. If the change is meant, run {_UPDATE}."

    failures = []
    for gate in gates:
        if gate.problem:
            failures.append(f"Gate failed: {gate.metric} {gate.bound} = {gate.limit}: {gate.problem}.")
    if objection:
        failures.append(objection)
    return SuiteCheck(
        suite=suite.name,
        status="failed" if failures else "passed",
        messages=messages + failures,
        changed=list(changes),
        gates=gates,
        moved=moves(baseline, report) if baseline and not is_same else [],
        updated=updated,
    )


def _read_baseline(path: Path | None) -> tuple[BenchmarkReport | None, str]:
    """The baseline, or why the one that is named cannot be used."""
    if path is None:
        return None, ""
    if not os.path.exists(path):
        return None, f"The baseline {_shown(path)} is missing. Write it with {_UPDATE}."
    try:
        return read_report(_shown(path)), ""
    except Refusal as refusal:
        cause = refusal.cause.rstrip(".")
    return None, f"The baseline does not verify: {cause}. Restore it, or delete it and write it again with {_UPDATE}."


def _check_baseline_path(suite: ResolvedSuite, path: Path) -> None:
    """A mistake in registry.toml may name a file of data, or the report of a stored run."""
    if is_run_file(path):
        raise UsageError(f"--update would replace {_shown(path)}, which is a run's own file. Name another baseline.")
    if os.path.isfile(path) and os.path.getsize(path) and not _is_report(path):
        cause = f"{_shown(path)} is not a report, so it was not overwritten"
        raise Refusal("baseline_not_a_report", cause, "delete it, or name another baseline")
    inputs = filter(None, [suite.data, suite.predictions, suite.attributes])
    check_output(_shown(path), "--update", "a report", _is_report, reads=inputs)


def _is_report(path: Path) -> bool:
    try:
        if path.stat().st_size > _LARGEST_REPORT:
            return False
        content = parse_json(path.read_bytes())
        if content != {}:
            structure(content, BenchmarkReport)
    except (OSError, ShapeError):
        return False
    return True


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
