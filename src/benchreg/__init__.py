"""A plugin-based benchmark registry. `run` scores a system on a suite; the other names serve analysis and plugins."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from benchreg._version import __version__

if TYPE_CHECKING:
    from benchreg._analysis.check import check
    from benchreg._analysis.compare import compare
    from benchreg._analysis.intervals import intervals
    from benchreg._counting import count_outcome, count_usage
    from benchreg._declarations import Card, Extractor, Suite
    from benchreg._digest import digest, report_digest
    from benchreg._errors import ContractBreach, Refusal, Unavailable, UsageError, import_extra
    from benchreg._exhibits import Details, Mark, Passage, Picture, Table
    from benchreg._files import write_file
    from benchreg._folder import open_run
    from benchreg._hooks import hookimpl
    from benchreg._options import Option, Options
    from benchreg._report import BenchmarkReport
    from benchreg._results import CaseResult, Run
    from benchreg._run import evaluate, run
    from benchreg._scaffold import new_plugin
    from benchreg._source import Fault, Source
    from benchreg._strict import ShapeError, parse_json, structure
    from benchreg._tables import TABLE_SUFFIXES, Column, Sheet, fold_name, read_table
    from benchreg._tally import Metric, Tally
    from benchreg._task import Task
    from benchreg._validate import Validation, validate
    from benchreg._verify import read_report, verify
    from benchreg._view import view

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "_analysis.check": ["check"],
    "_analysis.compare": ["compare"],
    "_counting": ["count_outcome", "count_usage"],
    "_declarations": ["Card", "Extractor", "Suite"],
    "_digest": ["digest", "report_digest"],
    "_errors": ["ContractBreach", "Refusal", "Unavailable", "UsageError", "import_extra"],
    "_exhibits": ["Details", "Mark", "Passage", "Picture", "Table"],
    "_files": ["write_file"],
    "_folder": ["open_run"],
    "_hooks": ["hookimpl"],
    "_analysis.intervals": ["intervals"],
    "_options": ["Option", "Options"],
    "_run": ["evaluate", "run"],
    "_report": ["BenchmarkReport"],
    "_results": ["CaseResult", "Run"],
    "_scaffold": ["new_plugin"],
    "_source": ["Fault", "Source"],
    "_strict": ["ShapeError", "parse_json", "structure"],
    "_tables": ["TABLE_SUFFIXES", "Column", "Sheet", "fold_name", "read_table"],
    "_tally": ["Metric", "Tally"],
    "_task": ["Task"],
    "_validate": ["Validation", "validate"],
    "_verify": ["read_report", "verify"],
    "_view": ["view"],
}

__all__ = [
    "TABLE_SUFFIXES",
    "BenchmarkReport",
    "Card",
    "CaseResult",
    "Column",
    "ContractBreach",
    "Details",
    "Extractor",
    "Fault",
    "Mark",
    "Metric",
    "Option",
    "Options",
    "Passage",
    "Picture",
    "Refusal",
    "Run",
    "ShapeError",
    "Sheet",
    "Source",
    "Suite",
    "Table",
    "Tally",
    "Task",
    "Unavailable",
    "UsageError",
    "Validation",
    "__version__",
    "check",
    "compare",
    "count_outcome",
    "count_usage",
    "digest",
    "evaluate",
    "fold_name",
    "hookimpl",
    "import_extra",
    "intervals",
    "new_plugin",
    "open_run",
    "parse_json",
    "read_report",
    "read_table",
    "report_digest",
    "run",
    "structure",
    "validate",
    "verify",
    "view",
    "write_file",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"benchreg.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'benchreg' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
