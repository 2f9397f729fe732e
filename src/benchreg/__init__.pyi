from ._contract.accounts import looks_like_heading as looks_like_heading
from ._contract.curve import Curve as Curve, Point as Point
from ._contract.declarations import Card as Card, Command as Command, Extractor as Extractor, Suite as Suite
from ._contract.details import (
    Details as Details,
    History as History,
    HistoryList as HistoryList,
    Mark as Mark,
    Moment as Moment,
    Passage as Passage,
    Picture as Picture,
)
from ._contract.display import Cell as Cell, Table as Table
from ._contract.hooks import hookimpl as hookimpl, hookspec as hookspec
from ._contract.options import Option as Option, Options as Options
from ._contract.personal import has_contact_details as has_contact_details
from ._contract.report import BenchmarkReport as BenchmarkReport
from ._contract.result_set import CaseResult as CaseResult
from ._contract.results import Run as Run
from ._contract.source import Fault as Fault, Source as Source, shown_id as shown_id
from ._contract.tally import (
    Metric as Metric,
    Tally as Tally,
    count_outcome as count_outcome,
    count_usage as count_usage,
)
from ._contract.task import Parts as Parts, Task as Task
from ._discovery.catalogue import (
    Catalogue as Catalogue,
    ResolvedSuite as ResolvedSuite,
    list_suites as list_suites,
    show_suite as show_suite,
)
from ._discovery.fetching import fetch as fetch
from ._discovery.loading import PluginFailure as PluginFailure
from ._discovery.plugins import ask_plugins as ask_plugins, find_task as find_task
from ._discovery.registry import Gate as Gate, KnownResult as KnownResult, Template as Template
from ._discovery.splits import PinnedFile as PinnedFile
from ._errors import (
    ContractBreach as ContractBreach,
    Refusal as Refusal,
    ShapeError as ShapeError,
    Unavailable as Unavailable,
    UsageError as UsageError,
    builtin_kind as builtin_kind,
    import_extra as import_extra,
    suggest as suggest,
)
from ._io.digest import digest as digest, report_digest as report_digest
from ._io.files import as_path as as_path, split_sheet as split_sheet, write_file as write_file
from ._io.missing import is_missing as is_missing
from ._io.outputs import begins_with as begins_with, check_output as check_output
from ._io.strict import parse_json as parse_json, parse_toml as parse_toml, structure as structure
from ._io.text import decode_blocks as decode_blocks, decode_text as decode_text
from ._io.wording import format_count as format_count
from ._render.comparison_key import ComparisonKey as ComparisonKey
from ._render.formats import format_cell as format_cell
from ._render.formulas import guard_formulas as guard_formulas, unguard_formulas as unguard_formulas
from ._runner.evaluate import evaluate as evaluate, run as run
from ._runner.validate import Validation as Validation, validate as validate
from ._scoring.chart import draw_scores as draw_scores
from ._scoring.coefficients import cohen_kappa as cohen_kappa, krippendorff_alpha as krippendorff_alpha
from ._scoring.context import excerpt as excerpt, in_context as in_context, span_text as span_text
from ._scoring.display import scorecard_tables as scorecard_tables
from ._scoring.errors import Outcome as Outcome, list_errors as list_errors
from ._scoring.figures import (
    Figure as Figure,
    Kappa as Kappa,
    Mean as Mean,
    Section as Section,
    Slices as Slices,
    f1_figures as f1_figures,
)
from ._scoring.names import (
    HIDDEN_NAME as HIDDEN_NAME,
    safe_name as safe_name,
    shown_names as shown_names,
    stand_in as stand_in,
)
from ._scoring.scorecard import Scorecard as Scorecard
from ._scoring.task import ScorecardTask as ScorecardTask
from ._scoring.verdict import Verdict as Verdict
from ._store.read import open_run as open_run, read_report as read_report
from ._tables.cells import (
    fold_name as fold_name,
    match_name as match_name,
    whole_number as whole_number,
)
from ._tables.chosen_table import read_chosen_rows as read_chosen_rows
from ._tables.columns import Column as Column
from ._tables.dates import (
    AMBIGUOUS_DATE as AMBIGUOUS_DATE,
    INVALID_DATE as INVALID_DATE,
    WEEK_WITHOUT_DAY as WEEK_WITHOUT_DAY,
    DateProblem as DateProblem,
    date_in_file_name as date_in_file_name,
    parse_date as parse_date,
    parse_dates as parse_dates,
)
from ._tables.json_records import read_records as read_records
from ._tables.reading import TABLE_SUFFIXES as TABLE_SUFFIXES, read_table as read_table
from ._tables.sheet import Sheet as Sheet
from ._tool_names import (
    Agreement as Agreement,
    Check as Check,
    Comparison as Comparison,
    Difference as Difference,
    GateResult as GateResult,
    Interval as Interval,
    LoadedRun as LoadedRun,
    Move as Move,
    Pool as Pool,
    Pooled as Pooled,
    Release as Release,
    ReviewSample as ReviewSample,
    Stratum as Stratum,
    SuiteCheck as SuiteCheck,
    Verification as Verification,
    agree as agree,
    check as check,
    compare as compare,
    copy_example as copy_example,
    example_names as example_names,
    forest_plot as forest_plot,
    intervals as intervals,
    load_runs as load_runs,
    new_plugin as new_plugin,
    pool as pool,
    read_release as read_release,
    release as release,
    sample as sample,
    to_latex as to_latex,
    verification as verification,
    verify as verify,
    view as view,
)
from ._version import __version__ as __version__
