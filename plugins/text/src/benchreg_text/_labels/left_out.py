"""Whether a column that was left out is part of the answer, which shows only once the two sides are paired."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from benchreg import fold_name, is_missing, parse_date
from benchreg_text._corpus.fields import fold_key, plain, spelling
from benchreg_text._corpus.grid import Grid
from benchreg_text._corpus.records import ID
from benchreg_text._formats.side import Side
from benchreg_text._labels import headings
from benchreg_text._labels.answers import flag
from benchreg_text._labels.cells import Cells, literal
from benchreg_text._labels.entries import Entries
from benchreg_text._labels.gold_reading import GoldReading
from benchreg_text._labels.headings import is_one_of, shown
from benchreg_text._labels.layout import Layout, Shape
from benchreg_text._schema import Schema, number

Files = Sequence[tuple[Grid, Layout]]
_FILE_NAMES = ("file", "filename", "path", "file_path")


def check_shared_columns(
    gold: GoldReading, files: Files, entries: Entries, paired: Sequence[Sequence[int]], side: Side, schema: Schema
) -> None:
    """Refuse a column that both sides have with different values, unless the user has said what is scored."""
    is_chosen = "label" in side.columns or (schema.only and not gold.classes.is_settled)
    if side.root.source.options["per"]:
        paired = _by_name(gold.entries, entries) if len(entries) == len(gold.entries) else []
    if len(paired) != len(gold.entries):
        return
    unscored = [heading for _, layout in gold.files for heading in (*layout.left_out, *layout.attributes)]
    predicted = _unread_answers(files, side)
    for heading in dict.fromkeys(unscored):
        is_id = is_one_of(heading, ID)
        if fold_key(heading) not in predicted or str(heading) in schema.skipped:
            continue
        if is_one_of(heading, _FILE_NAMES) and "id" not in side.columns:
            # The same names in another order show that the IDs are only the rows' numbers.
            names = list(_values(gold.entries, heading, entries, predicted[fold_key(heading)], paired))
            is_id = {str(own) for own, _ in names} == {str(other) for _, other in names}
        if (headings.is_about_the_work(heading) and not is_id) or ("id" in side.columns if is_id else is_chosen):
            continue
        if headings.restates_the_label(heading):
            continue
        pairs = _values(gold.entries, heading, entries, predicted[fold_key(heading)], paired)
        if is_id or side.root.source.pick_attributes({heading: ""}):
            pairs = (pair for pair in pairs if not any(map(is_missing, map(plain, pair))))
        if any(_differ(*pair) for pair in pairs):
            name = shown(heading)
            mend = (
                f"score it alone with --set columns=label:{name}, as one of several columns of 0 and 1 with "
                f"--set labels=, or leave it out with --set skip_labels={name}"
            )
            if is_id or headings.ends_in_id(heading):
                mend = f"pair the cases by it with --set columns=id:{name}, or add --set skip_labels={name}"
            side.root.invalid(f"the two sides differ under {name}, which would not be scored", mend)


def _unread_answers(files: Files, side: Side) -> dict[str, str]:
    """The columns that the predictions leave out, by the gold's folded heading for each: pred_stage is for stage."""
    found = {}
    for _, layout in files:
        for heading in layout.left_out:
            rated = headings.rated_name(heading)
            if rated and headings.may_be_a_systems(heading):
                found[fold_key(rated)] = heading
            elif not side.is_shared:
                found.setdefault(fold_key(heading), heading)
    return found


def check_annotators(first: GoldReading, second: GoldReading, side: Side, schema: Schema) -> None:
    """Under `agree`, what one annotator's file has of the answer, the other's must have too, and it must be scored."""
    check_shared_columns(first, second.files, second.entries, _by_name(first.entries, second.entries), side, schema)
    if not (first.has_label_columns and second.has_label_columns):
        return
    for one, other in ((first, second), (second, first)):
        asked = {*other.classes.names, *other.blank_columns()}
        for label in sorted(one.classes.names):
            if schema.keeps(label) and other.classes.respell(label) not in asked:
                mend = f"leave it out with --set skip_labels={shown(label)}, or join two names with --set map=FROM:TO"
                side.root.invalid(f"only one annotator has filled in a column {shown(label)}", mend)


