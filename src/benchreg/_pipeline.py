"""The one pipeline: load and check cases, get predictions, score, sum, summarise, digest."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from benchreg._catalogue import Listing
from benchreg._counting import Ledger
from benchreg._declarations import Card
from benchreg._digest import PREFIX, digest, digest_of_digests, report_digest
from benchreg._engine import Engine, Item, Scored, Terms, chunks, plugin_failure
from benchreg._errors import PluginMistake, Refusal, UsageError
from benchreg._files import not_writable, write_file
from benchreg._guard import is_loopback, permitted_address
from benchreg._options import recorded_options, settle_options
from benchreg._plan import RECORDED_NAME, anchored, as_path, given_options, log, open_source, read_cases, reading
from benchreg._plugins import installed
from benchreg._report import SCHEMA_VERSION, BenchmarkReport
from benchreg._request import Request
from benchreg._results import ResultSet, Run, summarised
from benchreg._system import System, find_system
from benchreg._task import Task

if TYPE_CHECKING:
    from benchreg._folder import State
    from benchreg._journal import Journal
    from benchreg._out import OutFolder

_BATCH = 256


class Pipeline:
    """One run. Making it settles who is tested and how; `run` reads the data and does the work."""

    def __init__(self, listing: Listing, request: Request) -> None:
        self._listing = listing
        self._request = request
        self._task = task = listing.task
        self._recorded = listing.predictions if request.extractor is None else None
        if request.predictions is not None:
            self._recorded = as_path(request.predictions, "--predictions")
        data = anchored(request.data, "--data") if isinstance(request.data, str | os.PathLike) else request.data
        self._out = None if request.out is None else anchored(request.out, "--out")
        self._save_path = None
        if request.save_predictions is not None:
            self._save_path = anchored(request.save_predictions, "--save-predictions")

        self._system: System | None = None
        if self._recorded:
            is_default = request.predictions is None and listing.is_team
            given = given_options(listing, task.prediction_options, request.options, is_default_system=is_default)
            self._prediction_options = settle_options(task.prediction_options, given)
            own = recorded_options(task.prediction_options, self._prediction_options)
            self._about_system = {"recorded": True, **({"extractor_options": own} if own else {})}
        else:
            system = self._find_system()
            is_default = request.extractor is None
            given = given_options(listing, system.declared.options, request.options, is_default_system=is_default)
            self._system = system.with_options(given)
            self._about_system = self._system.recorded()
        self._name = request.label or (self._system.declared.name if self._system else RECORDED_NAME)
        self._source = open_source(listing, data, given)
        self._terms = self._settle_terms()
        if self._save_path:
            self._check_save_path(self._save_path)
        for failure in installed().failures:
            if failure.clash in (listing.name, self._system and self._system.declared.name):
                log.warning(f"The plugin {failure.plugin}: {failure.cause}")

        self._results = ResultSet()
        self._usage: Counter[str] = Counter()
        self._cases: list[Any] = []
        self._predictions: dict[int, Any] = {}
        self._total: int | None = None
        self._journal: Journal | None = None

    def run(self) -> Run:
        """Do the work."""
        if self._request.keeps_predictions:
            log.warning("Details and saved predictions hold source text or offsets. Keep them as you keep the data.")
        items, held = self._open_items()
        if self._out is None:
            self._score(items)
            return self._finish()

        from benchreg._out import out_folder

        state, resumes = self._folder_state()
        with out_folder(self._out, state, resumes=resumes, with_predictions=self._request.keeps_predictions) as folder:
            self._journal = folder.journal
            finished = self._already_finished(folder, items, held)
            if finished is None:
                folder.begin()
                self._score(items)
                if self._journal and self._journal.resumed:
                    log.info(f"Resumed: {self._journal.resumed:,} of {len(self._results):,} came from the journal.")
                finished = self._finish()
            folder.finish(finished, self._source.counts)
        return finished

    def _find_system(self) -> System:
        listing, request = self._listing, self._request
        choice = listing.extractor if request.extractor is None else request.extractor
        if choice is None:
            raise UsageError(f"The suite {listing.name} has no default extractor. Give --extractor or --predictions.")
        home = listing.home if request.extractor is None and listing.home else Path.cwd()
        terms = Terms(task=self._task.name, options={}, lifts_guard=request.allow_network, debug=request.debug)
        return Engine(terms, log.warning).guarded(lambda: find_system(self._task, choice, home))

    def _settle_terms(self) -> Terms:
        request, system = self._request, self._system
        allowed = request.allow_network
        endpoint = system and system.setting("endpoint")
        # Where the flag is needed for one address, it opens that address alone.
        is_for_one_address = system is not None and system.declared.endpoint is not None
        if request.scheduler is not None:
            host, _ = permitted_address(request.scheduler, "the scheduler", allow_network=allowed, scheme="tcp")
            is_for_one_address |= not is_loopback(host)
        return Terms(
            task=self._task.name,
            options=self._source.options,
            endpoint=permitted_address(endpoint, "the endpoint", allow_network=allowed) if endpoint else None,
            lifts_guard=allowed and not is_for_one_address,
            keeps_predictions=request.keeps_predictions,
            debug=request.debug,
        )

    def _check_save_path(self, path: Path) -> None:
        """Check now what would otherwise fail, or do harm, only after all the work."""
        if type(self._task).write_predictions is Task.write_predictions:
            self._task.write_predictions(path, [])
        if path.is_dir():
            raise UsageError("--save-predictions takes a file, and was given a folder.")
        folder = next(parent for parent in path.parents if os.path.exists(parent))
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise not_writable(path, OSError(0, f"{folder} is not a folder that you can write to"))
        for read in filter(None, (self._source.path, self._recorded)):
            if path.exists() and path.resolve().is_relative_to(read.resolve()):
                raise UsageError("--save-predictions would replace a file that this run reads. Name another.")

    def _open_items(self) -> tuple[Iterator[Item], list[Item] | None]:
        """The cases, and a list of them too if they fit the task's own limit. Beyond that they stream.

        Holding them means that bad data is refused before any extractor is loaded.
        """
        if self._request.progress:
            self._request.progress(0, None)
        items = self._read_items()
        held = list(islice(items, self._task.max_cases + 1))
        if len(held) > self._task.max_cases:
            return chain(held, items), None
        self._total = len(held)
        return iter(held), held

    def _read_items(self) -> Iterator[Item]:
        task, source, request = self._task, self._source, self._request
        cases = read_cases(self._listing, source, request.max_cases, debug=request.debug)
        try:
            with reading(task, debug=request.debug):
                if self._recorded:
                    cases = self._paired(self._recorded, cases)
                for place, case in enumerate(cases):
                    if request.keeps_predictions:
                        self._cases.append(case)
                    yield place, case, task.case_digest(case)
        except Refusal as refusal:
            if source.has_faults and (source.path or self._recorded):
                refusal.mend = f"{refusal.mend}\n`benchreg validate` lists every fault with its file and line".strip()
            raise
        for cause, count in source.warning_counts.items():
            log.warning(cause if count == 1 else f"{cause} ({count:,} times; `benchreg validate` shows where)")

    def _paired(self, path: Path, cases: Iterator[Any]) -> Iterator[Any]:
        count = 0

        def counted() -> Iterator[Any]:
            nonlocal count
            for case in cases:
                count += 1
                yield case

        remaining = counted()
        place = -1
        for place, pair in enumerate(
            self._task.read_predictions(path, remaining, self._source, self._prediction_options)
        ):
            case, self._predictions[place] = pair
            yield case
        if any(True for _ in remaining) or count != place + 1:
            raise PluginMistake("read_predictions must yield one pair for each case")

    def _score(self, items: Iterator[Item]) -> None:
        request = self._request
        if self._system is None:
            engine = Engine(self._terms, log.warning)
            for item in items:
                self._collect(engine.scored(item, self._predictions.pop(item[0]), Ledger()))
            return

        if self._journal:
            items = self._not_yet_done(items, self._journal)
        first = next(items, None)
        if first is None:
            return
        items = chain([first], items)
        if request.workers > 1 or request.scheduler is not None or request.timeout is not None:
            from benchreg._parallel.dispatch import dispatch

            dispatch(items, self._terms, self._system, request, self._record, self._tell_progress)
            return
        self._tell_progress()
        engine = Engine(self._terms, log.warning).load(self._system)
        for batch in chunks(items, _BATCH * (self._system.setting("batch_size") or 1)):
            engine.process(batch, self._record)

    def _not_yet_done(self, items: Iterable[Item], journal: Journal) -> Iterator[Item]:
        for item in items:
            earlier = journal.take(item)
            if earlier is None:
                yield item
            else:
                self._collect(earlier)

    def _record(self, scored: Scored) -> None:
        self._collect(scored)
        if self._journal:
            self._journal.append(scored)

    def _collect(self, scored: Scored) -> None:
        try:
            self._results.add(scored.case_digest, scored.prediction_digest, scored.tally, scored.outcomes)
        except PluginMistake as mistake:
            raise plugin_failure(self._task, "scoring_failed", mistake, None) from None
        if scored.usage:
            self._usage.update(scored.usage)
        if self._terms.keeps_predictions:
            self._predictions[scored.place] = scored.prediction
        if self._request.progress:
            self._tell_progress()

    def _tell_progress(self) -> None:
        if self._request.progress:
            self._request.progress(len(self._results), self._total)

    def _finish(self) -> Run:
        task, request = self._task, self._request
        pairs = [(case, self._predictions[place]) for place, case in enumerate(self._cases)]
        try:
            total, counts = self._results.totals()
            metrics = summarised(task, total, self._suite_options())
            details = task.explain(pairs, self._source.options) if request.details else None
            saved = task.write_predictions(self._save_path, pairs) if self._save_path else b""
        except (Refusal, UsageError):
            raise
        except Exception as error:
            raise plugin_failure(task, "scoring_failed", error, log.warning if request.debug else None) from None
        if self._save_path:
            write_file(self._save_path, saved, private=True)

        counts.update(self._source.counts)
        fixture_digest, prediction_digest = self._results.digests()
        metadata = {
            "schema_version": SCHEMA_VERSION,
            "task": task.name,
            "task_version": task.version,
            "options": self._suite_options(),
            "fixture_digest": fixture_digest,
            "prediction_digest": prediction_digest,
            **self._about_system,
            **({"counts": dict(counts)} if counts else {}),
        }
        draft = BenchmarkReport(
            suite=self._listing.name,
            model_name=self._name,
            fixture_count=len(self._results),
            metrics=metrics,
            metadata=metadata,
        ).to_dict()
        draft["metadata"]["report_digest"] = report_digest(draft)
        return Run(
            report=BenchmarkReport(**draft),
            task=task,
            card=self._card(),
            cases=self._results,
            total=total,
            usage=dict(self._usage),
            details=details,
        )

    def _card(self) -> Card:
        return self._listing.card if self._request.data is None else self._listing.card_with_data

    def _suite_options(self) -> dict[str, Any]:
        return recorded_options(self._listing.declared_options, self._source.options)

    def _folder_state(self) -> tuple[State, bool]:
        """The run's identity for its folder, and whether that is sure enough for results to be reused."""
        from benchreg._folder import State

        task, system = self._task, self._system
        declared = [*self._listing.declared_options, *(system.declared.options if system else ())]
        values = {**self._source.options, **(system.options if system else {})}
        unrecorded = {option.name: values[option.name] for option in declared if option.affects_result}
        fingerprint = system and system.fingerprint()
        named = system and [system.declared.name, system.module, fingerprint and fingerprint[0]]
        question = [self._listing.name, task.name, task.version, self._suite_options()]
        setup = digest([question, named, self._about_system.get("extractor_options"), unrecorded])
        state = State(
            suite=self._listing.name,
            model_name=self._name,
            task=task.name,
            task_version=task.version,
            options=self._suite_options(),
            card=self._card(),
            setup=setup,
            key=digest([setup, self._about_system, fingerprint]),
        )
        return state, fingerprint is not None

    def _already_finished(self, folder: OutFolder, items: Iterator[Item], held: list[Item] | None) -> Run | None:
        """The folder's own run, where it answers this request. A run on other data is refused before any work."""
        if held and folder.journal and folder.journal.is_of_other_data(held):
            raise folder.different_run("an unfinished run on other data")
        earlier = folder.earlier
        if earlier is None:
            return None
        lacks_details = self._request.details and earlier.details is None
        is_enough = folder.journal is not None and not lacks_details and self._save_path is None
        if is_enough or held:
            hashes = (bytes.fromhex(item[2].removeprefix(PREFIX)) for item in held or items)
            if digest_of_digests(hashes) != earlier.report.metadata["fixture_digest"]:
                raise folder.different_run("a finished run on other data")
        if not is_enough:
            return None
        log.info("The folder already holds this run, finished, so the extractor was not run again.")
        return earlier if self._request.details else evolve(earlier, details=None)
