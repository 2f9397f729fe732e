"""The scoring contract that a plugin fills in, and the parts that hold a task's other abilities."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial, wraps
from pathlib import Path
from pkgutil import resolve_name
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar, cast

from attrs import frozen

from benchreg._contract.display import Table
from benchreg._errors import ContractBreach, PluginMistake, Refusal, UsageError, builtin_kind
from benchreg._io.digest import digest

if TYPE_CHECKING:
    from benchreg import BenchmarkReport, Metric, Option, Options, Run, Source, Tally
    from benchreg._contract.details import Details, HistoryList, Picture

F = TypeVar("F", bound=Callable[..., Any])

#: `Task` has no method for the functions of these parts, and a subclass may add one.
_PARTS_WITHOUT_DEFAULTS = ("curves", "agreement", "statistics")
_imported = cache(resolve_name)


@frozen(kw_only=True)
class Parts:
    """A task's abilities, in groups. Each is a module or an object that has some of its group's functions.

    A part that is named as "module" or "module:name" is imported when it is first needed. `scoring` is for a task
    whose scoring is too slow to import on every command.
    """

    prediction_files: object = None
    display: object = None
    scoring: object = None
    curves: object = None
    agreement: object = None
    statistics: object = None


def part_member(task: object, part: str, name: str) -> Any:
    """The function of this `name` in the task's `part`, which is a field of `Parts`, or None."""
    found = getattr(getattr(task, "parts", None), part, None)
    if isinstance(found, str):
        found = _imported(found)
    own = getattr(found, name, None)
    if own is None and part in _PARTS_WITHOUT_DEFAULTS:
        return getattr(task, name, None)
    return own


def defines(task: Task, name: str) -> bool:
    """Whether a task has a function of its own by this name, as a method or in a part."""
    default = getattr(Task, name)
    return getattr(type(task), name) is not default or bool(part_member(task, getattr(default, "part", ""), name))


def direct_method(task: Task, name: str) -> Callable[..., Any]:
    """A task's method, for calling many times. One that `from_part` made has its part looked up only now."""
    method: Any = getattr(task, name)
    part = getattr(method, "part", None)
    if part is None:
        return cast(Callable[..., Any], method)
    return cast(Callable[..., Any], part_member(task, part, name) or partial(method.__wrapped__, task))


def given_to(task: Task, case: Any) -> Any:
    """What the extractor is called with. A failure here is not the extractor's."""
    try:
        return task.given(case)
    except ContractBreach:
        raise
    except Exception as error:
        raise PluginMistake(f"the task's given raised {builtin_kind(error)}") from error


def from_part(part: str) -> Callable[[F], F]:
    """Make a method the default for the function of its name in this part."""

    def decorate(default: F) -> F:
        @wraps(default)
        def method(task: object, *arguments: Any, **keywords: Any) -> Any:
            own = part_member(task, part, default.__name__)
            return own(*arguments, **keywords) if own else default(task, *arguments, **keywords)

        vars(method)["part"] = part
        return cast(F, method)

    return decorate


class _PredictionFiles:
    name: str
    #: Options for reading `--predictions`. Like an extractor's, they never block a comparison.
    prediction_options: Sequence[Option] = ()

    @from_part("prediction_files")
    def read_predictions(
        self, path: Path, cases: Iterator[Any], source: Source, options: Options
    ) -> Iterable[tuple[Any, Any]]:
        """Pair every case with its checked prediction. `options` are the values of `prediction_options`."""
        raise UsageError(f"The task {self.name} does not read --predictions. Give an --extractor.")

    @from_part("prediction_files")
    def take_predictions(
        self, records: Iterable[Any], cases: Iterator[Any], source: Source, options: Options
    ) -> Iterable[tuple[Any, Any]]:
        """`read_predictions` for records that a Python caller gave, such as the rows of a data frame."""
        raise UsageError(f"--predictions needs a path: the task {self.name} takes no other predictions.")

    @from_part("prediction_files")
    def write_predictions(self, path: Path, pairs: Sequence[tuple[Any, Any]]) -> bytes:
        """The content for `--save-predictions`, which `read_predictions` reads back. The host writes it to `path`."""
        raise UsageError(f"The task {self.name} does not save predictions.")

    @from_part("prediction_files")
    def is_saved_predictions(self, path: Path) -> bool:
        """Whether `write_predictions` wrote this file, for any cases, so that `--save-predictions` may replace it.

        Without this function, a file is replaced only if reading it and writing it again gives the same bytes.
        """
        return False


