"""Choosing between two ways of reading a field's predicted numbers or dates, so that one slip decides nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

from attrs import frozen

from benchreg_records._form import Field, Fields, Values
from benchreg_records._reading.raw import Raw
from benchreg_records._values.equality import are_equal
from benchreg_records._values.numbers import may_be_grouped
from benchreg_records._values.spelling import Speller, Style

#: Each record of the gold with its prediction, which is still as it is written.
Pairs: TypeAlias = Sequence[tuple[Values, Raw]]

#: Fewer values than this may be slips. A way of writing prevails if it has so many times the other's values.
FIRM = 3


@frozen(eq=False, repr=False)
class Ballot:
    """One `field` of the form's `fields`, its distinct `written` values, and how many have `proven` each style."""

    fields: Fields
    field: Field
    written: Collection[str]
    proven: Counter[str]
    pairs: Pairs

    def choose(self, styles: Mapping[str, Style], usual: str) -> str | None:
        """The name of one of two `styles`, or None if it matters and cannot be known.

        The `usual` one holds unless more values speak for the other. A value speaks for the style that it proves or,
        if it can be read in both, for the one that makes it the gold's value.
        """
        (other,) = styles.keys() - {usual}
        if not self.proven[other] and not self.proven[usual]:
            return usual
        readings = self._readings(styles)
        if self.proven[usual] >= self.proven[other] + len(readings):
            return usual
        fitting = self._fitting(readings)
        votes = self.proven + fitting
        if votes[other] <= votes[usual]:
            return usual
        is_undisputed = self.proven[other] > self.proven[usual] and not fitting[usual]
        return other if is_undisputed or votes[other] >= FIRM * votes[usual] else None

    def _readings(self, styles: Mapping[str, Style]) -> dict[str, dict[str, Any]]:
        """The values that depend on the style, with their spelling in each."""
        spellers = {name: Speller(self.field, style) for name, style in styles.items()}
        readings = {}
        for answer in filter(may_be_grouped, self.written) if _differ_in_marks(styles) else self.written:
            spelled = {name: speller.spell(answer) for name, speller in spellers.items()}
            if len(set(spelled.values())) > 1:
                readings[answer] = spelled
        return readings

    def _fitting(self, readings: Mapping[str, Mapping[str, Any]]) -> Counter[str]:
        """For each style, how many distinct values it alone makes the gold's."""
        fitting = set()
        for gold, prediction in self.pairs if readings else ():
            for answer in _values_of(self.field, self.fields, prediction):
                if answer not in readings:
                    continue
                expected = _values_of(self.field, self.fields, gold)
                names = [name for name, value in readings[answer].items() if self._is_among(value, expected)]
                if len(names) == 1:
                    fitting.add((names[0], answer))
        return Counter(name for name, _ in fitting)

    def _is_among(self, value: Any, expected: Collection[str]) -> bool:
        return isinstance(value, str) and any(are_equal(self.field, own, value) for own in expected)


def _differ_in_marks(styles: Mapping[str, Style]) -> bool:
    return len({style.decimal_marks for style in styles.values()}) > 1


def _values_of(wanted: Field, fields: Fields, record: Raw) -> list[str]:
    """What a record has for one field, which may lie inside a list of objects."""
    values = []
    for key, written in record.items():
        field = fields.find(key)
        if field is None or (field is not wanted and field.kind != "object"):
            continue
        for item in written if isinstance(written, list) else [written]:
            if isinstance(item, dict):
                values += _values_of(wanted, field.children, item)
            elif isinstance(item, str) and field is wanted:
                values.append(item)
    return values
