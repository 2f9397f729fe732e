"""The scoring contract that a plugin fills in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchreg._contract.display import Details, Picture, Table
from benchreg._errors import PluginMistake, Refusal, UsageError
from benchreg._io.digest import digest

if TYPE_CHECKING:
    from benchreg._contract.options import Option, Options
    from benchreg._contract.report import BenchmarkReport
    from benchreg._contract.results import Run
    from benchreg._contract.source import Source
    from benchreg._contract.tally import Metric, Tally


class Task:
    """What an extractor is given, what it must return, and how tallies become metrics.

    A subclass sets `name` and `metrics`, and writes `case_digest`, `given`, `check` and `summarise`. The rest has
    defaults. A task keeps no state. A case is any object that can be pickled. A prediction is plain JSON data, in which
    a tuple may come back as a list.
    """

    name: str
    #: Raise it when the same cases and predictions would get another score.
    version: int = 1
    #: The headline metrics. The first ranks the leaderboard.
    metrics: Sequence[Metric] = ()
    #: Options that change the question.
    options: Sequence[Option] = ()
    #: Options for reading `--predictions`. Like an extractor's, they never block a comparison.
    prediction_options: Sequence[Option] = ()
    #: What people call a case.
    case_noun: str = "case"
    #: The limit that `--max-cases` raises.
    max_cases: int = 10_000
    #: The name in a report of a callable that is neither registered nor labelled.
    unnamed_extractor: str = "injected-extractor"
    #: The class of this task's refusals.
    refusal: type[Refusal] = Refusal

    def code(self, failure: str) -> str:
        """The public code of a failure that the host detects.

        The failures are extractor_contract_failed, no_cases, case_limit_exceeded, cases_failed and scoring_failed.
        """
        return f"{self.name.replace('-', '_')}_{failure}"

    def case_digest(self, case: Any) -> str:
        """The `digest` of everything in a case that bears on what an extractor sees, or on its score."""
        raise NotImplementedError

    def given(self, case: Any) -> Any:
        """What the extractor is called with. No gold may be reachable from it."""
        raise NotImplementedError

    def check(self, case: Any, output: Any, options: Options) -> Any:
        """Turn what the extractor returned into a prediction, or raise `ContractBreach`."""
        raise NotImplementedError

    def extract(self, extractor: Callable[..., Any], case: Any, options: Options) -> Any:
        """Get one case's prediction. A task that calls its extractor many times a case overrides this instead."""
        return self.check(case, extractor(self.given(case)), options)

    def prediction_digest(self, case_digest: str, prediction: Any) -> str:
        """The digest that binds a prediction to its case."""
        try:
            return digest({"fixture_digest": case_digest, "prediction": prediction})
        except (TypeError, ValueError):
            raise PluginMistake("a prediction must be plain JSON data") from None

    def summarise(self, total: Tally, options: Options) -> dict[str, Any]:
        """A report's `metrics`, with "overall" among them, from the sum of the tallies.

        A missing count reads as 0, and rows come in the order of their cases' digests. `options` are those that the
        report records, with None for the others.
        """
        raise NotImplementedError

    def read_predictions(
        self, path: Path, cases: Iterator[Any], source: Source, options: Options
    ) -> Iterable[tuple[Any, Any]]:
        """Pair every case with its checked prediction from `--predictions`. Faults go to `source`.

        `options` are the values of `prediction_options`; the task's own are in `source.options`.
        """
        raise UsageError(f"The task {self.name} does not read --predictions. Give an --extractor.")

    def write_predictions(self, path: Path, pairs: Sequence[tuple[Any, Any]]) -> bytes:
        """The content for `--save-predictions`, which `read_predictions` reads back. The host writes it to `path`."""
        raise UsageError(f"The task {self.name} does not save predictions.")

    def tables(self, report: BenchmarkReport) -> Sequence[Table]:
        """A report as people should read it."""
        return [Table("", ["Metric", "Value"], list(report.metrics["overall"].items()))]

    def csv_table(self, report: BenchmarkReport) -> Table | None:
        """What `--format csv` prints, where the task has a layout of its own. Else it is `report.to_rows()`."""
        return None

    def alarms(self, report: BenchmarkReport, total: Tally) -> Sequence[str]:
        """What a reader must know before trusting the figures, in sentences. They are shown above them."""
        return []

    def explain(self, pairs: Sequence[tuple[Any, Any]], options: Options) -> Details:
        """The error analysis for `--details`, from every case and its prediction, in the order of loading."""
        return Details()

    def pictures(self, runs: Sequence[Run]) -> Sequence[Picture]:
        """Charts for `view`, from finished runs of this task. Their cases and options may differ."""
        return []
