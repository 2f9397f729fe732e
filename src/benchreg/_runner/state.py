"""What a run has gathered so far, which its steps hand on to each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchreg._contract.result_set import ResultSet
from benchreg._contract.results import Scored
from benchreg._contract.timing import Stopwatch
from benchreg._errors import PluginMistake, log, plugin_failure
from benchreg._io.audit import noting_opened_files
from benchreg._runner.case_groups import CaseGroups
from benchreg._runner.config import RunConfig
from benchreg._runner.sources import RunSources

if TYPE_CHECKING:
    from benchreg._execution.loop import Item, Loop
    from benchreg._store.journal import Journal


class RunState:
    """A run in progress. `cases` and `predictions`, by place, are kept only for as long as they are needed.

    `opened` are the files that the run has opened, where it needs to know. `sources` are the files behind its
    extractor, if it has one. `total` is the number of cases, unless they stream. `resumed` counts the results
    that came from the journal.
    """

    def __init__(self, config: RunConfig) -> None:
        self.config = config
        self.case_groups = CaseGroups(config)
        self.opened: set[str] = set()
        self.sources: RunSources | None = None
        self.journal: Journal | None = None
        self.total: int | None = None
        self.cases: list[Any] = []
        self.predictions: dict[int, Any] = {}
        self.results = ResultSet()
        self.usage: Counter[str] = Counter()
        self.stopwatch = Stopwatch()
        self.resumed = 0
        self._keeps_predictions = config.loop.keeps_predictions
        self._progress = config.request.progress

    def record(self, scored: Scored) -> None:
        """Take in a result that an extractor has just given, and write it to the journal."""
        if scored.sources is not None and self.sources:
            scored = scored._replace(sources=self.sources.add_result(scored.sources))
        self.collect(scored)
        if self.journal:
            self.journal.append(scored)

    def collect(self, scored: Scored) -> None:
        """Add one case's result to the run's."""
        try:
            self.results.add(scored.case_digest, scored.prediction_digest, scored.tally, scored.outcomes, scored.place)
        except PluginMistake as mistake:
            raise self._unsound(mistake) from None
        if scored.usage:
            self.usage.update(scored.usage)
        if scored.seconds is not None:
            self.stopwatch.add(scored.seconds, scored.usage)
        if self._keeps_predictions:
            self.predictions[scored.place] = scored.prediction
        if self._progress:
            self.tell_progress()

    def collect_recorded(self, items: Sequence[Item], loop: Loop) -> None:
        """Add the results of some cases whose predictions were recorded, as the `loop` scores them."""
        take_prediction = self.predictions.get if self._keeps_predictions else self.predictions.pop
        places, _, case_digests = zip(*items, strict=True)
        tallies, prediction_digests = loop.score(items, map(take_prediction, places))
        try:
            self.results.extend(case_digests, prediction_digests, tallies, places)
        except PluginMistake as mistake:
            raise self._unsound(mistake) from None
        self.tell_progress()

    def _unsound(self, mistake: PluginMistake) -> BaseException:
        return plugin_failure(self.config.suite.task.code("scoring_failed"), "scoring", mistake, False)

    def tell_progress(self) -> None:
        """Tell the caller how many cases are done."""
        if self._progress:
            self._progress(len(self.results), self.total)

    def extractor_files(self) -> list[Path]:
        """The files that the extractor is known to have loaded or read."""
        return self.sources.files_read() if self.sources else []


@contextmanager
def start_run(config: RunConfig) -> Iterator[RunState]:
    """The state of a new run, which watches the files that the run reads for as long as it lasts."""
    state = RunState(config)
    with ExitStack() as stack:
        # What readers leave there refers back to the source, and would otherwise wait for the garbage collector.
        stack.callback(config.source.shared.clear)
        stack.enter_context(config.choosing_rows())
        if config.save_path or config.source.is_pinned:
            stack.enter_context(noting_opened_files(state.opened))
        if config.loop.keeps_predictions:
            log.warning("Details and saved predictions hold source text or offsets. Keep them as you keep the data.")
        if config.system:
            state.sources = RunSources(config, config.system)
            stack.callback(state.sources.remember)
        state.tell_progress()
        yield state
