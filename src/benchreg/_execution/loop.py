"""The inner loop, the same in every mode: drive the extractor, check its output, score it, digest it."""

from __future__ import annotations

import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import islice
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeAlias, TypeVar

from attrs import frozen

from benchreg._contract.counting import Ledger, current_ledger
from benchreg._contract.options import Options
from benchreg._contract.tally import Tally
from benchreg._contract.task import Task
from benchreg._discovery.plugins import installed
from benchreg._discovery.system import System
from benchreg._errors import ContractBreach, PluginMistake, Refusal, Unavailable, UsageError, builtin_kind
from benchreg._execution.guard import Address, Guard
from benchreg._execution.masking import mask_warnings

T = TypeVar("T")

#: A case with its place in the order of loading, from 0, and its digest.
Item: TypeAlias = tuple[int, Any, str]
#: A prediction, and what was counted while it was made.
Checked: TypeAlias = tuple[Any, Ledger]

DEBUG_HINT = "--debug shows the traceback, which may hold source text"
_LOADING = "while it was being loaded"


class Scored(NamedTuple):
    """A finished case. `prediction` is None unless the run keeps predictions."""

    place: int
    case_digest: str
    prediction_digest: str
    tally: Tally
    outcomes: Mapping[str, int]
    usage: Mapping[str, int]
    prediction: Any


@frozen(kw_only=True)
class Terms:
    """The conditions of a run, which every process that works on it shares."""

    task: str
    options: Options
    endpoint: Address | None = None
    lifts_guard: bool = False
    keeps_predictions: bool = False
    debug: bool = False


