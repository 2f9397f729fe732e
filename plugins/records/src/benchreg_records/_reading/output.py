"""What an extractor returns. One answer cannot show how it writes, so each leaves hints for the run's check."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from benchreg import BenchmarkReport, ContractBreach, Refusal, count_outcome
from benchreg_records._form import Case, Field, Form, Values, named
from benchreg_records._reading.answers import AnswerCleaner
from benchreg_records._reading.fitting import is_of_form, may_mean
from benchreg_records._reading.raw import Raw, as_mapping, flatten
from benchreg_records._scoring.comparing import MATCH, compare
from benchreg_records._values.spelling import Style

# A field's name follows each.
_OTHER_ORDER, _OTHER_KEY = "hint.other_order:", "hint.other_key:"


def read_output(case: Case, output: Any, date_order: str | None) -> Values:
    """The values of what an extractor returned for a `case`. Without a `date_order`, its dates follow the gold's."""
    record = as_mapping(output)
    if record is None:
        mend = "return a mapping, a dataclass or a Pydantic model; an empty mapping says that nothing is known"
        raise ContractBreach("the answer is not a record", mend)
    written = flatten(record)
    cleaner = AnswerCleaner({}, Style(date_order=date_order))
    values = cleaner.clean(case.form.fields, written)
    if cleaner.unread:
        _note_other_keys(case.form, written, cleaner.unread)
    if cleaner.unclear_dates and date_order is None:
        return _with_unclear_dates(case, written, values)
    return values


def _with_unclear_dates(case: Case, written: Raw, values: Values) -> Values:
    """The values in the gold's order of day and month, if it has one. Another order that fits better is noted."""
    fields = case.form.fields
    readings = {order: AnswerCleaner({}, Style(date_order=order)).clean(fields, written) for order in ("dmy", "mdy")}
    chosen = readings.get(case.form.date_order or "", values)
    for field in fields:
        others = [reading for reading in readings.values() if reading.get(field.key) != chosen.get(field.key)]
        if any(_matches(field, case.gold, other) > _matches(field, case.gold, chosen) for other in others):
            count_outcome(_OTHER_ORDER + field.name)
    return chosen


def _matches(field: Field, gold: Values, values: Values) -> int:
    return sum(kind == MATCH for _, kind, _, _ in compare([field], gold, values))


def _note_other_keys(form: Form, written: Raw, unread: Iterable[str]) -> None:
    """Note each field that has no key, where a key such as weight_kg for weight may hold its answer."""
    meant = {field for key in unread if key in written for field in _fields_like(form, key)}
    if meant:
        for field in meant.difference(map(form.fields.find, written)):
            count_outcome(_OTHER_KEY + field.name)


@lru_cache(maxsize=1024)
def _fields_like(form: Form, key: str) -> list[Field]:
    if key in ("id", "text") or is_of_form(form.left_out, key):
        return []
    return [field for field in form.fields if may_mean(key, field.name)]


def check_outputs(report: BenchmarkReport, counts: Mapping[str, int], code: str) -> None:
    """Refuse, with this `code`, an extractor whose figures would measure how it writes. `counts` has its hints."""
    for name, count in _hinted(counts, _OTHER_KEY).items():
        is_missed = _total(report, name, "gold_count") and not _total(report, name, "prediction_count")
        if is_missed and 2 * count > report.fixture_count:
            cause = f"no answer has {named([name])}, and most have a key that shares its words, which may be it"
            raise Refusal(code, cause, "return it under the gold's name, or list it in --set skip_fields=NAME")
    for name, count in _hinted(counts, _OTHER_ORDER).items():
        # One such date among clear ones is the system's error.
        if count > 1 or 2 * count > _total(report, name, "prediction_count"):
            cause = f"dates of {named([name])} could be day/month or month/day"
            raise Refusal(code, cause, "return them as YYYY-MM-DD, or say which with --set date_order=dmy or mdy")


def _hinted(counts: Mapping[str, int], prefix: str) -> dict[str, int]:
    return {name.removeprefix(prefix): count for name, count in counts.items() if name.startswith(prefix)}


def _total(report: BenchmarkReport, name: str, figure: str) -> int:
    """A field's count. That of a list of objects is the sum for their fields."""
    by_field = report.metrics["by_field"]
    return sum(figures[figure] for own, figures in by_field.items() if own == name or own.startswith(f"{name}."))