def _by_name(first: Entries, second: Entries) -> list[Sequence[int]]:
    """For each of the first entries, the index of the second one with its ID, or else with its text."""
    have_ids = any(first.ids) and any(second.ids)
    own, other = (first.ids, second.ids) if have_ids else (first.texts, second.texts)
    indexes = {name: (index,) for index, name in enumerate(other) if name}
    repeated = {name for name, count in Counter(other).items() if count > 1}
    return [() if name in repeated else indexes.get(name or "", ()) for name in own]


def _values(
    gold: Entries, heading: str, entries: Entries, other: str, paired: Sequence[Sequence[int]]
) -> Iterator[tuple[Any, Any]]:
    for origin, row, indexes in zip(gold.origins, gold.rows, paired, strict=True):
        own = entries.origins[indexes[0]] if indexes else None
        if isinstance(origin, Grid) and isinstance(own, Grid) and heading in origin.columns and other in own.columns:
            yield origin.columns[heading][row], own.columns[other][entries.rows[indexes[0]]]


def _differ(first: Any, second: Any) -> bool:
    if type(first) in (str, int, float) and type(second) is type(first) and first == second:
        return False
    return bool(_meaning(first) != _meaning(second)) and not _are_one_date(first, second)


def _are_one_date(first: Any, second: Any) -> bool:
    """A spreadsheet that saves a file writes its dates anew, in either order."""
    if type(first) is not str or type(second) is not str:
        return False
    for order in ("dmy", "mdy"):
        dates = [parse_date(cell, order) for cell in (first, second)]
        if isinstance(dates[0], date) and dates[0] == dates[1]:
            return True
    return False


def _meaning(cell: Any) -> Any:
    """A value as it is compared, whichever program wrote it."""
    cell = plain(cell)
    if is_missing(cell):
        return None
    structure = literal(cell) if type(cell) is str else cell
    if type(structure) in (list, tuple):
        return sorted(str(_meaning(item)) for item in structure) or None
    if type(structure) is dict:
        return sorted((str(key), str(_meaning(value))) for key, value in structure.items())
    if flag(cell) is not None:
        return flag(cell)
    figure = number(cell)
    return spelling(cell).casefold() if figure is None else f"{figure:.15g}"


def check_rival_columns(files: Files, gold: GoldReading, side: Side) -> None:
    """All predictions equal the gold. If another column has labels too, the file's copy of the gold was read."""
    for grid, layout in files:
        if layout.shape is Shape.COLUMNS and not side.is_shared:
            _check_twin_columns(grid, layout)
        heading = layout.roles.get("label")
        if layout.shape is not Shape.NAMES or "label" in side.columns or is_one_of(heading, headings.PREDICTED):
            continue
        assert heading is not None
        for other in layout.left_out:
            values = {gold.classes.respell(spelling(value)) for value in Cells(grid, other).filled}
            is_systems = headings.may_be_a_systems(other)
            if headings.is_never_a_label(other) or is_one_of(other, ID) or (gold.has_column(other) and not is_systems):
                continue
            has_labels = 2 * len(values & gold.classes.names) >= len(values) > 0
            # A category that both sides have may only describe the case.
            has_labels |= is_systems and len(values) > 1 and is_one_of(heading, headings.CLASSES)
            pairs = zip(grid.columns[heading], grid.columns[other], strict=True)
            if has_labels and any(_differ(*pair) for pair in pairs):
                options = [f"--set prediction_columns=label:{shown(one)}" for one in (other, heading)]
                cause = f"{shown(heading)} equals the gold in every case, and {shown(other)} holds labels too"
                grid.file.invalid(cause, f"name the system's column with {' or '.join(options)}")
                return


def _check_twin_columns(grid: Grid, layout: Layout) -> None:
    """Beside a column food that equals the gold, pred_food or food_llm has the system's own verdicts."""
    for other in filter(headings.may_be_a_systems, layout.left_out):
        for heading in layout.label_columns:
            is_twin = f"_{fold_name(str(heading))}_" in f"_{fold_name(str(other))}_"
            if not is_twin or not Cells(grid, other).are_flags:
                continue
            if any(map(_differ, grid.columns[heading], grid.columns[other])):
                cause = f"{shown(heading)} equals the gold in every case, and {shown(other)} has other verdicts for it"
                grid.file.invalid(cause, "remove the columns that are not the system's from the predictions")
                return
