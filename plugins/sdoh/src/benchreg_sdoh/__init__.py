"""Benchmarks for extractors of social determinants of health, with a rule extractor to beat."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchreg_sdoh._case import SDOHBenchmarkCase, SDOHBenchmarkError, SDOHGoldFinding
    from benchreg_sdoh._finding import SDOHFinding
    from benchreg_sdoh._paths import SDOH_GOLD_PATH, SDOH_REPORT_PATH
    from benchreg_sdoh._rules import extract_events, extract_sdoh
    from benchreg_sdoh._runners import (
        SDOHBenchmarkUnavailable,
        SDOHUnavailableReason,
        load_sdoh_extraction_fixtures,
        load_shac,
        run_sdoh_extraction_benchmark,
        run_shac_sdoh_benchmark,
        sdoh_report_digest,
    )
    from benchreg_sdoh._vocabulary import SDOH_DETERMINANTS

# Every benchreg command imports this package, so each name is imported on first use.
_HOMES = {
    "SDOH_DETERMINANTS": "_vocabulary",
    "SDOH_GOLD_PATH": "_paths",
    "SDOH_REPORT_PATH": "_paths",
    "SDOHBenchmarkCase": "_case",
    "SDOHBenchmarkError": "_case",
    "SDOHBenchmarkUnavailable": "_runners",
    "SDOHFinding": "_finding",
    "SDOHGoldFinding": "_case",
    "SDOHUnavailableReason": "_runners",
    "extract_events": "_rules",
    "extract_sdoh": "_rules",
    "load_sdoh_extraction_fixtures": "_runners",
    "load_shac": "_runners",
    "run_sdoh_extraction_benchmark": "_runners",
    "run_shac_sdoh_benchmark": "_runners",
    "sdoh_report_digest": "_runners",
}

__all__ = [
    "SDOH_DETERMINANTS",
    "SDOH_GOLD_PATH",
    "SDOH_REPORT_PATH",
    "SDOHBenchmarkCase",
    "SDOHBenchmarkError",
    "SDOHBenchmarkUnavailable",
    "SDOHFinding",
    "SDOHGoldFinding",
    "SDOHUnavailableReason",
    "extract_events",
    "extract_sdoh",
    "load_sdoh_extraction_fixtures",
    "load_shac",
    "run_sdoh_extraction_benchmark",
    "run_shac_sdoh_benchmark",
    "sdoh_report_digest",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'benchreg_sdoh' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"benchreg_sdoh.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
