"""One run, from top to bottom. `_take_steps` has the five steps, and each step has a module beside this one."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from benchreg._contract.options import Options
from benchreg._contract.report import BenchmarkReport
from benchreg._contract.results import Run
from benchreg._discovery.catalogue import RegistryChoice, ResolvedSuite, show_suite
from benchreg._discovery.importing import tracking_imports
from benchreg._discovery.system import ExtractorChoice
from benchreg._errors import BadData, Refusal, Unavailable, log
from benchreg._execution.printers import printers
from benchreg._io.collector import collecting_rarely
from benchreg._io.files import PathChoice
from benchreg._io.progress import progress_bar
from benchreg._runner.reading import read_items
from benchreg._runner.reporting import finish_run
from benchreg._runner.request import DataChoice, Request, request_of
from benchreg._runner.resolving import resolve_config
from benchreg._runner.scoring import score_items
from benchreg._runner.state import start_run

if TYPE_CHECKING:
    from benchreg._runner.attribute_table import AttributeChoice

#: How many new objects the garbage collector waits for. An extractor's may be large, so it waits less for those.
_GC_THRESHOLD = 100_000
_GC_THRESHOLD_WITHOUT_EXTRACTOR = 2_000_000


def run(
    suite: str,
    *,
    data: DataChoice | None = None,
    extractor: ExtractorChoice | None = None,
    options: Options | None = None,
    **others: Any,
) -> BenchmarkReport:
    """Do what `benchreg run` does, and return the report. The arguments are those of `evaluate`."""
    finished = evaluate(suite, data=data, extractor=extractor, options=options, **others)
    for alarm in finished.alarms():
        log.warning(alarm)
    return finished.report


def evaluate(
    suite: str,
    *,
    data: DataChoice | None = None,
    extractor: ExtractorChoice | None = None,
    predictions: DataChoice | None = None,
    options: Options | None = None,
    attributes: AttributeChoice | None = None,
    cluster: str | None = None,
    by: str | Sequence[str] | None = None,
    weights: str | None = None,
    strata: str | None = None,
    label: str | None = None,
    out: PathChoice | None = None,
    details: bool = False,
    save_predictions: PathChoice | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    timeout: float | None = None,
    max_cases: int | None = None,
    allow_network: bool = False,
    debug: bool = False,
    registry: RegistryChoice = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> Run:
    """Score a system on a suite, and return the report with the results of each case.

    Warnings go to the logger "benchreg".

    Args:
        suite: The suite's name, as `benchreg list` shows it.
        data: A path, a data frame, or an iterable of the task's case objects. By default, the suite's own cases.
        extractor: A registered name, "module:callable", a callable or an `Extractor`. By default, the suite's.
        predictions: A path, a data frame or records, to score in place of an extractor's output.
        options: Values for the options of the suite and of the extractor, as `--set` gives them.
        attributes: A table's path, a data frame or records with an `id`, or a mapping from ID to attributes.
        cluster: The attribute whose cases are resampled together, or "none". By default, the task chooses.
        by: One attribute or several, for each of whose values the report has figures.
        weights: The attribute with each case's sampling weight, or "none". By default, sampling_weight if it is there.
        strata: The attribute with each case's sampling stratum, or "none". By default, sampling_stratum likewise.
        label: The system's name in the report.
        out: A folder in which the run is kept. A run that was broken off resumes from it.
        details: Whether to add an error analysis, which holds source text.
        save_predictions: A file to write the predictions to, in a form that `predictions` reads.
        workers: The number of processes that extract.
        scheduler: The address of a Dask cluster that extracts instead.
        timeout: The seconds after which an extractor is ended, if it has not finished a case.
        max_cases: A limit on the number of cases, in place of the suite's.
        allow_network: Whether to open a remote endpoint or scheduler, or else to lift the network guard.
        debug: Whether to log the traceback behind a refusal, which may hold source text.
        registry: A team's registry.toml, None for that of the working directory, or False for none.
        progress: A function that is told how many cases are done, and how many there are if that is known.

    Raises:
        UsageError: The arguments are wrong.
        Refusal: A report would be untrue. It does not lead back to the exception behind it.
        Unavailable: Data or an extra is not there.
    """
    request = request_of(locals())
    return run_request(show_suite(suite, registry=registry), request)


def run_request(suite: ResolvedSuite, request: Request) -> Run:
    """`evaluate`, for a `suite` that `show_suite` gave and a `request` that holds the other arguments."""
    failure: Exception
    threshold = _GC_THRESHOLD if request.predictions is None else _GC_THRESHOLD_WITHOUT_EXTRACTOR
    try:
        with collecting_rarely(threshold), printers.during_run(), tracking_imports(), ExitStack() as stack:
            return _take_steps(suite, request, stack)
    except Refusal as error:
        failure = suite.task.refusal(error.code, error.cause, error.mend)
        if request.out is not None and not isinstance(error, BadData):
            from benchreg._runner.folder import record_refusal

            record_refusal(suite, request, request.out, error.code)
    except Unavailable as error:
        failure = Unavailable(error.reason, error.cause, error.mend, suite.name)
    # Raised outside the handler, as the chain of the first exception may hold source text.
    raise failure


def _take_steps(suite: ResolvedSuite, request: Request, stack: ExitStack) -> Run:
    # 1. Resolve the request: the system, its options and where it may connect.
    with progress_bar("Loading the system"):
        config = resolve_config(suite, request)
        state = stack.enter_context(start_run(config))

    # 2. Read the cases.
    with progress_bar("Reading the cases"):
        items = read_items(state)
    if printers.owns_process:
        # The cases live to the end of the run, so the garbage collector need not walk them even once.
        gc.freeze()
        stack.callback(gc.unfreeze)

    # 3. Decide, from what the folder holds, whether to start afresh, to resume or to reuse.
    folder = None
    if config.out is not None:
        from benchreg._runner.folder import open_folder

        with progress_bar("Opening the run's folder"):
            folder = stack.enter_context(open_folder(state, config.out))
            reused = folder.reuse_or_resume(items)
        if reused is not None:
            return reused

    # 4. Extract and score.
    with progress_bar(f"Scoring {suite.name}", lambda: (len(state.results), state.total)):
        score_items(state, items)

    # 5. Report.
    with progress_bar("Adding up the results"):
        finished = finish_run(state)
    if folder is not None:
        with progress_bar("Saving the run"):
            folder.store(finished)
    return finished
