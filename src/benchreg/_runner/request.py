"""What a caller asks of a run, checked for what cannot go together."""

from __future__ import annotations

import math
from collections.abc import Callable

from attrs import field, frozen

from benchreg._contract.options import Options
from benchreg._discovery.system import ExtractorChoice
from benchreg._errors import UsageError
from benchreg._runner.cases import DataChoice, PathChoice

MAX_WORKERS = 256
MAX_LABEL = 200


@frozen(kw_only=True)
class Request:
    """The arguments of `evaluate`."""

    data: DataChoice | None = field(repr=False)
    extractor: ExtractorChoice | None
    predictions: PathChoice | None
    options: Options = field(repr=False)
    label: str | None
    out: PathChoice | None
    details: bool
    save_predictions: PathChoice | None
    workers: int
    scheduler: str | None
    timeout: float | None
    max_cases: int | None
    allow_network: bool
    debug: bool
    progress: Callable[[int, int | None], None] | None

    def __attrs_post_init__(self) -> None:
        if self.extractor is not None and self.predictions is not None:
            raise UsageError("Give --extractor or --predictions, and not both. --label names recorded predictions.")
        if type(self.workers) is not int or not 1 <= self.workers <= MAX_WORKERS:
            raise UsageError(f"--workers takes a whole number from 1 to {MAX_WORKERS}.")
        if self.scheduler is not None and self.workers > 1:
            raise UsageError("Give --workers or --scheduler, and not both: a cluster has its own workers.")
        if self.timeout is not None and not (math.isfinite(self.timeout) and self.timeout > 0):
            raise UsageError("--timeout takes a number of seconds above 0.")
        if self.max_cases is not None and (type(self.max_cases) is not int or self.max_cases < 1):
            raise UsageError("--max-cases takes a whole number above 0.")
        if self.label is not None and not _is_name(self.label):
            raise UsageError(f"--label takes 1 to {MAX_LABEL} characters of valid text.")

    @property
    def keeps_predictions(self) -> bool:
        """Whether predictions are needed after they have been scored."""
        return self.details or self.save_predictions is not None


def _is_name(label: str) -> bool:
    is_encodable = not any("\ud800" <= character <= "\udfff" for character in label)
    return bool(label.strip()) and len(label) <= MAX_LABEL and is_encodable
