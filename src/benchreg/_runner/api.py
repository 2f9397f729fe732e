"""Running a suite from Python."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from benchreg._contract.options import Options
from benchreg._contract.report import BenchmarkReport
from benchreg._contract.results import Run
from benchreg._discovery.catalogue import RegistryChoice, load_catalogue
from benchreg._discovery.system import ExtractorChoice
from benchreg._errors import Refusal, Unavailable
from benchreg._runner.cases import DataChoice, PathChoice, log
from benchreg._runner.evaluate import Pipeline
from benchreg._runner.request import Request


def evaluate(
    suite: str,
    *,
    data: DataChoice | None = None,
    extractor: ExtractorChoice | None = None,
    predictions: PathChoice | None = None,
    options: Options | None = None,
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

    The arguments are the flags of `benchreg run`, with `options` for `--set`. `data` is a path, or an iterable of the
    task's case objects. `extractor` is a registered name, "module:callable", a callable or an `Extractor`.
    `registry=False` ignores a registry.toml in the working directory. `progress` is told how many cases are done, and
    how many there are if that is known. Warnings go to the logger "benchreg".

    Raises `UsageError`, `Refusal` or `Unavailable`. Neither of the last two leads back to the exception behind it.
    """
    request = Request(
        data=data,
        extractor=extractor,
        predictions=predictions,
        options=options or {},
        label=label,
        out=out,
        details=details,
        save_predictions=save_predictions,
        workers=workers,
        scheduler=scheduler,
        timeout=timeout,
        max_cases=max_cases,
        allow_network=allow_network,
        debug=debug,
        progress=progress,
    )
    listing = load_catalogue(registry).listing(suite)
    try:
        with _returning_to_working_directory():
            return Pipeline(listing, request).run()
    except Refusal as error:
        failure: Exception = listing.task.refusal(error.code, error.cause, error.mend)
    except Unavailable as error:
        failure = Unavailable(error.reason, error.cause, error.mend, listing.name)
    if out is not None and isinstance(failure, Refusal) and _is_the_systems(failure, request):
        from benchreg._store.write import leave_failure

        leave_failure(listing, request, failure.code)
    raise failure


def _is_the_systems(refusal: Refusal, request: Request) -> bool:
    return request.predictions is not None or refusal.code.endswith("_extractor_contract_failed")


@contextmanager
def _returning_to_working_directory() -> Iterator[None]:
    """Scripts often move to their own folder when they are imported."""
    start = os.getcwd()
    try:
        yield
    finally:
        with suppress(OSError):
            if os.getcwd() != start:
                os.chdir(start)


def run(
    suite: str,
    *,
    data: DataChoice | None = None,
    extractor: ExtractorChoice | None = None,
    options: Options | None = None,
    **others: object,
) -> BenchmarkReport:
    """Do what `benchreg run` does, and return the report. It takes every argument that `evaluate` takes."""
    finished = evaluate(suite, data=data, extractor=extractor, options=options, **others)  # type: ignore[arg-type]
    for alarm in finished.task.alarms(finished.report, finished.total):
        log.warning(alarm)
    return finished.report
