"""The local diagnostic: every fault in the data at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from benchreg._contract.accounts import account_tables
from benchreg._contract.display import Table
from benchreg._contract.options import Options
from benchreg._contract.source import Fault
from benchreg._discovery.catalogue import RegistryChoice, show_suite
from benchreg._errors import Refusal, Unavailable, UsageError
from benchreg._runner.attribute_table import AttributeChoice
from benchreg._runner.case_groups import CaseGroups
from benchreg._runner.cases import masking_failures, read_cases, with_predictions
from benchreg._runner.config import RunConfig
from benchreg._runner.reporting import summarise_run
from benchreg._runner.request import DataChoice, request_of
from benchreg._runner.resolving import resolve_config
from benchreg._runner.scoring import score_items
from benchreg._runner.state import RunState


@frozen
class Validation:
    """What `validate` found. The data can be run if there are no `faults`. `case_count` counts the sound cases."""

    case_count: int
    faults: Sequence[Fault]
    warnings: Sequence[Fault]
    tables: Sequence[Table]


def validate(
    suite: str,
    *,
    data: DataChoice | None = None,
    predictions: DataChoice | None = None,
    options: Options | None = None,
    attributes: AttributeChoice | None = None,
    cluster: str | None = None,
    by: str | Sequence[str] | None = None,
    weights: str | None = None,
    strata: str | None = None,
    max_cases: int | None = None,
    debug: bool = False,
    registry: RegistryChoice = None,
) -> Validation:
    """Read a suite's data, and predictions if there are any, as `run` would, and collect what is wrong with them.

    Each argument means what it does for `evaluate`. Predictions that have no fault are also scored, and the task's
    alarms are among the warnings.
    """
    request = request_of(locals())
    config = resolve_config(show_suite(suite, registry=registry), request, validating=True)
    source = config.source
    cases: list[object] = []
    pairs: list[tuple[Any, Any]] = []
    try:
        case_groups = CaseGroups(config)
        with config.choosing_rows():
            for case in read_cases(config):
                case_groups.add([case], [str(len(cases))])
                cases.append(case if config.predictions else None)
            if config.predictions is not None:
                pairs.extend(with_predictions(config, cases))
        if not source.faults:
            case_groups.finish(quietly=True)
    except Refusal as refusal:
        source.faults.append(Fault(refusal.code, refusal.cause, refusal.mend))
    except Unavailable as unavailable:
        if not source.faults:
            unavailable.suite = suite
            raise

    warnings = list(source.warnings)
    if pairs and not source.faults:
        warnings += _alarms(config, pairs)
    tables = list(source.tables)
    if source.counts:
        tables.append(Table("Counts", ["Count", "Number"], sorted(source.counts.items())))
    tables += account_tables(list(source.accounts.values()))
    return Validation(len(cases), source.faults, warnings, tables)


def _alarms(config: RunConfig, pairs: Sequence[tuple[Any, Any]]) -> list[Fault]:
    """What a run of these predictions would warn of. A failure to score is no fault of the files, and only warns."""
    state = RunState(config)
    items = []
    try:
        with masking_failures(config, "scoring_failed", "scoring"):
            for place, (case, prediction) in enumerate(pairs):
                state.predictions[place] = prediction
                items.append((place, case, config.suite.task.case_digest(case)))
            score_items(state, items)
            run = summarise_run(state)
    except (Refusal, Unavailable, UsageError):
        return [Fault("", "the predictions were read, but could not be scored", "`benchreg run` says why")]
    return [Fault("", alarm) for alarm in run.alarms()]
