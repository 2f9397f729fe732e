"""Deciding how a file of predictions is read, given how the gold was."""

from __future__ import annotations

from benchreg_text._classes import Classes
from benchreg_text._corpus.decision import spelt
from benchreg_text._corpus.fields import CONFIDENCE, spelling
from benchreg_text._corpus.grid import Grid
from benchreg_text._corpus.records import ID
from benchreg_text._formats.side import Side
from benchreg_text._labels import headings
from benchreg_text._labels.answers import THRESHOLD
from benchreg_text._labels.deciding import (
    find_label_column,
    find_statement,
    may_be_a_label,
    take_verdicts,
)
from benchreg_text._labels.deciding_names import holds_lists, take_names
from benchreg_text._labels.deciding_sheets import asked_columns, mark_rated, take_columns
from benchreg_text._labels.gold_reading import GoldReading
from benchreg_text._labels.headings import is_one_of, shown
from benchreg_text._labels.inputs import Others
from benchreg_text._labels.layout import Draft, Layout, Shape, choose_case_columns
from benchreg_text._schema import number

_ONE_ROW_EACH = "keep one row for each case; if several labels are meant, head the column labels"


def decide_predictions(grid: Grid, side: Side, gold: GoldReading) -> Layout:
    """The layout of a file of predictions. Raises `Undecided`."""
    draft = Draft(grid, side, Others(side), _gold_answers(gold) if _holds_both_sides(side, gold) else ())
    choose_case_columns(draft)
    label = find_label_column(draft)
    if label is not None:
        _check_same_question(draft, label, gold)
    if label is None and gold.classes.yes:
        label = _lone_answer(draft, gold.classes)
    if label is not None and gold.classes.yes and _is_probability(draft, label):
        draft.layout.shape = Shape.PROBABILITY
        draft.assign("confidence", label)
    elif label is None and not find_statement(draft):
        take_columns(draft, gold)
    elif take_verdicts(draft, label):
        _take_confidence(draft)
        mark_rated(draft, [draft.roles["value"]])
    else:
        _take_names(draft, gold.classes)
    return draft.finish()


def _holds_both_sides(side: Side, gold: GoldReading) -> bool:
    """A file in which no second column could hold an answer is scored against itself on purpose, as a check."""
    if not side.is_shared:
        return False
    for _, layout in gold.files:
        for heading in layout.left_out:
            is_plain = headings.is_never_a_label(heading) or is_one_of(heading, (*ID, "age", "date"))
            if not is_plain or is_one_of(heading, CONFIDENCE):
                return True
    return len(_gold_answers(gold)) > 1


def _gold_answers(gold: GoldReading) -> list[str]:
    """The columns with the gold's answers. In rows with verdicts, the labels' names serve both sides."""
    found = []
    for _, layout in gold.files:
        found += list(layout.label_columns) or [layout.roles.get("value") or layout.roles["label"]]
    return found


def _check_same_question(draft: Draft, heading: str, gold: GoldReading) -> None:
    """The gold's own column under this heading is what the system more likely answers."""
    left_out = [other for _, layout in gold.files for other in layout.left_out]
    is_settled = draft.side.is_shared or "label" in draft.side.columns
    if is_one_of(heading, headings.CLASSES) and is_one_of(heading, map(str, left_out)) and not is_settled:
        name = shown(heading)
        mend = f"if it is, add --set columns=label:{name}; if not, add {draft.option('label', heading)}"
        raise draft.refuse(f"the gold also has {name}, which may be what is predicted", mend)


def _lone_answer(draft: Draft, classes: Classes) -> str | None:
    """The column that answers a yes-or-no question, where no heading is a usual one or the gold's label."""
    free = draft.free()
    if find_statement(draft) or asked_columns(draft, classes, {classes.yes, classes.no}):
        return None
    rated = [heading for heading in free if may_be_a_label(draft, heading) and draft.cells[heading].are_ratings]
    verdicts = [heading for heading in rated if draft.cells[heading].are_flags]
    confidence = draft.choose("confidence", spelt(CONFIDENCE, free))
    if confidence and (draft.side.is_shared or not verdicts):
        return confidence
    # In a file of both sides, a column of 0 and 1 may as well be a second annotator's, or describe the case.
    others = [heading for heading in free if heading not in rated and not headings.is_about_the_work(heading)]
    if draft.side.is_shared or not classes.no or any(may_be_a_label(draft, heading) for heading in others):
        rated = [heading for heading in rated if headings.may_be_a_confidence(heading)]
        verdicts = []
    return draft.choose("label", verdicts or rated)


def _is_probability(draft: Draft, heading: str) -> bool:
    cells = draft.cells[heading]
    if draft.named.get("confidence") == heading or is_one_of(heading, CONFIDENCE):
        return True
    if cells.are_flags or (draft.has_repeats and find_statement(draft) not in (None, heading)):
        return False
    if draft.side.threshold is not None and all(number(value) is not None for value in cells.filled):
        return True
    return cells.are_numbers or (cells.are_ratings and not cells.are_verdicts)


