"""The question that a report answers. Figures can be set against each other only where it is the same."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from benchreg._contract.report import BenchmarkReport
from benchreg._render.wording import format_value


@frozen
class ComparisonKey:
    """A task at a version, its options, and the digest of the cases, which only a finished run has."""

    task: str
    version: int
    options: Mapping[str, Any]
    cases: str | None = None

    @classmethod
    def of(cls, report: BenchmarkReport) -> ComparisonKey:
        """The question of a report."""
        metadata = report.metadata
        task, version = metadata.get("task", ""), metadata.get("task_version", 0)
        return cls(task, version, metadata.get("options", {}), metadata["fixture_digest"])

    def describe(self) -> list[str]:
        """The task and each option, in words."""
        options = [f"{name}={format_value(value)}" for name, value in sorted(self.options.items())]
        return [f"{self.task} version {self.version}", *options]

    def changes(self, later: ComparisonKey) -> dict[str, str]:
        """How a later one differs, in words, under the keys task, task_version, options and cases."""
        if self.task != later.task:
            return {"task": f"the task is {later.task}, not {self.task}"}
        changes = {}
        if self.version != later.version:
            changes["task_version"] = f"the task's version is {later.version}, not {self.version}"
        if names := differing([self.options, later.options]):
            values = [(name, *(format_value(key.options.get(name)) for key in (later, self))) for name in names]
            changes["options"] = "; ".join("the option {} is {}, not {}".format(*row) for row in values)
        if self.cases and later.cases and self.cases != later.cases:
            changes["cases"] = f"the cases or their gold differ (digest {short(later.cases)}, not {short(self.cases)})"
        return changes


def differing(settings: list[Mapping[str, Any]]) -> list[str]:
    """The names that do not have one value in all of these mappings."""
    names = sorted({name for setting in settings for name in setting})
    return [name for name in names if any(setting.get(name) != settings[0].get(name) for setting in settings)]


def short(digest: str) -> str:
    """The first eight digits of a digest, as in a signature."""
    return digest.rpartition(":")[2][:8]
