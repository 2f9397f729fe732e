"""The local diagnostic: every fault in the data at once."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from benchreg._contract.display import Table
from benchreg._contract.options import Options
from benchreg._contract.source import Fault
from benchreg._discovery.catalogue import RegistryChoice, show_suite
from benchreg._errors import Refusal, Unavailable
from benchreg._runner.attribute_table import AttributeChoice
from benchreg._runner.cases import read_cases, with_predictions
from benchreg._runner.config import DataChoice, Request, resolve_config
from benchreg._runner.roster import Roster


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
    max_cases: int | None = None,
    debug: bool = False,
    registry: RegistryChoice = None,
) -> Validation:
    """Read a suite's data, and predictions if there are any, as `run` would, and collect what is wrong with them."""
    request = Request(**{name: value for name, value in locals().items() if name not in ("suite", "registry")})
    config = resolve_config(show_suite(suite, registry=registry), request, validating=True)
    source = config.source
    cases: list[object] = []
    try:
        roster = Roster(config) if config.attributes is not None or source.pick_attributes.names else None
        for case in read_cases(config):
            if roster:
                roster.add(case, str(len(cases)))
            cases.append(case if config.predictions else None)
        for _ in with_predictions(config, cases):
            pass
        if roster and not source.faults:
            roster.check()
    except Refusal as refusal:
        source.faults.append(Fault(refusal.code, refusal.cause, refusal.mend))
    except Unavailable as unavailable:
        if not source.faults:
            unavailable.suite = suite
            raise
    counts = [Table("Counts", ["Count", "Number"], sorted(source.counts.items()))] if source.counts else []
    return Validation(len(cases), source.faults, source.warnings, [*source.tables, *counts])
