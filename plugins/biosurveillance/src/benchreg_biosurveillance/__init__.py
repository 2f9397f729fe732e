"""Replay a surveillance feed day by day, and score the review queue that a policy makes of it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchreg_biosurveillance._linker._policy import Linker
    from benchreg_biosurveillance._policies import FirstPerLocation, corroboration_baseline, premature_candidate
    from benchreg_biosurveillance._proposal import Proposal
    from benchreg_biosurveillance._records import Event, Link, Revision, Timeline
    from benchreg_biosurveillance._simulation._scenario import Scenario
    from benchreg_biosurveillance._simulation._writing import write_scenario
    from benchreg_biosurveillance._view import View

# Each name is imported on first use, because every benchreg command imports this package.
_HOMES = {
    "Event": "_records",
    "FirstPerLocation": "_policies",
    "Link": "_records",
    "Linker": "_linker._policy",
    "Proposal": "_proposal",
    "Revision": "_records",
    "Scenario": "_simulation._scenario",
    "Timeline": "_records",
    "View": "_view",
    "corroboration_baseline": "_policies",
    "premature_candidate": "_policies",
    "write_scenario": "_simulation._writing",
}

__all__ = [
    "Event",
    "FirstPerLocation",
    "Link",
    "Linker",
    "Proposal",
    "Revision",
    "Scenario",
    "Timeline",
    "View",
    "corroboration_baseline",
    "premature_candidate",
    "write_scenario",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
