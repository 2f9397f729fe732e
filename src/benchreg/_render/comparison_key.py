"""What must be equal for two reports to be compared: the task, its version, the options and the cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve, field, frozen

from benchreg._contract.report import WEIGHTS, BenchmarkReport
from benchreg._contract.results import Run
from benchreg._discovery.catalogue import show_suite
from benchreg._discovery.plugins import installed
from benchreg._io.digest import digest, short_digest
from benchreg._io.wording import format_value


@frozen
class ComparisonKey:
    """A task at a version, its options, and the digests of the cases and their weights, which a finished run has.

    Options that are declared with `affects_comparison=False` are left out. `compared` has the values of those that
    `is_compared`, once `apart_from_compared` has taken them out of the key.
    """

    task: str
    version: int
    options: Mapping[str, Any]
    cases: str | None = None
    weights: str | None = None
    compared: Mapping[str, Any] = field(factory=dict, eq=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        ignored = _options_outside_question(self.task) if self.options else set()
        options = {name: value for name, value in self.options.items() if name not in ignored}
        object.__setattr__(self, "options", options)

    @classmethod
    def of(cls, report: BenchmarkReport) -> ComparisonKey:
        """The key of a report."""
        metadata = report.metadata
        task, version = metadata.get("task", ""), metadata.get("task_version", 0)
        weights = metadata.get(WEIGHTS, {}).get("digest")
        return cls(task, version, metadata.get("options", {}), metadata["fixture_digest"], weights)

    @classmethod
    def of_run(cls, run: Run) -> ComparisonKey:
        """The key of a run. Unlike a report, a run knows its cases without what only a system or a table uses."""
        key = cls.of(run.report).apart_from_compared(run.report.metadata.get("extractor_options", {}))
        if not run.cases or run.cases[0].comparison_digest is None:
            return key
        return evolve(key, cases=digest(sorted(case.paired_by for case in run.cases)))

    def apart_from_compared(self, system_options: Mapping[str, Any]) -> ComparisonKey:
        """The key without the options that runs are compared on. `system_options` may hold some of those too."""
        plugins = installed()
        if self.task not in plugins.tasks:
            return self
        task = plugins.tasks[self.task][0]
        names = [option.name for option in (*task.options, *task.system_options) if option.is_compared]
        given = {**system_options, **self.options}
        options = {name: value for name, value in self.options.items() if name not in names}
        return evolve(self, options=options, compared={name: given[name] for name in names if name in given})

    def describe(self) -> list[str]:
        """The task and each option, in words."""
        options = [f"{name}={format_value(value)}" for name, value in sorted(self.options.items())]
        if self.weights:
            options.append(f"rates weighted, counts not (weights {short_digest(self.weights)})")
        return [f"{self.task} version {self.version}", *options]

    def changes(self, later: ComparisonKey) -> dict[str, str]:
        """How a later one differs, in words, under the keys task, task_version, options and cases."""
        if self.task != later.task:
            return {"task": f"the task is {later.task}, not {self.task}"}
        changes = {}
        if self.version != later.version:
            changes["task_version"] = f"the task's version is {later.version}, not {self.version}"
        options = []
        for name in differing([self.options, later.options]):
            new, old = format_value(later.options.get(name)), format_value(self.options.get(name))
            options.append(f"the option {name} is {new}, not {old}")
        if options:
            changes["options"] = "; ".join(options)
        if not (self.cases and later.cases):
            return changes
        if self.cases != later.cases:
            new, old = short_digest(later.cases), short_digest(self.cases)
            changes["cases"] = f"the cases or their gold differ (digest {new}, not {old})"
        elif self.weights != later.weights:
            new, old = short_digest(later.weights or "none"), short_digest(self.weights or "none")
            changes["cases"] = f"the cases have other sampling weights (digest {new}, not {old})"
        return changes


def _options_outside_question(task_name: str) -> set[str]:
    """The names of the options that never block a comparison, as the task and all of its suites declare them."""
    plugins = installed()
    if task_name not in plugins.tasks:
        return set()
    task = plugins.tasks[task_name][0]
    declared = list(task.options)
    for name, suite in plugins.suites.items():
        if suite.task_name == task_name:
            declared += show_suite(name, registry=False).suite.options
    blocking = {option.name for option in declared if option.affects_comparison}
    return {option.name for option in declared} - blocking


def differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names that do not have one value in all of these mappings."""
    names = []
    for name in sorted(set().union(*settings)):
        first = settings[0].get(name)
        if any(setting.get(name) != first for setting in settings):
            names.append(name)
    return names
