"""The SDOH suites for Python callers, under the names that openmed uses. Each is a thin call into the host."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Any

from attrs import field, frozen

import benchreg
from benchreg import BenchmarkReport, Refusal, Source, Unavailable
from benchreg_sdoh._case import SDOHBenchmarkCase, SDOHBenchmarkError
from benchreg_sdoh._triggers.cases import load_windows
from benchreg_sdoh._triggers.lane import load_lane
from benchreg_sdoh._triggers.task import SDOHTask

_LANE = "shac-sdoh-extraction"


class SDOHUnavailableReason(StrEnum):
    """Why the SHAC lane has no score. Each member equals its code."""

    NOT_CONFIGURED = "shac_not_configured"
    PATH_UNAVAILABLE = "shac_path_unavailable"
    GOLD_INVALID = "shac_gold_invalid"
    GOLD_UNSUPPORTED = "shac_gold_unsupported"


@frozen
class SDOHBenchmarkUnavailable:
    """The SHAC lane's answer when it has no score, which is not a score of zero. `cause` and `mend` are for people."""

    reason: SDOHUnavailableReason = field(converter=SDOHUnavailableReason)
    cause: str = field(default="", eq=False)
    mend: str = field(default="", eq=False)

    def to_dict(self) -> dict[str, str]:
        """What `--json` prints in place of a report."""
        return Unavailable(self.reason.value, suite=_LANE).to_dict()


def run_sdoh_extraction_benchmark(
    fixtures: Iterable[SDOHBenchmarkCase] | None = None, *, extractor: Callable[[str], Any] | None = None
) -> BenchmarkReport:
    """Score an extractor, by default the bundled rules, on some cases, by default the bundled windows.

    Bad cases, a broken extractor or a limit raise `SDOHBenchmarkError`. `benchreg.run` takes further options.
    """
    return benchreg.run("sdoh-extraction", data=fixtures, extractor=extractor, registry=False)


def run_shac_sdoh_benchmark(
    path: str | os.PathLike[str] | None = None, *, extractor: Callable[[str], Any] | None = None
) -> BenchmarkReport | SDOHBenchmarkUnavailable:
    """Score an extractor on a local copy of SHAC: `path`, else BENCHREG_SHAC_PATH, else OPENMED_SHAC_PATH."""
    try:
        return benchreg.run(_LANE, data=path or None, extractor=extractor, registry=False)
    except Unavailable as error:
        if error.reason not in list(SDOHUnavailableReason):
            raise
        return SDOHBenchmarkUnavailable(error.reason, error.cause, error.mend)


def load_sdoh_extraction_fixtures(path: str | os.PathLike[str] | None = None) -> list[SDOHBenchmarkCase]:
    """The bundled windows, or those of anything that `--data` takes. Bad data raises `SDOHBenchmarkError`."""
    return _load(load_windows, path)


def load_shac(path: str | os.PathLike[str] | None = None) -> list[SDOHBenchmarkCase]:
    """The cases that the SHAC lane would score. Where it is unavailable, `SDOHBenchmarkError` has the reason."""
    return _load(load_lane, path)


def sdoh_report_digest(report: BenchmarkReport | Mapping[str, Any]) -> str:
    """Compute a report's digest afresh. It equals `metadata["report_digest"]` unless the report was changed."""
    return benchreg.report_digest(report if isinstance(report, Mapping) else report.to_dict())


def _load(
    read: Callable[[Source], Iterable[SDOHBenchmarkCase]], path: str | os.PathLike[str] | None
) -> list[SDOHBenchmarkCase]:
    source = Source(Path(path) if path else None)
    try:
        cases = list(islice(read(source), SDOHTask.max_cases + 1))
    except Refusal as error:
        words = (error.code, error.cause, error.mend)
    except Unavailable as error:
        words = (error.reason, error.cause, error.mend)
    else:
        if not cases:
            words = ("sdoh_no_cases", "there are no windows", "check the path")
        elif len(cases) > SDOHTask.max_cases:
            mend = "give the path to benchreg.run, with max_cases"
            words = ("sdoh_case_limit_exceeded", f"there are more than {SDOHTask.max_cases:,} windows", mend)
        else:
            _log_warnings(source)
            return cases
    raise SDOHBenchmarkError(*words)


def _log_warnings(source: Source) -> None:
    import logging

    for cause, times in source.warning_counts.items():
        logging.getLogger("benchreg").warning("%s (%d)", cause, times)