class Engine:
    """Turns cases into `Scored` results. `note` receives warnings."""

    def __init__(self, terms: Terms, note: Callable[[str], None]) -> None:
        self._task: Task
        self._task, plugin = installed().tasks[terms.task]
        self._score = (
            plugin.bind("score", "task", "case", "prediction", "options")
            if "score" in plugin.hooks
            else lambda _, *arguments: self._task.score(*arguments)
        )
        self._terms = terms
        self._note = note
        self._guard = Guard(terms.endpoint, lifted=terms.lifts_guard)
        self._has_told_of_guard = False
        self._hushed: set[str] = set()

    def guarded(self, action: Callable[[], T]) -> T:
        """Run code that belongs to the extractor, such as its import, offline and with its failures masked."""
        try:
            with self._guard:
                return action()
        except UsageError as error:
            failure: BaseException = UsageError(str(error))
        except BaseException as error:
            failure = self._masked(error, _LOADING)
        raise failure

    def load(self, system: System) -> Engine:
        """Load the extractor, which `process` needs, and return this engine."""
        self._extractor = self.guarded(system.load)
        self._batch_size: int | None = system.setting("batch_size")
        if self._batch_size and type(self._task).given is Task.given:
            raise UsageError(f"The task {self._task.name} takes no batches. Declare the extractor without batch_size.")
        self._concurrency: int = system.setting("concurrency")
        return self

    def process(self, items: Sequence[Item], emit: Callable[[Scored], None], seconds: float = math.inf) -> None:
        """Finish the items, or stop starting them after `seconds`. Each result is emitted as soon as it exists."""
        deadline = time.monotonic() + seconds
        steps = chunks(items, self._batch_size or 1)
        with self._guard, nullcontext() if self._terms.debug else mask_warnings(self._tell_once):
            if self._concurrency > 1:
                self._process_on_threads(steps, emit, deadline)
            else:
                for step in steps:
                    self._finish(step, self._extract(step), emit)
                    if time.monotonic() > deadline:
                        break
        if self._guard.blocked and not self._has_told_of_guard:
            self._has_told_of_guard = True
            self._note("The extractor tried to use the network, was blocked, and carried on. See --allow-network.")

    def scored(self, item: Item, prediction: Any, ledger: Ledger) -> Scored:
        """Score and digest one checked prediction."""
        place, case, case_digest = item
        try:
            tally = self._score(self._terms.task, case, prediction, self._terms.options)
            if not isinstance(tally, Tally):
                raise PluginMistake("the score hook must return a benchreg.Tally")
            prediction_digest = self._task.prediction_digest(case_digest, prediction)
        except (Exception, SystemExit) as error:
            failure = plugin_failure(self._task, "scoring_failed", error, self._note if self._terms.debug else None)
        else:
            kept = prediction if self._terms.keeps_predictions else None
            return Scored(place, case_digest, prediction_digest, tally, ledger.outcomes, ledger.usage, kept)
        raise failure

    def _tell_once(self, deed: str) -> None:
        if deed not in self._hushed:
            self._hushed.add(deed)
            self._note(f"The extractor {deed}. --debug shows the message, which may hold source text.")

    def _finish(self, step: list[Item], checked: list[Checked], emit: Callable[[Scored], None]) -> None:
        for item, (prediction, ledger) in zip(step, checked, strict=True):
            emit(self.scored(item, prediction, ledger))

    def _extract(self, step: list[Item]) -> list[Checked]:
        ledger = Ledger(bool(self._batch_size))
        token = current_ledger.set(ledger)
        try:
            if self._batch_size:
                return self._extract_batch([case for _, case, _ in step], ledger)
            return [(self._task.extract(self._extractor, step[0][1], self._terms.options), ledger)]
        except BaseException as error:
            where = f"{'in the batch from' if self._batch_size else 'at'} {self._task.case_noun} {step[0][0] + 1}"
            failure = self._masked(error, where)
        finally:
            current_ledger.reset(token)
        raise failure

    def _extract_batch(self, cases: list[Any], of_batch: Ledger) -> list[Checked]:
        outputs = list(islice(self._extractor([self._task.given(case) for case in cases]), len(cases) + 1))
        if len(outputs) != len(cases):
            raise ContractBreach("it did not return one output for each input of a batch", "return as many")
        checked: list[Checked] = []
        for case, output in zip(cases, outputs, strict=True):
            # The batch's costs are booked with its first case.
            ledger = Ledger() if checked else Ledger(usage=of_batch.usage)
            current_ledger.set(ledger)
            checked.append((self._task.check(case, output, self._terms.options), ledger))
        return checked

    def _process_on_threads(self, steps: Iterator[list[Item]], emit: Callable[[Scored], None], deadline: float) -> None:
        """After a failure, calls in flight are awaited and kept. They are daemons, so Ctrl-C waits for none."""
        finished: SimpleQueue[tuple[list[Item], list[Checked] | BaseException]] = SimpleQueue()

        def work(step: list[Item]) -> None:
            try:
                finished.put((step, self._extract(step)))
            except BaseException as error:
                finished.put((step, error))

        def start(count: int) -> int:
            threads = [threading.Thread(target=work, args=[step], daemon=True) for step in islice(steps, count)]
            for thread in threads:
                thread.start()
            return len(threads)

        failure = None
        running = start(self._concurrency)
        while running:
            step, result = finished.get()
            running -= 1
            if isinstance(result, BaseException):
                failure = failure or result
            else:
                self._finish(step, result, emit)
            if failure is None and time.monotonic() <= deadline:
                running += start(1)
        if failure:
            raise failure

    def _masked(self, error: BaseException, where: str) -> BaseException:
        """What to raise, outside the handler, for an exception of the extractor's, which may hold source text."""
        if isinstance(error, KeyboardInterrupt):
            return KeyboardInterrupt()
        if self._terms.debug:
            self._note(_traceback())
        code = self._task.code("extractor_contract_failed")
        if isinstance(error, Unavailable) and re.fullmatch("[a-z][a-z0-9_]*", str(error.reason)):
            return Unavailable(error.reason, error.cause, error.mend)
        if isinstance(error, ContractBreach):
            return Refusal(error.code or code, f"{error.cause} ({where})", error.mend)
        if self._guard.blocked and not self._has_told_of_guard:
            mend = "extraction runs offline: declare its endpoint or, if the data may leave, add --allow-network"
            return Refusal(code, f"the extractor tried to use the network ({where})", mend)
        if where == _LOADING and (slip := _import_slip(error)):
            return Refusal(code, *slip)
        deed = "called sys.exit" if isinstance(error, SystemExit) else f"raised {builtin_kind(error)}"
        return Refusal(code, f"the extractor {deed} ({where})", f"fix the extractor; {DEBUG_HINT}")


def _import_slip(error: BaseException) -> tuple[str, str] | None:
    """The cause and fix of the commonest failures to load. No case has reached the extractor, so names are safe."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"the extractor imports {error.name}, which is not installed", f"install it for {sys.executable}"
    if isinstance(error, SyntaxError) and error.filename and error.filename.endswith(".py"):
        return f"{os.path.basename(error.filename)} has a SyntaxError on line {error.lineno}", "fix the extractor"
    return None


def plugin_failure(task: Task, failure: str, error: BaseException, note: Callable[[str], None] | None) -> Refusal:
    """The refusal for an unforeseen exception, in hand, from a plugin's own code. `note` gets its traceback."""
    if note:
        note(_traceback())
    if isinstance(error, PluginMistake):
        return Refusal(task.code(failure), str(error), "fix the plugin")
    stage = "reading the data" if failure == "cases_failed" else "scoring"
    return Refusal(task.code(failure), f"{stage} raised {builtin_kind(error)}", DEBUG_HINT)


def _traceback() -> str:
    import traceback

    return "This traceback may hold source text.\n" + "".join(traceback.format_exception(sys.exception())).rstrip()


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """The items in lists of `size`, of which the last may be shorter."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
