"""One of the suite's tables: its columns, its faults, and the names of its series."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from benchreg import Column, Sheet, Source, UsageError, fold_name, match_name, read_table, suggest, unguard_formulas
from benchreg_biosurveillance._counts.declaration import code

#: The name of the series in a table that names none.
ONLY_SERIES = "series"
TIME_ROLES = ("date", "period", "week", "month")
WEEK_ENDS = ("week_ending", "week_end", "week_ending_date", "week_end_date", "end_of_week")
WEEK_STARTS = ("week_start", "week_starting", "week_start_date", "week_beginning", "week_commencing", "week_of")
DISEASES = ("pathogen", "disease", "organism", "syndrome", "condition")
PLACES = ("region", "location", "area", "district", "county", "state", "country", "jurisdiction")
_CASE_DATES = ("onset_date", "date_of_onset", "date_onset", "onset", "event_date", "episode_date", "case_date")
_WEAK_DATES = ("reference_date", "specimen_date", "sample_date", "diagnosis_date", "day", "time", "epoch")
_WEEKS = ("iso_week", "mmwr_week", "epi_week", "year_week", "week_number", "calendar_week")


class Unreadable(Exception):
    """Ends the reading under `validate`, once the faults have been reported."""


def column(name: str, *aliases: str, fallbacks: Sequence[str] = ()) -> Column:
    """An optional column. Which ones a table needs depends on the others that it has."""
    return Column(name, False, aliases, fallbacks=fallbacks)


def key_columns() -> list[Column]:
    """The columns that say which series and period a row is about."""
    return [
        column("series", "series_id", "series_name", fallbacks=(*DISEASES, *PLACES)),
        column("date", *_CASE_DATES, fallbacks=(*WEEK_STARTS, *WEEK_ENDS, "week_date", *_WEAK_DATES)),
        column("period"),
        column("week", *_WEEKS),
        column("month", "year_month"),
        column("year", fallbacks=("iso_year", "mmwr_year", "epi_year")),
    ]


class Table:
    """A table that has been read as text. `headings` are the user's `role=heading` pairs, given with `option`."""

    def __init__(
        self,
        source: Source,
        place: Path | Iterable[Any],
        columns: Sequence[Column],
        headings: Sequence[str] | None = None,
        option: str = "",
    ) -> None:
        self.source = source
        self.option = option
        mapping = _mapping(headings or (), [each.name for each in columns], option)
        self.chosen = set(mapping)
        self._series_roles = ["series", *(role for role in mapping if role.startswith("series "))]
        columns = [*columns, *map(column, self._series_roles[1:])]
        if option:
            columns = [_with_advice(each, option) for each in columns]
        sheet = read_table(source, place, columns, mapping=mapping, account=None, keep_others=True)
        if sheet is None:
            raise Unreadable
        self.sheet: Sheet = sheet
        self._roles = [each.name for each in columns]
        self._used: set[str] = set()

    def __contains__(self, role: str) -> bool:
        return role in self.sheet

    def __len__(self) -> int:
        return len(self.sheet)

    def cells(self, role: str) -> list[str]:
        """A column, which thereby counts as used."""
        self._used.add(role)
        return self.sheet[role]

    def heading(self, role: str) -> str:
        """The heading of a column in lower case with underscores, or ""."""
        return fold_name(self.sheet.roles.get(role, ""))

    def time_roles(self) -> list[str]:
        """The columns that could give a row's period, the best first."""
        found = [role for role in TIME_ROLES if role in self]
        return [role for role in found if role in self.chosen] or found

    def series_names(self) -> list[str] | None:
        """Each row's series, or None if the table does not say."""
        if "series" not in self:
            return None
        parts = [self.cells(role) for role in self._series_roles]
        for cells in parts:
            if "" in cells:
                self.stop(cells.index(""), "invalid_series", "a row names no series", "fill in the series on every row")
        return parts[0] if len(parts) == 1 else list(map(" / ".join, zip(*parts, strict=True)))

    def rows_by_series(self, known: Sequence[str]) -> dict[str, list[int]]:
        """The rows of each of the counts' series that this further table names."""
        names = self.series_names()
        if names is None:
            if len(known) > 1:
                cause = "the counts have several series, and another table does not say which a row is about"
                self.stop(None, "column_missing", cause, "add the column series")
            return {known[0]: list(range(len(self)))}
        rows = group_rows(names)
        if list(known) == [ONLY_SERIES] and len(rows) == 1:
            return {ONLY_SERIES: list(range(len(self)))}
        matched: dict[str, list[int]] = {}
        known_names = dict.fromkeys(known)
        for name, own in rows.items():
            match = name if name in known_names else match_name(unguard_formulas(name), known_names)
            if match is None:
                self.stop(own[0], "unknown_series", "a row names a series that the counts lack", "correct its name")
            matched.setdefault(match, []).extend(own)
        return matched

    def fault(self, row: int | None, failure: str, cause: str, mend: str, detail: str = "") -> None:
        """Refuse a run, or under `validate` note a fault and carry on."""
        self.sheet.fault(row, code(failure), cause, mend, detail)

    def stop(self, row: int | None, failure: str, cause: str, mend: str, detail: str = "") -> NoReturn:
        """A fault after which nothing more can be checked."""
        self.fault(row, failure, cause, mend, detail)
        raise Unreadable

    def stop_if_faulty(self) -> None:
        """End the reading if `validate` has noted a fault."""
        if self.source.has_faults:
            raise Unreadable

    def account(self, name: str) -> None:
        """Say how the table was read."""
        self.sheet.account(name, unused=[role for role in self._roles if role not in self._used])


def group_rows(names: Sequence[str]) -> dict[str, list[int]]:
    """The rows that have each name."""
    rows: dict[str, list[int]] = {name: [] for name in dict.fromkeys(names)}
    for row, name in enumerate(names):
        rows[name].append(row)
    return rows


def _with_advice(plain: Column, option: str) -> Column:
    advice = f"--set {option}={plain.name}=HEADING"
    return Column(plain.name, plain.required, plain.aliases, option=advice, fallbacks=plain.fallbacks)


def _mapping(pairs: Sequence[str], roles: Sequence[str], option: str) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        separator = "=" if "=" in pair else ":"
        role, _, heading = (part.strip() for part in pair.partition(separator))
        if role not in roles or not heading:
            raise UsageError(f"The option {option} takes pairs such as date=Onset. {suggest(role, roles)}")
        if role == "series" and role in mapping:
            role = f"series {len(mapping)}"
        if role in mapping:
            raise UsageError(f"The option {option} gives two headings for {role}.")
        mapping[role] = heading
    return mapping
