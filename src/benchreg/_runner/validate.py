"""The local diagnostic: every fault in the data at once."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from benchreg._contract.display import Table
from benchreg._contract.options import Options, resolve_options
from benchreg._contract.source import Fault
from benchreg._discovery.catalogue import RegistryChoice, load_catalogue
from benchreg._errors import Refusal, Unavailable
from benchreg._runner.cases import DataChoice, PathChoice, as_path, given_options, open_source, read_cases, reading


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
    predictions: PathChoice | None = None,
    options: Options | None = None,
    max_cases: int | None = None,
    debug: bool = False,
    registry: RegistryChoice = None,
) -> Validation:
    """Read a suite's data, and predictions if there are any, as `run` would, and collect what is wrong with them."""
    listing = load_catalogue(registry).listing(suite)
    task = listing.task
    given = given_options(listing, task.prediction_options, options or {}, is_default_system=False)
    source = open_source(listing, data, given, validating=True)
    recorded = listing.predictions if predictions is None else as_path(predictions, "--predictions")
    case_count = 0
    cases = []
    try:
        for case in read_cases(listing, source, max_cases, debug=debug):
            case_count += 1
            if recorded:
                cases.append(case)
        if recorded:
            with reading(task, debug=debug):
                values = resolve_options(task.prediction_options, given)
                for _ in task.read_predictions(recorded, iter(cases), source, values):
                    pass
    except Refusal as refusal:
        source.faults.append(Fault(refusal.code, refusal.cause, refusal.mend))
    except Unavailable as unavailable:
        if not source.faults:
            unavailable.suite = listing.name
            raise
    counts = [Table("Counts", ["Count", "Number"], sorted(source.counts.items()))] if source.counts else []
    return Validation(case_count, source.faults, source.warnings, [*source.tables, *counts])
