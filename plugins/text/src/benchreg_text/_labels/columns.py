"""The answers in each row of a grid, read column by column as its `Layout` says."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from benchreg import is_missing
from benchreg_text._corpus.fields import plain, spelling
from benchreg_text._corpus.grid import Grid
from benchreg_text._corpus.place import Place
from benchreg_text._labels.answers import BLANK, YES, Answer, Answers, answers, flag, with_confidences
from benchreg_text._labels.cells import interpret, literal
from benchreg_text._labels.headings import KNOWN, shown
from benchreg_text._labels.layout import Layout, Shape
from benchreg_text._labels.separators import split
from benchreg_text._schema import confidence, number


def read_answers(grid: Grid, layout: Layout) -> list[Answers]:
    """Each row's answers. Rows with equal cells share one tuple of them."""
    if layout.shape is Shape.COLUMNS:
        return _from_columns(grid, layout)
    if layout.shape is Shape.VERDICTS:
        return _from_verdicts(grid, layout)
    if layout.shape is Shape.PROBABILITY:
        return _from_probabilities(grid, layout)
    return _from_names(grid, layout)


def _from_columns(grid: Grid, layout: Layout) -> list[Answers]:
    columns = []
    for heading, label in layout.label_columns.items():
        if heading in layout.unscored:
            read = partial(_skipped_verdict, label)
        else:
            read = partial(_verdict, layout, heading, label)
        columns.append(interpret(grid.columns[heading], read, grid.place))
    rows = (sum(row, ()) for row in zip(*columns, strict=True))
    if layout.rated:
        return list(rows)
    known: dict[Answers, Answers] = {}
    return [known.setdefault(row, row) for row in rows]


def _skipped_verdict(label: str, cell: Any, place: Place) -> Answers:
    """A label that the options leave out is only counted, so a stray cell in its column does no harm."""
    return (Answer(label, bool(flag(cell))),)


def _verdict(layout: Layout, heading: str, label: str, cell: Any, place: Place) -> Answers:
    """What a cell under `heading` says of a label."""
    if heading in layout.rated and (figure := number(cell)) is not None and type(cell) is not bool:
        return (Answer(label, None, figure),)
    cell = plain(cell)
    if is_missing(cell):
        return (Answer(label, None),) if heading in layout.strict else ()
    holds = flag(cell)
    if holds is not None:
        return (Answer(label, holds),)
    kinds = "true, false or a confidence" if heading in layout.rated else "true or false"
    mend = "write 1 or 0, leave it blank if it is not known, or leave the label out with --set skip_labels=LABEL"
    place.invalid(f"a value under {shown(heading)} is not {kinds}", mend)
    return ()


def _from_verdicts(grid: Grid, layout: Layout) -> list[Answers]:
    heading = layout.roles["value"]
    names = interpret(grid.columns[layout.roles["label"]], _name, grid.place)
    verdicts = interpret(grid.columns[heading], partial(_verdict, layout, heading, ""), grid.place)
    found: list[Answers] = []
    known: dict[Any, Answers] = {}
    for key in zip(names, verdicts, _confidences(grid, layout), strict=True):
        if key not in known:
            known[key] = _named_verdict(*key)
        found.append(known[key])
    return found


def _name(cell: Any, place: Place) -> str:
    return "" if is_missing(plain(cell)) else spelling(cell)


def _named_verdict(name: str, verdict: Answers, figure: float | None) -> Answers:
    if not verdict or (not name and verdict[0] == BLANK):
        return ()
    own = verdict[0]
    return (Answer(name, own.holds, figure if own.confidence is None else own.confidence),)


def _confidences(grid: Grid, layout: Layout) -> Sequence[float | None]:
    if "confidence" not in layout.roles:
        return [None] * len(grid)
    column = grid.columns[layout.roles["confidence"]]
    figures = list(map(number, column))
    for row, figure in enumerate(figures):
        if figure is None and column[row] is not None:
            confidence(plain(column[row]), grid.place(row))
    return figures


def _from_probabilities(grid: Grid, layout: Layout) -> list[Answers]:
    """The probability of yes, alone or beside the system's own yes or no."""
    figures = _confidences(grid, layout)
    if "label" not in layout.roles:
        return [(BLANK,) if figure is None else (Answer(YES, None, figure),) for figure in figures]
    found = []
    for own, figure in zip(_names(grid, layout), figures, strict=True):
        is_answered = figure is not None and own and own[0].holds
        found.append((Answer(YES, spelling(own[0].label) not in layout.noes, figure),) if is_answered else own)
    return found


def _from_names(grid: Grid, layout: Layout) -> list[Answers]:
    found = _names(grid, layout)
    for role, join in (("scores", _with_scores), ("confidences", _with_mapping)):
        for row, cell in enumerate(grid.columns[layout.roles[role]] if role in layout.roles else ()):
            value = literal(cell) if type(cell) is str else plain(cell)
            if value:
                found[row] = join(found[row], value, grid.place(row))
    if "confidence" in layout.roles:
        holds = True if layout.is_choice else None
        for row, figure in enumerate(_confidences(grid, layout)):
            own = found[row]
            if figure is None or len(own) != 1 or not own[0].holds:
                continue
            if layout.rates_noes or spelling(own[0].label) not in layout.noes:
                found[row] = (Answer(own[0].label, holds, figure),)
    return found


def _names(grid: Grid, layout: Layout) -> list[Answers]:
    heading = layout.roles["label"]
    if not grid.is_table and heading not in layout.strict and type(None) in set(map(type, grid.columns[heading])):
        for row, record in enumerate(grid.records):
            if heading not in record:
                grid.place(row).invalid("a record lacks its labels", "give it an empty list if it has none")
    return interpret(grid.columns[heading], partial(_listed, layout, grid.is_table), grid.place)


def _listed(layout: Layout, is_table: bool, cell: Any, place: Place) -> Answers:
    cell = plain(cell)
    if is_missing(cell):
        return (BLANK,) if layout.roles["label"] in layout.strict else ()
    if type(cell) is str and cell not in layout.whole_cells:
        # In JSON, a string in brackets is a name unless there are quotation marks within.
        structure = literal(cell) if is_table or cell[1:2] in ("'", '"', "]", ")", "}", "{") else None
        cell = split(cell, layout.separator) if structure is None else structure
    found = tuple(answers(cell, place))
    if layout.reads_nulls and type(cell) is dict:
        found += tuple(Answer(label, None) for label, value in cell.items() if value is None and label not in KNOWN)
    return found


def _with_scores(own: Answers, scores: Any, place: Place) -> Answers:
    """A zero-shot pipeline lists every candidate, with their confidences in a second list."""
    if isinstance(scores, dict):
        return _with_mapping(own, scores, place)
    scores = scores if type(scores) in (list, tuple) else [scores]
    if len(scores) != len(own):
        place.invalid(
            "the number of scores differs from the number of labels",
            "give two lists of one length, or leave the scores out",
        )
        return own
    pairs = zip(own, scores, strict=True)
    return tuple(Answer(answer.label, None, confidence(plain(score), place)) for answer, score in pairs)


def _with_mapping(own: Answers, confidences: Any, place: Place) -> Answers:
    if type(confidences) in (list, tuple):
        return _with_scores(own, confidences, place)
    return tuple(with_confidences(list(own), confidences, place))
