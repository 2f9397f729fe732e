"""Alarms that were recorded elsewhere, or saved by an earlier run."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchreg import Source, is_missing, shown_id
from benchreg_biosurveillance._counts.calendar import DAY, WEEK, Calendar
from benchreg_biosurveillance._counts.reading.calendars import periods_of
from benchreg_biosurveillance._counts.reading.reference import BLANK, NO, YES, read_mark
from benchreg_biosurveillance._counts.reading.table import Table, column, key_columns
from benchreg_biosurveillance._counts.reading.times import Time, read_times
from benchreg_biosurveillance._counts.series import ANSWER_KEYS, UNTOUCHED, Answers, Prediction, Series
from benchreg_biosurveillance._quiet_rows import Suppression

SHARED = "recorded_alarms"
_NA = "say how to count it with --set na=no_alarm or na=alarm"


class _Row(NamedTuple):
    as_of: int
    period: int
    number: int


class RecordedAlarms:
    """A table of alarms. `read` places its rows in the series, and `prediction` then gives each series' answers."""

    def __init__(self, table: Table, suppression: Suppression) -> None:
        self.table = table
        self._suppression = suppression
        self._options = table.source.prediction_options
        self._rows: dict[str, dict[str, list[_Row]]] = {}
        self._alarms: list[str] = []
        self._written_marks: set[str] = set()
        self._bounds: list[float | None] = []
        self._scores: list[float | None] = []

    @classmethod
    def of(cls, source: Source) -> RecordedAlarms | None:
        """The run's recorded alarms, if it has any. They are left in `source.shared`."""
        place = source.predictions or source.predicted_records
        if place is None:
            return None
        columns = [
            *key_columns(),
            column("alarm", "alarms", "is_alarm", "alert", "signal", fallbacks=("exceedance", "flag")),
            column("as_of", "as_of_date", "as_of_period", "raised", "raised_at", "raised_on", "run_date"),
            column("upper_bound", "upper_limit", fallbacks=("threshold", "bound", "ucl")),
            column("score"),
            column("injection"),
        ]
        suppression, pairs = Suppression.split_off("alarm_columns", source.prediction_options.get("alarm_columns"))
        table = Table(source, place, columns, pairs, "alarm_columns")
        source.shared[SHARED] = alarms = cls(table, suppression)
        return alarms

    def read(self, series: Mapping[str, Series], time_role: str) -> None:
        """Place every row in its series and period."""
        table = self.table
        roles = table.time_roles()
        if "alarm" not in table or not roles:
            cause = "a table of alarms needs the column alarm, and date or period"
            table.stop(None, "column_missing", cause, "add it, or name it as in --set alarm_columns=alarm=HEADING")
        if ("injection" in table) != bool(table.source.options["inject"]):
            cause = "the alarms were not recorded on the same injected outbreaks"
            table.stop(None, "other_injections", cause, "give inject as when they were saved, or run a detector")
        if not len(table):
            return
        unit = next(iter(series.values())).calendar.written_unit
        times = read_times(table, time_role if time_role in roles else roles[0], unit=unit)
        raised = read_times(table, "as_of", unit=unit, may_be_blank=True) if "as_of" in table else times
        table.cells("alarm")
        self._alarms = table.sheet.convert("alarm", read_mark)
        self._written_marks = set(self._alarms)
        self._apply_suppression()
        self._bounds, self._scores = self._numbers("upper_bound"), self._numbers("score")
        injections = table.cells("injection")
        for row, time in enumerate(raised):
            if not time.kind:
                if self._alarms[row] == YES:
                    table.fault(row, "invalid_date", "an alarm has no as_of", "say when it was raised")
                raised[row] = times[row]
        for name, rows in table.rows_by_series(list(series)).items():
            own = series[name]
            periods = periods_of(table, own.calendar, times, rows)
            self._check_dates(own.calendar, times, rows)
            as_of = periods_of(table, own.calendar, raised, rows)
            placed = self._rows[name] = {UNTOUCHED: []}
            seen = set()
            for row, period, when in zip(rows, periods, as_of, strict=True):
                key = injections[row], period, raised[row] if raised is not times else None
                self._check_row(row, period - own.first, when - own.first, own, is_repeated=key in seen)
                seen.add(key)
                placed.setdefault(injections[row], []).append(_Row(when - own.first, period - own.first, row))
        self._require_monitored_periods(series)
        table.account("predictions")
        table.stop_if_faulty()

    def _apply_suppression(self) -> None:
        """An alarm that was kept back is no alarm."""
        table = self.table
        is_raised = [mark == YES for mark in self._alarms]
        table.sheet, is_kept = self._suppression.apply(table.sheet, is_raised, table.source, "predictions")
        self._suppression.check(table.sheet, is_kept, has_alarm=True)
        for row, is_alarm in enumerate(is_kept):
            if is_raised[row] and not is_alarm:
                self._alarms[row] = NO
        if table.source.options["curve"] and is_kept != is_raised:
            cause = "a curve sets its own thresholds on the scores, and would count the suppressed alarms"
            table.stop(None, "no_score", cause, "leave out curve, or make those rows no alarms, with the lowest score")

    def _check_dates(self, calendar: Calendar, times: Sequence[Time], rows: Sequence[int]) -> None:
        """A date on another day of the week may be that week's, or the day on which the week before was judged."""
        if calendar.unit != WEEK or calendar.has_week_names or self.table.source.options["week_date"]:
            return
        for row in rows:
            if times[row].kind == DAY and times[row].number % 7 != calendar.weekday:
                mend = "date it as the counts do or, for the week that holds it, give --set week_date=start or end"
                self.table.stop(row, "ambiguous_date", "an alarm's date is not that of any week of the counts", mend)

    def _check_row(self, row: int, period: int, as_of: int, series: Series, *, is_repeated: bool) -> None:
        if not 0 <= period < len(series.counts):
            self.table.fault(
                row, "unknown_period", "an alarm's row is about a period that the counts lack", "remove it"
            )
        elif as_of < period:
            self.table.fault(row, "known_too_early", "an alarm was raised before its own period", "correct its as_of")
        elif is_repeated:
            mend = "keep one, and give each detector a file of its own"
            self.table.fault(row, "repeated_row", "two rows of alarms are about one series, period and as_of", mend)
        elif self._alarms[row] not in (YES, NO, BLANK):
            self.table.fault(row, "invalid_alarm", "an alarm is not 0, 1, true or false", "correct it")

    def _numbers(self, role: str) -> list[float | None]:
        numbers: list[float | None] = []
        for row, cell in enumerate(self.table.cells(role)):
            try:
                number = math.nan if is_missing(cell) else _decimal(cell)
            except ValueError:
                self.table.fault(row, "invalid_alarm", f"a row's {role} is not a number", "correct it, or clear it")
                number = math.nan
            if math.isinf(number) and role == "score":
                number = math.copysign(1e300, number)
            numbers.append(number if math.isfinite(number) else None)
        return numbers

    def _require_monitored_periods(self, series: Mapping[str, Series]) -> None:
        """A list of alarms alone does not say which periods passed without one."""
        if self.table.source.options["from"] is not None or self._written_marks & {NO, BLANK}:
            return
        for name, own in series.items():
            span = self.span(own)
            periods = {row.period for row in self._rows.get(name, {}).get(UNTOUCHED, ())}
            if len(periods) < len(span) or span.stop < len(own.counts):
                cause = "every row is an alarm, so the table does not say which periods were monitored"
                self.table.stop(None, "missing_alarm", cause, "give from and to, with --set na=no_alarm")

    def span(self, series: Series) -> range:
        """From the first period that has a row to the last. With `na`, missing rows may lie at either end too."""
        periods = [row.period for row in self._rows.get(series.id, {}).get(UNTOUCHED, ())]
        options = self.table.source.options
        is_open = options["from"] is not None and (NO not in self._written_marks or not periods)
        if not periods and not is_open:
            cause = "a series has no row among the alarms"
            mend = "add its rows, remove it from the counts, or give from with --set na=no_alarm"
            self.table.stop(None, "missing_alarm", cause, mend, shown_id(series.id))
        return range(min(periods, default=0), len(series.counts) if is_open else max(periods) + 1)

    def prediction(self, series: Series) -> Prediction:
        """The answers for a series' monitored periods."""
        rows = self._rows.get(series.id, {})
        wanted = {UNTOUCHED: series.monitored}
        for injection in series.injections:
            wanted[injection.id] = range(injection.start, injection.end + 1)
        if series.injections and wanted.keys() != rows.keys():
            cause = "the alarms were not recorded on the same injected outbreaks"
            self.table.stop(None, "other_injections", cause, "give inject, sizes and seed as when they were saved")
        return {name: self._answers(series, rows.get(name, []), periods) for name, periods in wanted.items()}

    def _answers(self, series: Series, rows: Sequence[_Row], periods: range) -> Answers:
        recheck, na = self._options.get("recheck"), self._options.get("na")
        kept = [row for row in rows if row.period in periods]
        absent = sorted(set(periods) - {row.period for row in kept})
        if absent and na is None:
            detail = f"{shown_id(series.id)} {series.label(absent[0])}".strip()
            self.table.fault(None, "missing_alarm", "a monitored period has no row among the alarms", _NA, detail)
        found: list[tuple[int, int, int, float | None, float | None]] = []
        for period in absent:
            found.append((period, series.known_from[period], int(na == "alarm"), None, None))
        for as_of, period, row in kept:
            if recheck is not None and as_of > series.known_from[period] + recheck:
                continue
            if self._alarms[row] == BLANK and na is None:
                self.table.fault(row, "missing_alarm", "an alarm is NA or blank", _NA)
            alarm = self._alarms[row] == YES or (self._alarms[row] == BLANK and na == "alarm")
            if (
                self.table.source.options["curve"]
                and self._scores[row] is None
                and (alarm or "score" not in self.table)
            ):
                self.table.stop(row, "no_score", "a row has no score, which curve=true needs", "add the column score")
            found.append((period, as_of, int(alarm), self._bounds[row], self._scores[row]))
        if self.table.source.options["curve"] and absent and na == "alarm":
            self.table.stop(
                None, "no_score", "an alarm with no row has no score, which curve=true needs", "add its row"
            )
        found.sort(key=lambda answer: (answer[1], answer[0], answer[2]))
        return {key: [answer[place] for answer in found] for place, key in enumerate(ANSWER_KEYS)}


def _decimal(cell: str) -> float:
    """A number whose last point or comma is its decimal mark, and whose other marks separate thousands."""
    text = "".join(unicodedata.normalize("NFKC", cell).replace("\u2212", "-").split())
    if text.rfind(",") > text.rfind("."):
        return float(text.replace(".", "").replace(",", "."))
    return float(text.replace(",", ""))