def _take_names(draft: Draft, classes: Classes) -> None:
    layout, heading = draft.layout, draft.roles["label"]
    cells = draft.cells[heading]
    take_names(draft)
    for role in ("confidences", "scores") if holds_lists(draft) or is_one_of(heading, headings.LISTS) else ():
        draft.assign(role, draft.choose(role, spelt([role], draft.free())))
    _take_confidence(draft)
    is_rated = "confidence" in draft.roles
    if layout.joins and not is_rated and classes.is_single and not is_one_of(heading, headings.LISTS):
        if "id" in draft.roles and draft.differs_within_a_case(heading):
            cause = "a case has several rows, where each case of the gold has one label"
            raise draft.refuse(cause, _ONE_ROW_EACH)
        layout.joins = "id" in draft.roles
    if layout.joins and is_rated and classes.is_single and not is_one_of(heading, headings.LISTS):
        _check_retries(draft)
    # One row for each case is a choice among classes, unless every row rates the same one of several labels.
    is_long = layout.joins or (draft.has_repeats and draft.names_only_patients and not classes.is_single)
    layout.is_choice = not is_long and (len(cells.filled) > 1 or (classes.is_single and not classes.yes))
    if not classes.yes or holds_lists(draft):
        return
    answers = [classes.respell(draft.schema.rename(spelling(value))) for value in cells.filled]
    if classes.no in answers:
        layout.strict.add(heading)
    if is_rated and not layout.joins and set(answers) <= {classes.yes, classes.no}:
        _decide_confidence_in_what(draft, dict(zip(cells.filled, answers, strict=True)), classes)


def _check_retries(draft: Draft) -> None:
    """A case's second rated row may be a second attempt, and not a second label."""
    attempts = [one for one in draft.free() if headings.may_count_attempts(one) and not draft.is_skipped(one)]
    is_marked = any(map(draft.differs_within_a_case, attempts))
    if is_marked or _has_appended_rival(draft):
        cause = "some cases have a second row, which may be a second attempt, and each case of the gold has one label"
        raise draft.refuse(cause, _ONE_ROW_EACH)


def _has_appended_rival(draft: Draft) -> bool:
    """Whether most cases have one row, and one comes back further down with another label that would also count."""
    keys = draft.case_keys
    if 2 * len(set(keys)) <= len(keys):
        return False
    labels, confidences = (draft.grid.columns[draft.roles[role]] for role in ("label", "confidence"))
    first_rows: dict[object, int] = {}
    for row, key in enumerate(keys):
        if (number(confidences[row]) or 0) < THRESHOLD:
            continue
        first = first_rows.setdefault(key, row)
        if labels[first] != labels[row] and keys[row - 1] != key:
            return True
    return False


def _take_confidence(draft: Draft) -> None:
    """A column of numbers under another heading is the confidence only where something depends on one."""
    free = draft.free()
    found = spelt(CONFIDENCE, free)
    options = draft.source.prediction_options
    is_listed = draft.layout.shape is Shape.NAMES
    is_needed = draft.side.threshold is not None or options.get("curve") or (is_listed and draft.layout.joins)
    if found or "confidence" in draft.named or not is_needed or {"confidences", "scores"} & draft.roles.keys():
        draft.assign("confidence", draft.choose("confidence", found))
        return
    numbers = [heading for heading in free if draft.cells[heading].are_numbers and not draft.is_skipped(heading)]
    likely = [heading for heading in numbers if headings.may_be_a_confidence(heading)]
    draft.assign("confidence", draft.choose("confidence", likely))
    unknown = [heading for heading in numbers if draft.cells[heading].are_ratings]
    if unknown and not likely and is_listed and draft.layout.joins:
        name = shown(unknown[0])
        mend = f"if it is, add {draft.option('confidence', unknown[0])}; if not, add --set skip_labels={name}"
        raise draft.refuse(f"the column {name} could be each row's confidence", mend)


def _decide_confidence_in_what(draft: Draft, answers: dict[object, str], classes: Classes) -> None:
    """Beside a yes or a no, a confidence is that of yes, or else that of the answer, which is at least a half."""
    yes: list[float] = []
    no: list[float] = []
    columns = (draft.grid.columns[draft.roles[role]] for role in ("label", "confidence"))
    for value, cell in zip(*columns, strict=True):
        figure = number(cell)
        if figure is not None and value in answers:
            (yes if answers[value] == classes.yes else no).append(figure)
    if not no:
        return
    draft.layout.noes = {spelling(value) for value, answer in answers.items() if answer == classes.no}
    could_be_of_yes = max(no) <= min(yes, default=max(no))
    could_be_of_answer = min(no + yes) >= THRESHOLD and max(no + yes) <= 1
    if could_be_of_yes and not could_be_of_answer:
        draft.layout.shape = Shape.PROBABILITY
    elif could_be_of_answer and not (could_be_of_yes and yes and len(set(no)) > 1):
        return
    elif draft.side.threshold is None and not draft.source.prediction_options.get("curve"):
        draft.layout.rates_noes = False
        if not could_be_of_yes and "label" not in draft.named:
            # The confidences contradict these answers, which may therefore be a copy of the gold.
            draft.source.shared["other_answers"] = f"label:{shown(draft.roles['confidence'])}"
    else:
        heading = draft.roles["confidence"]
        cause = f"it is not clear whether {shown(heading)} is the confidence in yes or in each row's own answer"
        mend = f"give the probability of yes in a column, and name that with {draft.option('label', heading)}"
        raise draft.refuse(cause, mend)
