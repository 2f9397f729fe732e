"""What tools need of a run's steps: reading cases without a system, and repeating the run behind a report."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from attrs import evolve

from benchreg._contract.accounts import account_lines
from benchreg._contract.options import recorded_options
from benchreg._contract.report import BenchmarkReport
from benchreg._contract.results import Run
from benchreg._discovery.catalogue import ResolvedSuite
from benchreg._discovery.importing import tracking_imports
from benchreg._errors import log
from benchreg._runner.cases import masking_failures, read_cases
from benchreg._runner.evaluate import run_request
from benchreg._runner.request import Request
from benchreg._runner.resolving import choose_system, resolve_config


class CaseReader:
    """Reads the cases that a `request` names, as a run of the `suite` would. `source` is what its reader is given."""

    def __init__(self, suite: ResolvedSuite, request: Request) -> None:
        # Like `validate`, this needs no system. Like a run, it is refused at the first fault.
        # Nothing is estimated for a cohort, so a case of a sample may lack its gold.
        self._config = resolve_config(suite, evolve(request, weights="none", strata="none"), validating=True)
        self.source = self._config.source
        self.source.validating = False

    def read(self) -> list[Any]:
        """Every case, or a `Refusal`."""
        return list(read_cases(self._config))

    def log_reading(self, name: str) -> None:
        """Log how the data was read and what was doubtful in it, with its `name` before each line."""
        for line in account_lines(list(self.source.accounts.values())):
            log.info(f"{name}: {line}")
        for cause, count in self.source.warning_counts.items():
            times = f" ({count:,} times)" if count > 1 else ""
            log.warning(f"{name}: {cause}{times}")

    def recorded_options(self) -> dict[str, Any]:
        """The suite's options as a report would record them, with any that the data has settled."""
        return self._config.suite_options

    def masking_failures(self, stage: str) -> AbstractContextManager[None]:
        """Around a task's work on the cases: its exceptions, which may quote them, become a refusal naming `stage`."""
        return masking_failures(self._config, "scoring_failed", stage)


def repeat_run(suite: ResolvedSuite, request: Request, report: BenchmarkReport) -> Run:
    """`run_request`, with the options that a `report` records. Those of the `request` go before them."""
    own = suite.prediction_options
    has_predictions = request.predictions is not None or suite.predictions is not None
    if request.extractor is not None or not has_predictions:
        with tracking_imports():
            own = list(choose_system(suite, request).declared.options)
    # A report never records an address, a path or a command, so one that it holds is not taken from it.
    declared = (*suite.declared_options, *suite.task.system_options, *own)
    recordable = recorded_options(declared, {option.name: True for option in declared})
    recorded = {**report.metadata.get("extractor_options", {}), **report.metadata.get("options", {})}
    options = {name: value for name, value in recorded.items() if name in recordable}
    options.update(request.options or {})
    return run_request(suite, evolve(request, options=options))
