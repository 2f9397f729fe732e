"""The options that the text tasks share."""

from __future__ import annotations

from functools import partial

from benchreg import BenchmarkReport, Option, Options, Refusal, UsageError

MISSING_OPTION = Option(
    "missing",
    "With --predictions: refuse a case that has no prediction, or score it as empty and count it.",
    default="refuse",
    choices=("refuse", "empty"),
)
#: The count of the spans that a threshold could not judge.
UNRATED = "spans_without_confidence"

# These describe a file and not the question. The digests cover whatever they change.
_of_file = partial(Option, affects_result=False)

GOLD_OPTIONS = (
    Option(
        "map",
        "Rename labels, attributes and their values on both sides, as FROM:TO. Other options use the new names.",
        "list",
        affects_comparison=False,
    ),
    Option("labels", "Score only these labels. Others are skipped, and counted.", "list", holds_names=True),
    Option("skip_labels", "Score all labels but these.", "list", holds_names=True),
    _of_file("format", "The format of --data, if benchreg cannot tell it from the file."),
    _of_file("columns", "The files' own headings or keys, as NAME:HEADING, such as text:premise.", "list"),
    _of_file("annotator", "Whose annotations are the gold, in an export that has several."),
    Option("train", "A training split in the form of --data, for an extractor that learns from one.", "path"),
)
OFFSETS_OPTION = _of_file(
    "offsets", "Score a file's offsets as written, even if they seem to be miscounted.", choices=("as-written",)
)
PREDICTION_MAP = Option(
    "prediction_map", "Rename this system's own labels, attributes and values, as FROM:TO.", "list", holds_names=True
)
SPANS_KEY = Option("spans_key", "The group to score in spaCy Docs that have several, or ents for their entities.")
GOLD_SPANS_KEY = _of_file("gold_spans_key", "As spans_key, for spaCy Docs in --data.")
CURVE_OPTION = Option("curve", "Score every threshold of confidence, for average precision and the best one.", "flag")
THRESHOLD_OPTION = Option("threshold", "Leave out predictions of a lower confidence.", "number")
PREDICTION_OPTIONS = (
    MISSING_OPTION,
    _of_file("prediction_format", "The format of --predictions, if benchreg cannot tell it."),
    _of_file("prediction_columns", "As columns, for --predictions alone.", "list"),
    _of_file("prediction_annotator", "The model version or annotator to score, in an export that has several."),
)


def read_pairs(options: Options, name: str, *, is_saved: bool = False) -> dict[str, str]:
    """The value of an option such as `map`, whose items are FROM:TO. The last colon divides them.

    Predictions that were saved have been renamed once, so for them a name that the map gives is left as it is.
    """
    pairs: dict[str, str] = {}
    for item in options.get(name) or ():
        old, _, new = (part.strip() for part in item.rpartition(":"))
        if not old or not new or not new.isprintable():
            raise UsageError(f"The option {name} takes pairs with a colon, separated by commas, such as a:b,c:d.")
        if pairs.setdefault(old, new) != new:
            raise UsageError(f"The option {name} has {old!r} twice. Keep one.")
    return {old: new for old, new in pairs.items() if old not in pairs.values()} if is_saved else pairs


def read_columns(options: Options, name: str) -> dict[str, str]:
    """The value of an option such as `columns`. An item that has no colon may be NAME=HEADING, as the replay has it."""
    items = [item if ":" in item else item.replace("=", ":", 1) for item in options.get(name) or ()]
    return read_pairs({name: items}, name)


def check_threshold(report: BenchmarkReport, predicted: int, code: str, count: str = UNRATED) -> None:
    """Refuse, with this `code`, a threshold that judged none of the `predicted` spans of an extractor's `report`.

    `count` is the name under which the report counts those that have no confidence.
    """
    if report.metadata.get("counts", {}).get(count, 0) >= predicted > 0:
        mend = "return each one's confidence under the key confidence, or leave the threshold out"
        raise Refusal(code, "a threshold is set, and no prediction has a confidence", mend)


def threshold_alarms(report: BenchmarkReport) -> list[str]:
    """Whether a threshold met spans that it could not judge."""
    count = report.metadata.get("counts", {}).get(UNRATED)
    alarm = "of the predicted spans have no confidence, so the threshold does not apply to them."
    return [f"{count:,} {alarm}"] if count else []
