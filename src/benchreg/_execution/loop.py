"""The inner loop, the same in every mode: drive the extractor, check its output, score it, digest it."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from attrs import Factory, frozen

from benchreg._contract.curve import CURVE, with_ranks
from benchreg._contract.options import Options
from benchreg._contract.results import Scored
from benchreg._contract.tally import CaseCounters, Tally, current_counters
from benchreg._contract.task import Task, defines, direct_method, given_to
from benchreg._contract.timing import SAVED_RESPONSES
from benchreg._discovery.code import CODE_LISTENERS, loaded_module_count
from benchreg._discovery.data_files import data_files
from benchreg._discovery.loading import Plugin
from benchreg._discovery.plugins import installed
from benchreg._discovery.system import System
from benchreg._errors import ContractBreach, PluginMistake, UsageError, log, plugin_failure, traceback_text
from benchreg._execution.descriptors import descriptors
from benchreg._execution.guard import Address, Guard
from benchreg._execution.masking import LOADING, extractor_failure
from benchreg._execution.printers import printers
from benchreg._io.audit import listening

T = TypeVar("T")
#: A case with its place in the order of loading, from 0, and its digest.
Item: TypeAlias = tuple[int, Any, str]
#: A prediction, and what was counted while it was made.
Checked: TypeAlias = tuple[Any, CaseCounters]


@frozen(kw_only=True, eq=False, repr=False)
class LoopConfig:
    """The part of a run's configuration that every process which works on it shares."""

    task: str
    options: Options = Factory(dict)
    endpoint: Address | None = None
    lifts_guard: bool = False
    keeps_predictions: bool = False
    debug: bool = False


