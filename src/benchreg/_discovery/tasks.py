"""The installed tasks. Each is imported and checked when it is first used."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name

from benchreg._contract.declarations import Suite
from benchreg._contract.task import Task, defines
from benchreg._discovery.loading import Plugin, PluginFailure, recording_failure
from benchreg._errors import Refusal, UsageError


class Tasks(Mapping[str, tuple[Task, Plugin]]):
    """Each task with its plugin, by name. One that is declared as "module:Class" is imported when it is looked up."""

    def __init__(self) -> None:
        self.declared: dict[str, tuple[Task | str, Plugin]] = {}

    def __getitem__(self, name: str) -> tuple[Task, Plugin]:
        task, plugin = self.declared[name]
        if isinstance(task, str):
            task = _import_task(task, name, plugin)
            self.declared[name] = task, plugin
        return task, plugin

    def __contains__(self, name: object) -> bool:
        return name in self.declared

    def __iter__(self) -> Iterator[str]:
        return iter(self.declared)

    def __len__(self) -> int:
        return len(self.declared)


def is_same_task(one: Task | str, other: Task | str) -> bool:
    """Whether two suites declare one task, each as an object or as "module:Class"."""
    if isinstance(one, str) or isinstance(other, str):
        return one == other
    return type(one) is type(other) and vars(one) == vars(other)


def check_scoring(task: Task, plugin: Plugin) -> None:
    """Refuse a task that neither it nor its plugin can score."""
    if not (plugin.hook.score.get_hookimpls() or getattr(task.parts, "scoring", None) or defines(task, "score")):
        raise UsageError(f"its task {task.name} has no score method, and it has no score marked as a hook")


def _import_task(reference: str, name: str, plugin: Plugin) -> Task:
    failures: list[PluginFailure] = []
    with recording_failure(failures, plugin.name):
        task: Task = resolve_name(reference)()
        # A suite checks the declarations of its task.
        Suite(name, task)
        if task.name != name:
            raise UsageError(f"its task {reference} is named {task.name}, so its suite needs that as `task_name`")
        check_scoring(task, plugin)
        return task
    raise Refusal("registry_invalid", f"the plugin {plugin.name}: {failures[0].cause}", "fix or reinstall the plugin")
