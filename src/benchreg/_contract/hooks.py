"""The hooks. A plugin implements those that it needs, and may leave out arguments that it does not use."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from benchreg._contract.declarations import Extractor, Suite
    from benchreg._contract.options import Options
    from benchreg._contract.source import Source
    from benchreg._contract.tally import Tally

hookimpl = pluggy.HookimplMarker("benchreg")
_hookspec = pluggy.HookspecMarker("benchreg")


@_hookspec
def describe_suites() -> Suite | Iterable[Suite]:
    """Declare this plugin's suites, and with them its tasks. Load no data."""
    raise NotImplementedError


@_hookspec
def provide_cases(suite: str, source: Source) -> Iterable[Any]:
    """Yield the checked cases of one of this plugin's suites, and tell `source` of every fault."""
    raise NotImplementedError


@_hookspec
def provide_extractor() -> Extractor | Iterable[Extractor]:
    """Declare this plugin's extractors, for any plugin's tasks. Load no model."""
    raise NotImplementedError


@_hookspec
def score(task: str, case: Any, prediction: Any, options: Options) -> Tally:
    """Score one checked prediction for one of this plugin's tasks, as a pure function."""
    raise NotImplementedError