class Loop:
    """Turns cases into `Scored` results. `warn` receives warnings."""

    def __init__(self, config: LoopConfig, warn: Callable[[str], None] = log.warning) -> None:
        self._task, plugin = installed().tasks[config.task]
        self._score = _scorer(self._task, plugin)
        self._config = config
        self._ranks = config.options.get(CURVE)
        self._warn = warn
        self._guard = Guard(config.endpoint, lifted=config.lifts_guard)
        self._warned: set[str] = set()
        self._blocked_before = self._loaded_module_count = 0
        self._is_interrupted = False

    def guarded(self, action: Callable[[], T]) -> T:
        """Run code that belongs to the extractor, such as its import, offline and with its failures masked."""
        try:
            with self._contained(has_text=False):
                return action()
        except UsageError as error:
            failure: BaseException = UsageError(str(error))
        except BaseException as error:
            failure = self._masked(error, LOADING)
        raise failure

    def load(self, system: System) -> Loop:
        """Load the extractor, which `process` needs, and return this loop."""
        self._system = system
        self._extractor = self.guarded(system.load)
        self._extract_one = direct_method(self._task, "extract")
        self._batch_size: int | None = system.setting("batch_size")
        if self._batch_size and not defines(self._task, "given"):
            raise UsageError(f"The task {self._task.name} takes no batches. Declare the extractor without batch_size.")
        self._concurrency: int = system.setting("concurrency")
        return self

    def process(self, items: Sequence[Item], emit: Callable[[Scored], None], seconds: float = math.inf) -> None:
        """Finish the items, or stop starting them after `seconds`. Each result is emitted as soon as it exists."""
        deadline = time.monotonic() + seconds
        steps = chunks(items, self._batch_size) if self._batch_size else ([item] for item in items)
        with self._contained(has_text=True):
            if self._concurrency > 1:
                self._process_on_threads(steps, emit, deadline)
            else:
                for step in steps:
                    self._finish(step, self._extract(step), emit)
                    if time.monotonic() > deadline:
                        break
        self._blocked_before = self._guard.blocked
        if self._guard.blocked:
            self._warn_once("tried to use the network, was blocked, and carried on. See --allow-network.")

    def score(self, items: Iterable[Item], predictions: Iterable[Any]) -> tuple[list[Tally], list[str]]:
        """The tally and the digest of each item's checked prediction."""
        task, options = self._task, self._config.options
        score, prediction_digest = self._score, task.prediction_digest
        tallies = []
        digests = []
        try:
            for (_, case, case_digest), prediction in zip(items, predictions, strict=True):
                tally = score(case, prediction, options)
                if not isinstance(tally, Tally):
                    raise PluginMistake("score must return a benchreg.Tally")
                if self._ranks:
                    tally = with_ranks(task, tally, case, prediction, options)
                tallies.append(tally)
                digests.append(prediction_digest(case_digest, prediction))
            return tallies, digests
        except (Exception, SystemExit) as error:
            failure = plugin_failure(task.code("scoring_failed"), "scoring", error, self._config.debug and self._warn)
        raise failure

    @contextmanager
    def _contained(self, *, has_text: bool) -> Iterator[None]:
        """Offline, with Python's own printers masked, and with a Ctrl-C noticed even if the extractor swallows it."""
        handler = signal.getsignal(signal.SIGINT)

        def notice(number: int, frame: Any) -> None:
            try:
                handler(number, frame)  # type: ignore[operator, misc]
            except KeyboardInterrupt:
                self._is_interrupted = True
                raise

        def tell(action: str) -> None:
            self._warn_once(f"{action}. --debug shows the message, which may hold source text.")

        if self._config.debug:
            printers.unmask()
        listener = tell if has_text and not self._config.debug else None
        with self._guard, printers.masked(listener), ExitStack() as stack:
            stack.enter_context(listening(CODE_LISTENERS | data_files.listeners))
            # A program that is started while the extractor loads may be sent text later.
            if not self._config.debug:
                stack.enter_context(descriptors.hidden())
            if callable(handler) and threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGINT, notice)
                stack.callback(signal.signal, signal.SIGINT, handler)
            yield
        if self._is_interrupted:
            raise KeyboardInterrupt

    def _warn_once(self, action: str) -> None:
        if action not in self._warned:
            self._warned.add(action)
            self._warn(f"The extractor {action}")

    def _finish(self, step: list[Item], checked: list[Checked], emit: Callable[[Scored], None]) -> None:
        if self._is_interrupted:
            raise KeyboardInterrupt
        for item, (prediction, counters) in zip(step, checked, strict=True):
            place, _, case_digest = item
            [tally], [digest] = self.score([item], [prediction])
            kept = prediction if self._config.keeps_predictions else None
            sources = None
            if self._loaded_module_count != loaded_module_count():
                sources = self._system.sources() | self._system.data_sources()
                self._loaded_module_count = loaded_module_count()
            elif data_files.has_news():
                sources = self._system.data_sources()
            outcomes, usage = counters.outcomes, counters.usage
            emit(Scored(place, case_digest, digest, tally, outcomes, usage, kept, sources, counters.seconds))

    def _extract(self, step: list[Item]) -> list[Checked]:
        counters = CaseCounters(bool(self._batch_size))
        token = current_counters.set(counters)
        started = time.perf_counter()
        try:
            if self._batch_size:
                checked = self._extract_batch([case for _, case, _ in step], counters)
            else:
                checked = [(self._extract_one(self._extractor, step[0][1], self._config.options), counters)]
        except BaseException as error:
            first_case = f"{self._task.case_noun} {step[0][0] + 1}"
            where = f"in the batch from {first_case}" if self._batch_size else f"at {first_case}"
            failure = self._masked(error, where)
        else:
            if SAVED_RESPONSES not in counters.usage:
                seconds = (time.perf_counter() - started) / len(step)
                for _, own in checked:
                    own.seconds = seconds
            return checked
        finally:
            current_counters.reset(token)
        raise failure

    def _extract_batch(self, cases: list[Any], of_batch: CaseCounters) -> list[Checked]:
        inputs = [given_to(self._task, case) for case in cases]
        outputs = list(islice(self._extractor(inputs), len(cases) + 1))
        if len(outputs) != len(cases):
            raise ContractBreach("it did not return one output for each input of a batch", "return as many")
        checked: list[Checked] = []
        for case, output in zip(cases, outputs, strict=True):
            # The batch's costs are booked with its first case.
            counters = CaseCounters() if checked else CaseCounters(usage=of_batch.usage)
            current_counters.set(counters)
            checked.append((self._task.check(case, output, self._config.options), counters))
        return checked

    def _process_on_threads(self, steps: Iterator[list[Item]], emit: Callable[[Scored], None], deadline: float) -> None:
        """After a failure, calls in flight are awaited and kept. They are daemons, so Ctrl-C waits for none."""
        from queue import SimpleQueue

        finished: SimpleQueue[tuple[threading.Thread, list[Item], list[Checked] | BaseException]] = SimpleQueue()

        def work(step: list[Item]) -> None:
            try:
                finished.put((threading.current_thread(), step, self._extract(step)))
            except BaseException as error:
                finished.put((threading.current_thread(), step, error))

        failure, running = None, 0
        while True:
            free = self._concurrency - running
            if failure or time.monotonic() > deadline:
                free = 0
            for step in islice(steps, free):
                threading.Thread(target=work, args=[step], daemon=True).start()
                running += 1
            if not running:
                break
            thread, step, result = finished.get()
            thread.join()
            running -= 1
            if isinstance(result, BaseException):
                failure = failure or result
            else:
                self._finish(step, result, emit)
        if failure:
            raise failure

    def _masked(self, error: BaseException, where: str) -> BaseException:
        if self._is_interrupted or isinstance(error, KeyboardInterrupt):
            return KeyboardInterrupt()
        if isinstance(error, PluginMistake):
            return plugin_failure(self._task.code("cases_failed"), where, error, self._config.debug and self._warn)
        if self._config.debug:
            self._warn(traceback_text())
        code = self._task.code("extractor_contract_failed")
        return extractor_failure(error, code, where, was_blocked=self._guard.blocked > self._blocked_before)


def _scorer(task: Task, plugin: Plugin) -> Callable[[Any, Any, Options], Any]:
    """The plugin's `score` hook, or else the task's own method."""
    implementations = plugin.hook.score.get_hookimpls()
    if not implementations:
        return task.score
    if len(implementations) == 1 and implementations[0].argnames == ("task", "case", "prediction", "options"):
        # pluggy would have nothing to choose or to wrap, and its call takes as long as scoring a sentence.
        return partial(implementations[0].function, task.name)

    def through_pluggy(case: Any, prediction: Any, options: Options) -> Any:
        return plugin.hook.score(task=task.name, case=case, prediction=prediction, options=options)

    return through_pluggy


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """The items in lists of `size`, of which the last may be shorter."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
