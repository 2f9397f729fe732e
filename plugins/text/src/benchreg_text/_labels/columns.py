"""Which columns of a file hold its labels, and the answers in each of its records."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from benchreg import ShapeError, is_missing, parse_json, shown_id
from benchreg_text._corpus.fields import Fields, plain
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import ID, TEXT, Record, mark_as_read, warn_of_unread
from benchreg_text._formats.side import Side
from benchreg_text._labels.answers import THRESHOLD, Answer, answers, flag, with_confidences
from benchreg_text._schema import CONFIDENCE, confidence, number

TEXTS = (*TEXT, "premise", "sentence", "data")
_GOLD = ("labels", "label", "cats", "gold", "gold_label", "true_label", "y_true", "class", "category")
_PREDICTED = ("predicted_labels", "predicted_label", "predictions", "prediction", "predicted", "pred", "y_pred")
_STATEMENTS = ("label", "hypothesis", "statement")
_VALUE = ("value", "truth", "present", "own_label")
HEADINGS = (*ID, *TEXTS, "text_digest", *_GOLD, *_PREDICTED, *_STATEMENTS, *_VALUE, *CONFIDENCE)
_OF_A_CASE = re.compile(r"(?i).*[_ ]id|annotator|rater|coder|lead_time")

Reader: TypeAlias = Callable[[Record, Place], list[Answer]]


class Columns:
    """One file's records, seen as columns. `cases` has the case of each record."""

    def __init__(self, records: Sequence[Record], cases: Sequence[object], side: Side, file: Place, is_table: bool):
        self._records, self._cases, self._side, self._file, self._is_table = records, cases, side, file, is_table
        self._keys = dict.fromkeys(key for record in records for key in record)
        self._key = Fields(self._keys).key
        self._option = file.codes.columns_option
        self._repeats = len(set(cases)) < len(cases)
        known = (*ID, *TEXTS, "text_digest", "schema_version", "task_id", file.source.options.get("per") or "")
        others = [key for key in self._keys if Fields({key: None}).key(*known) is None]
        self._named = [key for key in others if Fields({key: None}).key(*file.source.pick_attributes.names)]
        self._others = [key for key in others if key not in self._named and not _OF_A_CASE.fullmatch(str(key))]

    def reader(self) -> Reader | None:
        """How to read a record: as a long row, as a label or a list, or as a column for each label."""
        side = self._side
        names = _GOLD if side.is_gold else (*_PREDICTED, *_GOLD)
        label = self._key(*(name for name in ("labels", "label") if name in side.columns), *names)
        if not side.is_gold and (read := self._binary(label)):
            return read
        # Beside columns of 0 and 1, a class or a category more likely describes the case.
        if label and label == self._key("class", "category") and not self._repeats:
            label = None if any(self._are_values(key) for key in self._others if key != label) else label
        if label is None and self._key(*_STATEMENTS) is None:
            return self._wide()
        value, share = self._key(*_VALUE), None if side.is_gold else self._key(*CONFIDENCE)
        value = value if "value" in side.columns or self._are_values(value) else None
        statement = next((key for name in _STATEMENTS if (key := self._key(name)) and not self._are_values(key)), None)
        is_long = statement and statement != label and (self._repeats or statement != self._key("label"))
        if label is None or (is_long and self._are_values(label)):
            label, value = statement, value if "value" in side.columns else label or value
        if label is None or (self._key(*_STATEMENTS[1:]) == label and not (value or share)):
            self._file.invalid("the rows do not say whether each label holds", self._file.naming("value"))
            return None
        if value is None and self._repeats:
            if not self._is_one_answer_a_row(label):
                return None
            value = self._lone_flag_column()
        if side.is_gold and side.is_shared:
            mark_as_read(filter(None, (label, value)), self._file)
        if (
            self._is_table
            and not side.is_gold
            and (unread := [k for k in self._others if k not in (label, value, share)])
        ):
            warn_of_unread(unread, self._file)
        if self._repeats and not value and not share and self._key("_input_hash") is None:
            self._file.warn("several rows name one case, and their labels were joined", "give each case its own id")
        return self._long(label, value, share) if value else self._listed(label, share)

    def _binary(self, label: str | None) -> Reader | None:
        """Where the gold is yes or no, a column of probabilities gives that of yes, alone or beside the answers."""
        classes = {flag(name): name for name in self._file.source.shared["label_set"]()}
        if None in classes or True not in classes:
            return None
        answer, key = None, label or self._key(*CONFIDENCE)
        if label and self._are_flags(label):
            answer, key = label, self._key(*CONFIDENCE)
            if key is None or self._repeats or not self._rises_with(label, key):
                return None
        elif key is None or self._key("labels", *_STATEMENTS) or self._are_flags(key) or not self._are_values(key):
            return None
        threshold = self._side.threshold

        def read(record: Record, place: Place) -> list[Answer]:
            if (share := number(plain(record.get(key)))) is None:
                place.invalid("a probability is missing, or is not a number", "write it as 0.85")
                return []
            is_yes = share >= (THRESHOLD if threshold is None else threshold)
            holds = flag(record.get(answer)) if answer and threshold is None else None
            is_no = not (is_yes if holds is None else holds)
            return [Answer(classes[True], holds, share), *([Answer(classes[False], is_no)] if False in classes else [])]

        return read

    def _rises_with(self, answer: str, share: str) -> bool:
        """Whether some threshold turns a column into the answers. The confidence in a no would be over a half."""
        shares: dict[bool | None, list[float]] = {True: [], False: [], None: []}
        for record in self._records:
            figure = number(plain(record.get(share)))
            shares[None if figure is None else flag(record.get(answer))].append(figure or 0)
        yes, no = shares[True], shares[False]
        return bool(no) and not shares[None] and min(no) < THRESHOLD and max(no) <= min(yes, default=max(no))

    def _are_flags(self, key: str) -> bool:
        return all(flag(cell) is not None for cell in self._distinct(key))

    def _cells(self, key: str) -> list[Any]:
        return [cell for record in self._records if not is_missing(cell := plain(record.get(key)))]

    def _distinct(self, key: str) -> set[Any]:
        return {cell if type(cell) in (str, int, float, bool) else None for cell in self._cells(key)}

    def _is_value(self, cell: Any) -> bool:
        return flag(cell) is not None or (not self._side.is_gold and (n := number(cell)) is not None and 0 <= n <= 1)

    def _are_values(self, key: str | None) -> bool:
        """Whether most of a column is true or false, or confidences. A stray cell is then a fault."""
        return key is not None and self._is_mostly(key, self._is_value)

    def _is_mostly(self, key: str, fits: Callable[[Any], bool]) -> bool:
        cells = Counter(cell if type(cell) in (str, int, float, bool) else None for cell in self._cells(key))
        return 3 * sum(count for cell, count in cells.items() if fits(cell)) >= 2 * cells.total() > 0

    def _varies(self, key: str) -> bool:
        """Whether some case has both true and false in a column."""
        seen = {(case, flag(record.get(key))) for case, record in zip(self._cases, self._records, strict=True)}
        return any(holds and (case, False) in seen for case, holds in seen)

    def _is_one_answer_a_row(self, label: str) -> bool:
        if self._are_values(label) and self._varies(label) and any(not self._are_values(key) for key in self._others):
            mend = f"if another column names each row's label, add --set {self._option}=label:HEADING"
            self._file.invalid("the rows of one case have both true and false as their label", mend)
            return False
        return True

    def _lone_flag_column(self) -> str | None:
        """In rows that repeat a case, a column that is true in some and false in others says which labels hold."""
        found = [
            key for key in self._others if self._is_mostly(key, lambda c: flag(c) is not None) and self._varies(key)
        ]
        found = [key for key in found if Fields({key: None}).key(*_GOLD, *_PREDICTED, *CONFIDENCE) is None]
        mend = f"say which does with --set {self._option}=value:HEADING"
        if len(found) > 1:
            self._file.invalid("several columns could say whether each row's label holds", mend)
        elif found:
            self._file.warn(f"the column {_shown(found)} was read as whether each row's label holds", mend)
        return found[0] if found else None

    def _answer(self, label: Any, cell: Any, share: float | None, place: Place, are_flags: bool) -> list[Answer]:
        if flag(cell) is not None and (are_flags or number(cell) is None):
            return [Answer(label, flag(cell), share)]
        if self._side.is_gold or number(cell) is None:
            kinds = "true or false" if self._side.is_gold else "true, false or a confidence"
            place.invalid(f"a label's value is not {kinds}", "write 1 or 0, or true or false")
            return []
        return [Answer(label, None, number(cell))]

    def _long(self, label: str, value: str, share: str | None) -> Reader:
        are_flags = self._are_flags(value)

        def read(record: Record, place: Place) -> list[Answer]:
            name, cell = plain(record.get(label)), plain(record.get(value))
            if is_missing(name) and is_missing(cell):
                return []
            return self._answer(name, cell, confidence(plain(record.get(share or "")), place), place, are_flags)

        return read

    def _listed(self, label: str, share: str | None) -> Reader:
        cells = [cell for cell in self._distinct(label) if type(cell) is str] if self._is_table else []
        has_marks = any(_MARKS.search(cell) for cell in cells)
        marks = _MARKS if has_marks or Fields({label: None}).key("labels", "predicted_labels") is None else _COMMA
        # One row for each case is a choice among classes, unless every row rates the same label.
        is_choice = not self._repeats and len(self._distinct(label)) > 1
        is_binary = self._side.is_gold and {flag(cell) for cell in self._distinct(label)} == {True, False}

        def read(record: Record, place: Place) -> list[Answer]:
            cell = plain(record.get(label))
            if label not in record:
                place.invalid("a record lacks its labels", "give it an empty list if it has none")
            if is_missing(cell):
                if is_binary:
                    place.warn("a label is missing among yes and no, so any answer to its case is wrong", "fill it in")
                elif type(cell) is str and cell.strip():
                    place.warn("a label that is a word for no value, such as NA, was read as no label", _AS_A_LIST)
                return []
            found = answers(_split(cell, marks) if self._is_table and type(cell) is str else cell, place)
            if len(found) == 1 and (own := confidence(plain(record.get(share or "")), place)) is not None:
                return [Answer(found[0].label, True if is_choice else None, own)]
            return with_confidences(found, record.get("confidences"), place)

        return read

    def _wide(self) -> Reader | None:
        labels = [key for key in self._others if self._are_values(key)]
        if not labels:
            mend = self._file.naming("label", otherwise="give label or labels, or a column of 0 and 1 for each label")
            has_spans = self._key("spans", "entities", "findings") is not None
            self._file.invalid("the file has no labels", "score its spans with the suite spans" if has_spans else mend)
            return None
        if self._side.is_gold and (named := [key for key in self._named if self._are_values(key)]):
            self._file.warn(f"these columns are named as attributes, and so are not scored as labels: {_shown(named)}")
        if self._side.is_gold and self._side.is_shared:
            mark_as_read(labels, self._file)
        elif unread := [key for key in self._others if key not in labels]:
            warn_of_unread(unread, self._file)
        are_flags = {key: self._are_flags(key) for key in labels}
        has_zeros = {key: any(flag(cell) is False for cell in self._distinct(key)) for key in labels}

        def read(record: Record, place: Place) -> list[Answer]:
            found = []
            for key in labels:
                if not is_missing(cell := plain(record.get(key))):
                    found += self._answer(key, cell, None, place, are_flags[key])
                elif has_zeros[key]:
                    place.warn("a label's column has a blank among its zeros, which was read as 0", "fill it in")
            return found

        return read


