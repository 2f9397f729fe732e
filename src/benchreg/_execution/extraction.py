"""The work of extraction, as it is handed to a plugin that does it in other processes."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from attrs import frozen

from benchreg._contract.results import Scored
from benchreg._discovery.plugins import installed
from benchreg._discovery.system import System, find_system
from benchreg._errors import Refusal, UsageError
from benchreg._execution.loop import Item, Loop, LoopConfig
from benchreg._version import __version__

#: Finishes items, gives each result to its second argument, and starts no more after so many seconds.
Processor: TypeAlias = Callable[[Sequence[Item], Callable[[Scored], None], float], None]


@frozen(eq=False, repr=False)
class Job:
    """What a fresh process needs in order to do a run's work. It can be pickled."""

    _config: LoopConfig
    _pickled_extractor: bytes
    _home: Path
    _options: dict[str, Any]
    _versions: dict[str, str]

    def start(self, warn: Callable[[str], None]) -> Processor:
        """Find and load the extractor in this process, and return what processes items. `warn` gets its warnings."""
        self.require_versions(self.installed_versions())
        task, _ = installed().tasks[self._config.task]
        loop = Loop(self._config, warn)
        system = loop.guarded(lambda: find_system(task, pickle.loads(self._pickled_extractor), self._home))
        return loop.load(system.with_options(self._options)).process

    @staticmethod
    def installed_versions() -> dict[str, str]:
        """The versions of the host, and of each plugin and task, in this process."""
        found = installed()
        plugins = {f"the plugin {name}": plugin.version for name, plugin in found.plugins.items()}
        tasks = {f"the task {name}": str(task.version) for name, (task, _) in found.tasks.items()}
        return {"benchreg": __version__, **plugins, **tasks}

    def require_versions(self, found: dict[str, str]) -> None:
        """Refuse a worker whose `installed_versions`, which are `found`, are not those that the job was made with."""
        for name, version in self._versions.items():
            if found.get(name) != version:
                cause = f"{name} is version {version} here, and {found.get(name) or 'missing'} on a worker"
                fix = "install the same versions everywhere, and restart the workers"
                raise Refusal("worker_version_mismatch", cause, fix)


@frozen(eq=False, repr=False)
class Extraction:
    """The `items` that are still to do, and how to do them.

    Every result goes to `emit`, in the calling process. `started` is called once the other processes are there.
    `workers`, `scheduler` and `timeout` are the flags of `benchreg run`.
    """

    _config: LoopConfig
    _system: System
    items: Iterator[Item]
    emit: Callable[[Scored], None]
    started: Callable[[], None]
    workers: int
    scheduler: str | None
    timeout: float | None

    @property
    def step(self) -> int:
        """How many items the extractor works on at once. A process should be sent a multiple of it."""
        batch_size: int = self._system.setting("batch_size") or 1
        if self.timeout and self._system.declared.timed_singly:
            batch_size = 1
        concurrency: int = self._system.setting("concurrency")
        return batch_size * concurrency

    @property
    def is_one_by_one(self) -> bool:
        """Whether a process gives each item's result before it starts the next, however many it is sent."""
        return self.step == 1 and (self._system.setting("batch_size") or 1) == 1

    def start(self, warn: Callable[[str], None]) -> Processor:
        """`Job.start`, for a forked copy of the calling process, to which nothing need be sent."""
        return Loop(self._config, warn).load(self._system).process

    def job(self) -> Job:
        """The work in a form that can be sent to a fresh process."""
        import cloudpickle

        config, system = self._config, self._system
        try:
            extractor = cloudpickle.dumps(system.choice)
        except Exception:
            raise UsageError("The extractor cannot be sent to a worker. Name it as MODULE:CALLABLE.") from None
        _, task_plugin = installed().tasks[config.task]
        needed = {"benchreg", f"the task {config.task}", f"the plugin {task_plugin.name}"}
        if system.plugin:
            needed.add(f"the plugin {system.plugin.name}")
        versions = {name: version for name, version in Job.installed_versions().items() if name in needed}
        return Job(config, extractor, system.home, dict(system.options), versions)
