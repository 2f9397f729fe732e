"""What is settled before any case is read: who is tested, on what, and on which terms."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchreg._contract.declarations import Card
from benchreg._contract.options import recorded_options, resolve_options
from benchreg._contract.task import defines
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._discovery.plugins import installed
from benchreg._discovery.system import System, find_system
from benchreg._errors import UsageError
from benchreg._execution.guard import is_loopback, permitted_address
from benchreg._execution.loop import Engine, Terms
from benchreg._io.digest import digest
from benchreg._io.files import not_writable
from benchreg._runner.cases import RECORDED_NAME, absolute_path, as_path, given_options, log, open_source
from benchreg._runner.request import Request

if TYPE_CHECKING:
    from benchreg._store.read import State


class Setup:
    """A request, resolved and checked. It has a `system`, or else the path of `recorded` predictions."""

    def __init__(self, listing: ResolvedSuite, request: Request) -> None:
        self._listing = listing
        self._request = request
        self._task = task = listing.task
        self.recorded = listing.predictions if request.extractor is None else None
        if request.predictions is not None:
            self.recorded = as_path(request.predictions, "--predictions")
        data = absolute_path(request.data, "--data") if isinstance(request.data, str | os.PathLike) else request.data
        self.out = None if request.out is None else absolute_path(request.out, "--out")
        self.save_path = None
        if request.save_predictions is not None:
            self.save_path = absolute_path(request.save_predictions, "--save-predictions")

        self.system: System | None = None
        if self.recorded:
            is_default = request.predictions is None and listing.is_team
            given = given_options(listing, task.prediction_options, request.options, is_default_system=is_default)
            self.prediction_options = resolve_options(task.prediction_options, given)
            own = recorded_options(task.prediction_options, self.prediction_options)
            self.about_system = {"recorded": True, **({"extractor_options": own} if own else {})}
        else:
            system = self._find_system()
            is_default = request.extractor is None
            given = given_options(listing, system.declared.options, request.options, is_default_system=is_default)
            self.system = system.with_options(given)
            self.about_system = self.system.recorded()
        self.name = request.label or (self.system.declared.name if self.system else RECORDED_NAME)
        self.source = open_source(listing, data, given)
        self.terms = self._settle_terms()
        if self.save_path:
            self._check_save_path(self.save_path)
        for failure in installed().failures:
            if failure.clash in (listing.name, self.system and self.system.declared.name):
                log.warning(f"The plugin {failure.plugin}: {failure.cause}")

    def _find_system(self) -> System:
        listing, request = self._listing, self._request
        choice = listing.extractor if request.extractor is None else request.extractor
        if choice is None:
            raise UsageError(f"The suite {listing.name} has no default extractor. Give --extractor or --predictions.")
        home = listing.home if request.extractor is None and listing.home else Path.cwd()
        terms = Terms(task=self._task.name, options={}, lifts_guard=request.allow_network, debug=request.debug)
        return Engine(terms, log.warning).guarded(lambda: find_system(self._task, choice, home))

    def _settle_terms(self) -> Terms:
        request, system = self._request, self.system
        allowed = request.allow_network
        endpoint = system and system.setting("endpoint")
        # Where the flag is needed for one address, it opens that address alone.
        is_for_one_address = system is not None and system.declared.endpoint is not None
        if request.scheduler is not None:
            host, _ = permitted_address(request.scheduler, "the scheduler", allow_network=allowed, scheme="tcp")
            is_for_one_address |= not is_loopback(host)
        return Terms(
            task=self._task.name,
            options=self.source.options,
            endpoint=permitted_address(endpoint, "the endpoint", allow_network=allowed) if endpoint else None,
            lifts_guard=allowed and not is_for_one_address,
            keeps_predictions=request.keeps_predictions,
            debug=request.debug,
        )

    def _check_save_path(self, path: Path) -> None:
        """Check now what would otherwise fail, or do harm, only after all the work."""
        if not defines(self._task, "write_predictions"):
            self._task.write_predictions(path, [])
        if path.is_dir():
            raise UsageError("--save-predictions takes a file, and was given a folder.")
        folder = next(parent for parent in path.parents if os.path.exists(parent))
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise not_writable(path, OSError(0, f"{folder} is not a folder that you can write to"))
        for read in filter(None, (self.source.path, self.recorded)):
            if path.exists() and path.resolve().is_relative_to(read.resolve()):
                raise UsageError("--save-predictions would replace a file that this run reads. Name another.")

    @property
    def card(self) -> Card:
        """The card, as it reads for this data."""
        return self._listing.card_for(self._request.data)

    @property
    def suite_options(self) -> dict[str, Any]:
        """The suite's options, as a report records them."""
        return recorded_options(self._listing.declared_options, self.source.options)

    def folder_state(self) -> tuple[State, bool]:
        """The run's identity for its folder, and whether that is sure enough for results to be reused."""
        from benchreg._store.read import State

        task, system = self._task, self.system
        declared = [*self._listing.declared_options, *(system.declared.options if system else ())]
        values = {**self.source.options, **(system.options if system else {})}
        unrecorded = {option.name: values[option.name] for option in declared if option.affects_result}
        fingerprint = system and system.fingerprint()
        named = system and [system.declared.name, system.module, fingerprint and fingerprint[0]]
        question = [self._listing.name, task.name, task.version, self.suite_options]
        setup = digest([question, named, self.about_system.get("extractor_options"), unrecorded])
        state = State(
            suite=self._listing.name,
            model_name=self.name,
            task=task.name,
            task_version=task.version,
            options=self.suite_options,
            card=self.card,
            setup=setup,
            key=digest([setup, self.about_system, fingerprint]),
        )
        return state, fingerprint is not None