_MARKS = re.compile(r"[;|\n]|(?<=\S)#(?=\S)")
_COMMA = re.compile(",")
_VECTOR = re.compile(r"c?\((['\"].*)\)", re.DOTALL)
_NUMBERS = re.compile(r"\[[\d.\s]+\]")
_AS_A_LIST = 'if it is a label, write it as a list: ["NA"]'


def _split(cell: str, marks: re.Pattern[str]) -> Any:
    """A cell's labels: a list or a mapping as JSON, Python or R writes it, or names between marks."""
    # NumPy prints an array with no commas, and Python would join its strings into one.
    if _NUMBERS.fullmatch(cell):
        cell = f"[{','.join(cell[1:-1].split())}]"
    elif vector := _VECTOR.fullmatch(cell):
        cell = f"[{vector[1]}]"
    if cell[0] + cell[-1] in ("[]", "{}") and len(cell) < 100_000:
        with suppress(ShapeError):
            return parse_json(cell)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(re.sub(r"'\s+'", "', '", cell))
        cell, marks = cell[1:-1], _COMMA
    return [part for part in marks.split(cell) if part.strip()]


def _shown(headings: Iterable[str]) -> str:
    return ", ".join(shown_id(str(heading).replace(" ", "_", 2)) or "?" for heading in headings)