class _Display:
    @from_part("display")
    def tables(self, report: BenchmarkReport) -> Sequence[Table]:
        """A report as people should read it."""
        return [Table("", ["Metric", "Value"], list(report.metrics["overall"].items()))]

    @from_part("display")
    def csv_table(self, report: BenchmarkReport) -> Table | None:
        """What `--format csv` prints, where the task has a layout of its own. Else it is `report.to_rows()`."""
        return None

    @from_part("display")
    def alarms(self, report: BenchmarkReport, total: Tally) -> Sequence[str]:
        """What a reader must know before trusting the figures, in sentences. They are shown above them."""
        return []

    @from_part("display")
    def explain(self, pairs: Sequence[tuple[Any, Any]], options: Options) -> Details:
        """The error analysis for `--details`, from every case and its prediction, in the order of loading."""
        from benchreg._contract.details import Details

        return Details()

    @from_part("display")
    def pictures(self, runs: Sequence[Run]) -> Sequence[Picture]:
        """Charts for `view`, from finished runs of this task. Their cases and options may differ."""
        return []

    @from_part("display")
    def histories(self, runs: Sequence[Run]) -> Sequence[HistoryList]:
        """Lists for `view` whose rows open to show what happened over time, from the same runs as `pictures`."""
        return []


class Task(_PredictionFiles, _Display):
    """What an extractor is given, what it must return, and how tallies become metrics.

    A subclass sets `name` and `metrics`, and writes `case_digest`, `given`, `check`, `score` and `summarise`. A task
    keeps no state. A case is any object that can be pickled. A prediction is plain JSON data, in which a tuple may come
    back as a list.
    """

    name: str
    #: Raise it when the same cases and predictions would get another score.
    version: int = 1
    #: The headline metrics. The first ranks the leaderboard.
    metrics: Sequence[Metric] = ()
    #: The lowest and highest value of figures, by a pattern of their paths, such as {"*recall": (0, 1)}. None is open.
    figure_bounds: Mapping[str, tuple[float | None, float | None]] = MappingProxyType({})
    #: Options that change what is scored.
    options: Sequence[Option] = ()
    #: Options for reading any system's output, which `check` and `read_predictions` get. They never block a comparison.
    system_options: Sequence[Option] = ()
    #: Where its other abilities are. A method of the subclass wins over a part's function of that name.
    parts: Parts = Parts()
    #: What people call a case.
    case_noun: str = "case"
    #: Regular expressions for the names, in snake case, of attributes that are the cluster unless the user names one.
    #: Those that match the earliest pattern are used.
    cluster_names: Sequence[str] = ()
    #: The same for other attributes that identify somebody. `--by` refuses both kinds.
    private_names: Sequence[str] = ()
    #: The limit that `--max-cases` raises.
    max_cases: int = 10_000
    #: The name in a report of a callable that is neither registered nor labelled.
    unnamed_extractor: str = "injected-extractor"
    #: The class of this task's refusals.
    refusal: type[Refusal] = Refusal

    def code(self, failure: str) -> str:
        """The public code of a failure that the host detects, such as no_cases or scoring_failed."""
        return f"{self.name.replace('-', '_')}_{failure}"

    def case_digest(self, case: Any) -> str:
        """The `digest` of everything in a case that bears on what an extractor sees, or on its score."""
        raise NotImplementedError

    def comparison_digest(self, case: Any) -> str | None:
        """The digest that a case would have without what an option with `affects_comparison=False` added to it.

        Runs pair their cases by it. It is None where the case has no such addition.
        """
        return None

    def given(self, case: Any) -> Any:
        """What the extractor is called with. No gold may be reachable from it."""
        raise NotImplementedError

    def check(self, case: Any, output: Any, options: Options) -> Any:
        """Turn what the extractor returned into a prediction, or raise `ContractBreach`."""
        raise NotImplementedError

    @from_part("scoring")
    def extract(self, extractor: Callable[..., Any], case: Any, options: Options) -> Any:
        """Get one case's prediction. A task that calls its extractor many times per case overrides this instead."""
        return self.check(case, extractor(given_to(self, case)), options)

    @from_part("scoring")
    def score(self, case: Any, prediction: Any, options: Options) -> Tally:
        """One case's tally, as a pure function. The plugin's `score` hook, if it has one, is asked instead."""
        raise NotImplementedError

    def check_run(self, report: BenchmarkReport, total: Tally, options: Options) -> None:
        """Raise `Refusal` if an extractor's output as a whole shows that the figures are wrong, as no one case can.

        The counts of `total` include those of `count_outcome`.
        """

    @from_part("scoring")
    def prediction_digest(self, case_digest: str, prediction: Any) -> str:
        """The digest that binds a prediction to its case."""
        try:
            return digest({"fixture_digest": case_digest, "prediction": prediction})
        except (TypeError, ValueError):
            raise PluginMistake("a prediction must be plain JSON data") from None

    @from_part("scoring")
    def summarise(self, total: Tally, options: Options) -> dict[str, Any]:
        """A report's `metrics`, with "overall" among them, from the sum of the tallies.

        A missing count reads as 0, and rows come in the order of their cases' digests. `options` are those that the
        report records, with None for the others.
        """
        raise NotImplementedError
