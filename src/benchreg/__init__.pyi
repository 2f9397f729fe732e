from ._check.check import check as check
from ._compare.compare import compare as compare
from ._contract.counting import count_outcome as count_outcome, count_usage as count_usage
from ._contract.declarations import Card as Card, Extractor as Extractor, Suite as Suite
from ._contract.display import Details as Details, Mark as Mark, Passage as Passage, Picture as Picture, Table as Table
from ._contract.hooks import hookimpl as hookimpl
from ._contract.options import Option as Option, Options as Options
from ._contract.report import BenchmarkReport as BenchmarkReport
from ._contract.results import CaseResult as CaseResult, Run as Run
from ._contract.source import Fault as Fault, Source as Source, shown_id as shown_id
from ._contract.tally import Metric as Metric, Tally as Tally
from ._contract.task import Parts as Parts, Task as Task
from ._errors import (
    ContractBreach as ContractBreach,
    Refusal as Refusal,
    ShapeError as ShapeError,
    Unavailable as Unavailable,
    UsageError as UsageError,
    import_extra as import_extra,
)
from ._html import view as view
from ._io.digest import digest as digest, report_digest as report_digest
from ._io.files import write_file as write_file
from ._io.strict import parse_json as parse_json, parse_toml as parse_toml, structure as structure
from ._io.text import decode_text as decode_text
from ._runner.api import evaluate as evaluate, run as run
from ._runner.validate import Validation as Validation, validate as validate
from ._scaffold import new_plugin as new_plugin
from ._stats.intervals import intervals as intervals
from ._store.read import open_run as open_run
from ._store.verify import read_report as read_report, verify as verify
from ._tables import (
    TABLE_SUFFIXES as TABLE_SUFFIXES,
    Column as Column,
    Sheet as Sheet,
    fold_name as fold_name,
    is_missing as is_missing,
    match_name as match_name,
    read_records as read_records,
    read_table as read_table,
    whole_number as whole_number,
)
from ._version import __version__ as __version__
