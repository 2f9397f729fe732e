"""The one pipeline: load and check cases, get predictions, score, sum, summarise, digest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from benchreg._contract.counting import Ledger
from benchreg._contract.report import SCHEMA_VERSION, BenchmarkReport
from benchreg._contract.results import ResultSet, Run, summarised
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._errors import PluginMistake, Refusal, UsageError
from benchreg._execution.loop import Engine, Item, Scored, chunks, plugin_failure
from benchreg._io.digest import PREFIX, digest_of_digests, report_digest
from benchreg._io.files import write_file
from benchreg._runner.cases import log, read_cases, reading
from benchreg._runner.config import Setup
from benchreg._runner.request import Request

if TYPE_CHECKING:
    from benchreg._store.journal import Journal
    from benchreg._store.write import OutFolder

_BATCH = 256


class Pipeline:
    """One run. Making it settles who is tested and how; `run` reads the data and does the work."""

    def __init__(self, listing: ResolvedSuite, request: Request) -> None:
        self._listing = listing
        self._request = request
        self._task = listing.task
        self._setup = Setup(listing, request)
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
        if self._setup.out is None:
            self._score(items)
            return self._finish()

        from benchreg._store.write import out_folder

        state, resumes = self._setup.folder_state()
        with out_folder(
            self._setup.out, state, resumes=resumes, with_predictions=self._request.keeps_predictions
        ) as folder:
            self._journal = folder.journal
            finished = self._already_finished(folder, items, held)
            if finished is None:
                folder.begin()
                self._score(items)
                if self._journal and self._journal.resumed:
                    log.info(f"Resumed: {self._journal.resumed:,} of {len(self._results):,} came from the journal.")
                finished = self._finish()
            folder.finish(finished, self._setup.source.counts)
        return finished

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
        task, source, request = self._task, self._setup.source, self._request
        cases = read_cases(self._listing, source, request.max_cases, debug=request.debug)
        try:
            with reading(task, debug=request.debug):
                if self._setup.recorded:
                    cases = self._paired(self._setup.recorded, cases)
                for place, case in enumerate(cases):
                    if request.keeps_predictions:
                        self._cases.append(case)
                    yield place, case, task.case_digest(case)
        except Refusal as refusal:
            if source.has_faults and (source.path or self._setup.recorded):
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
            self._task.read_predictions(path, remaining, self._setup.source, self._setup.prediction_options)
        ):
            case, self._predictions[place] = pair
            yield case
        if any(True for _ in remaining) or count != place + 1:
            raise PluginMistake("read_predictions must yield one pair for each case")

    def _score(self, items: Iterator[Item]) -> None:
        request, setup = self._request, self._setup
        if setup.system is None:
            engine = Engine(setup.terms, log.warning)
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
            from benchreg._workers.dispatch import dispatch

            dispatch(items, setup.terms, setup.system, request, self._record, self._tell_progress)
            return
        self._tell_progress()
        engine = Engine(setup.terms, log.warning).load(setup.system)
        for batch in chunks(items, _BATCH * (setup.system.setting("batch_size") or 1)):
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
        if self._setup.terms.keeps_predictions:
            self._predictions[scored.place] = scored.prediction
        if self._request.progress:
            self._tell_progress()

    def _tell_progress(self) -> None:
        if self._request.progress:
            self._request.progress(len(self._results), self._total)

    def _finish(self) -> Run:
        task, request, setup = self._task, self._request, self._setup
        pairs = [(case, self._predictions[place]) for place, case in enumerate(self._cases)]
        try:
            total, counts = self._results.totals()
            metrics = summarised(task, total, setup.suite_options)
            details = task.explain(pairs, setup.source.options) if request.details else None
            saved = task.write_predictions(setup.save_path, pairs) if setup.save_path else b""
        except (Refusal, UsageError):
            raise
        except Exception as error:
            raise plugin_failure(task, "scoring_failed", error, log.warning if request.debug else None) from None
        if setup.save_path:
            write_file(setup.save_path, saved, private=True)

        counts.update(setup.source.counts)
        fixture_digest, prediction_digest = self._results.digests()
        metadata = {
            "schema_version": SCHEMA_VERSION,
            "task": task.name,
            "task_version": task.version,
            "options": setup.suite_options,
            "fixture_digest": fixture_digest,
            "prediction_digest": prediction_digest,
            **setup.about_system,
            **({"counts": dict(counts)} if counts else {}),
        }
        draft = BenchmarkReport(
            suite=self._listing.name,
            model_name=setup.name,
            fixture_count=len(self._results),
            metrics=metrics,
            metadata=metadata,
        ).to_dict()
        draft["metadata"]["report_digest"] = report_digest(draft)
        return Run(
            report=BenchmarkReport(**draft),
            task=task,
            card=setup.card,
            cases=self._results,
            total=total,
            usage=dict(self._usage),
            details=details,
        )

    def _already_finished(self, folder: OutFolder, items: Iterator[Item], held: list[Item] | None) -> Run | None:
        """The folder's own run, where it answers this request. A run on other data is refused before any work."""
        if held and folder.journal and folder.journal.is_of_other_data(held):
            raise folder.different_run("an unfinished run on other data")
        earlier = folder.earlier
        if earlier is None:
            return None
        lacks_details = self._request.details and earlier.details is None
        is_enough = folder.journal is not None and not lacks_details and self._setup.save_path is None
        if is_enough or held:
            hashes = (bytes.fromhex(item[2].removeprefix(PREFIX)) for item in held or items)
            if digest_of_digests(hashes) != earlier.report.metadata["fixture_digest"]:
                raise folder.different_run("a finished run on other data")
        if not is_enough:
            return None
        log.info("The folder already holds this run, finished, so the extractor was not run again.")
        return earlier if self._request.details else evolve(earlier, details=None)
