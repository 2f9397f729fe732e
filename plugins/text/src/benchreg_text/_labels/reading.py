"""Predicted labels from tables, JSON and annotation tools, and saving a run's own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from benchreg import Options, Source
from benchreg_text._corpus.fields import spelling
from benchreg_text._corpus.pairing import is_saved_predictions as is_saved_predictions, saved_lines
from benchreg_text._formats.side import Side, predicted_side
from benchreg_text._gold import warn_if_all_gold
from benchreg_text._labels.answers import Answers
from benchreg_text._labels.cells import identities, interpret
from benchreg_text._labels.deciding_predictions import decide_predictions
from benchreg_text._labels.documents import document_entries
from benchreg_text._labels.entries import Entries, is_saved, read_entries
from benchreg_text._labels.gold_reading import GoldReading
from benchreg_text._labels.inputs import open_inputs
from benchreg_text._labels.layout import Undecided
from benchreg_text._labels.left_out import Files, check_rival_columns, check_shared_columns
from benchreg_text._labels.pairing import pair_entries
from benchreg_text._labels.rows import NO_CONFIDENCE, Prediction, Predictor, lacks_confidence
from benchreg_text._labels.scoring import chosen
from benchreg_text._labels.shares import all_share_one, most_likely
from benchreg_text._labels.unknown_code import UNPREDICTED_CODE, answer_hints, lacks_minus_one, may_code_unknown
from benchreg_text._schema import Schema, schema_of
from benchreg_text._task import Case

_NEITHER = (
    "the gold is yes or no, and a prediction is neither",
    "say which it means with --set prediction_map=FROM:TO, or name the classes to score with --set labels=",
)


def read_predictions(given: Any, cases: Iterable[Case], source: Source, options: Options) -> Iterator[tuple[Case, Any]]:
    """Every case with its rows, from a path or from a Python caller's records."""
    cases = list(cases)
    inputs = open_inputs(predicted_side("labels", source, given, options))
    side = inputs.side
    gold = source.shared.get("gold reading") or GoldReading()
    entries = document_entries(inputs.documents, side)
    schema = schema_of({**source.options, **options}, is_gold=False, is_saved=any(map(is_saved, inputs.grids)))
    files = []
    for grid in inputs.grids:
        try:
            layout = decide_predictions(grid, side, gold)
        except Undecided:
            return iter(())
        files.append((grid, layout))
        own = read_entries(grid, layout)
        if layout.joins and ("id" in layout.roles or "per" not in layout.roles):
            _check_one_answer_each(own, schema)
        entries.extend(own)
    paired = pair_entries(entries, cases, gold.entries, side, is_saved=any(map(is_saved, inputs.grids)))
    check_shared_columns(gold, files, entries, paired, side, schema)
    rows = _predicted_rows(cases, entries, paired, side, schema, gold)
    return _checked_against_gold(cases, rows, files, gold, side)


take_predictions = read_predictions


def _check_one_answer_each(entries: Entries, schema: Schema) -> None:
    """A case may have a row for each label. A second row for one label is a second prediction."""
    for index, answers in enumerate(entries.answers):
        said = {(spelling(name), holds, confidence) for name, holds, confidence in answers}
        names = [name for name, _, _ in said if schema.keeps(schema.rename(name))]
        if len(set(names)) < len(names):
            entries.place(index).invalid("a case has two different predictions for one label", "keep one")


def _predicted_rows(
    cases: Sequence[Case],
    entries: Entries,
    paired: Sequence[Sequence[int]],
    side: Side,
    schema: Schema,
    gold: GoldReading,
) -> list[Any]:
    source = side.root.source
    answers = _with_choices(entries.answers, side, gold)
    by_case = [answers[own[0]] if len(own) == 1 else tuple(chain(*(answers[one] for one in own))) for own in paired]

    def place_of(number: int) -> Any:
        return entries.place(paired[number][0])

    predictor = Predictor(schema, side.threshold, gold.classes, source.options["per"])
    predictions = interpret(by_case, predictor, place_of, identities(by_case))
    if may_code_unknown(gold.classes, schema) and lacks_minus_one(answer_hints(one.rows for one in predictions)):
        side.root.invalid(*UNPREDICTED_CODE)
    skipped = 0
    for number, prediction in enumerate(predictions):
        skipped += prediction.skipped
        if prediction.strays:
            place_of(number).invalid(*_NEITHER)
        if prediction.blanks and _lacks_an_answer(cases[number], prediction, schema):
            if source.prediction_options.get("missing") == "empty":
                source.count("missing_predictions")
            else:
                mend = "fill it in, or score it as a no with --set missing=empty"
                place_of(number).invalid("a prediction is blank, where others say no", mend)
    if skipped:
        source.count("skipped_predictions", skipped)
    return [prediction.rows for prediction in predictions]


def _with_choices(answers: Sequence[Answers], side: Side, gold: GoldReading) -> Sequence[Answers]:
    """Where each case has one class and the system shares 1 among them, it has chosen the most likely."""
    if side.threshold is not None:
        if lacks_confidence(chain.from_iterable(answers)):
            side.root.invalid(NO_CONFIDENCE, side.root.naming("confidence", otherwise="leave out threshold"))
    elif gold.classes.is_single and all_share_one(list(filter(None, answers)), gold.classes):
        return [tuple(most_likely(own)) for own in answers]
    return answers


def _lacks_an_answer(case: Case, prediction: Prediction, schema: Schema) -> bool:
    """A blank does no harm at a label that is not scored for this case."""
    return any(not label or (schema.keeps(label) and label not in case.unanswered) for label in prediction.blanks)


def _checked_against_gold(
    cases: Sequence[Case], rows: Sequence[Any], files: Files, gold: GoldReading, side: Side
) -> Iterator[tuple[Case, Any]]:
    if all(tuple(chosen(own)) == case.gold for case, own in zip(cases, rows, strict=True)):
        check_rival_columns(files, gold, side)
    return warn_if_all_gold(zip(cases, rows, strict=True), side, chosen)


def write_predictions(path: Path, pairs: Sequence[tuple[Case, Any]]) -> bytes:
    """JSON Lines with the predicted labels, every confidence, and no text."""
    records = []
    for case, rows in pairs:
        record: dict[str, Any] = {"labels": chosen(rows)}
        confidences = {label: confidence for label, _, confidence in rows if confidence is not None}
        if confidences:
            record["confidences"] = confidences
        records.append((case, record))
    return saved_lines(records)
