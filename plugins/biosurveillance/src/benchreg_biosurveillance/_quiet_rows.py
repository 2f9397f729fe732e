"""Which rows of a system's recorded output are no alerts, as far as its other columns tell.

A log often has a row for all that the system saw, or for alerts that it kept back. No such column is read unasked,
since it may as well say how an alert turned out. The run is refused until an option says which it is.
"""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from itertools import compress

from attrs import evolve, frozen

from benchreg import Sheet, Source, fold_name, is_missing, match_name

SUPPRESSED = "suppressed"

_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "t", "x", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "f", "", "0", "0.0"), False),
}
_RAISED = ("raised", "alarm", "alert", "alerted", "signal", "flag", "flagged", "fired", "triggered", "sent")
_NOT_RAISED = [f"{negation}_{word}" for negation in ("no", "not") for word in _RAISED]
# These say "no alert" under any heading that describes a row. The others may be a level or a topic as well.
_KEPT_BACK = (
    *("suppressed", "muted", "silenced", "snoozed", "inhibited", "throttled", "ignore", "ignored", "discard"),
    *("discarded", "dropped", "filtered", "filtered_out", "excluded", "skipped", "cancelled", "canceled", "withheld"),
    *("reject", "rejected", "below_threshold", "quiet", *_NOT_RAISED),
)
_QUIET = ("silent", "none", "normal", "off", "negative", "neg", "ok", "noise", "irrelevant", "not_relevant")
_ALARM_WORDS = {
    **dict.fromkeys((*_RAISED, "on", "positive", "pos", "relevant", "accept", "accepted"), True),
    **dict.fromkeys((*_KEPT_BACK, *_QUIET, "not_positive"), False),
}

#: Headings under which true means an alert.
_OF_AN_ALARM = re.compile(
    r"alarm|alert|flag|signal|raise|trigger|fired|predict|detect|queue|notif|anomal|aberra|exceed|is_outbreak"
    r"|(?<![a-z])(?:sent|issued|emitted|keep|kept|selected|included?|relevant|positive)(?![a-z])"
)
#: Headings under which true means none.
_OF_SUPPRESSION = re.compile(
    r"(?<![a-z])(?:suppress|muted?(?![a-z])|silenc|snooz|inhibit|throttl|ignor|discard|drop(?:ped)?(?![a-z])|filtered"
    rf"|exclu|skip|cancel|delet|withheld|reject|dedup|quiet|is_test|dry_run|(?:{'|'.join(_NOT_RAISED)})(?![a-z]))"
)
_OF_A_VERDICT = re.compile(r"(?<![a-z])(?:status|state|decision|result|label|output|class|verdict|disposition|triage)")
_OF_A_KIND = re.compile(r"(?<![a-z])(?:outcome|type|kind|level|category|reason|tag|stage)")
# A column with more different words than this describes the alerts, and is no flag.
MOST_FLAG_WORDS = 5


def flag(cell: str) -> bool | None:
    """True or false as people write them, with a blank as false. None for any other word."""
    return False if is_missing(cell) else _FLAGS.get(cell.lower())


def alarm_flag(cell: str) -> bool | None:
    """`flag`, for which words such as raised and quiet count too."""
    known = flag(cell)
    return _ALARM_WORDS.get(fold_name(cell)) if known is None else known


@frozen
class Suppression:
    """What the `option` for a table's headings says under `suppressed`. A blank heading means that no row is."""

    option: str
    headings: Sequence[str]

    @classmethod
    def split_off(cls, option: str, pairs: Sequence[str] | None) -> tuple[Suppression, list[str]]:
        """The suppression among an option's `role=heading` pairs, and the other pairs."""
        headings, others = [], []
        for pair in pairs or ():
            role, equals, heading = pair.partition("=")
            if equals and fold_name(role) == SUPPRESSED:
                headings.append(heading.strip())
            else:
                others.append(pair)
        return cls(option, headings), others

    def apply(self, sheet: Sheet, is_raised: Sequence[bool], source: Source, name: str) -> tuple[Sheet, list[bool]]:
        """The sheet with the named columns accounted for under `name`, and which rows are still alerts."""
        is_kept = list(is_raised)
        for given in filter(None, self.headings):
            heading = match_name(given, sheet.others)
            if heading is None:
                mend = f"correct {SUPPRESSED} in the option {self.option}, and name a column that has no other role"
                sheet.fault(None, "table_column_missing", f"the table has no further column {given[:48]}", mend)
                continue
            cells = _cells(sheet, heading)
            marks = _marks(heading, set(cells))
            if not _is_marking(marks, set(cells)):
                cause = f"the column {heading[:48]} does not tell the suppressed rows from the others"
                sheet.fault(
                    None, "table_ambiguous", cause, "write true and false in it, or leave it blank for an alert"
                )
            is_kept = [is_alert and cell not in marks for is_alert, cell in zip(is_kept, cells, strict=True)]
            sheet = evolve(sheet, unread=tuple(other for other in sheet.unread if other != heading))
            source.account(name, roles={SUPPRESSED: [heading]})
        return sheet, is_kept

    def check(self, sheet: Sheet, is_raised: Sequence[bool], *, has_alarm: bool) -> None:
        """Refuse each column that is left out, if it says of a row that counts as an alert that it is none."""
        for heading in sheet.unread:
            name = _words(heading)
            patterns = (_OF_AN_ALARM, _OF_SUPPRESSION, _OF_A_VERDICT, _OF_A_KIND)
            if heading not in sheet.others or not any(pattern.search(name) for pattern in patterns):
                continue
            cells = _cells(sheet, heading)
            if _has_suppressed(name, set(cells), set(compress(cells, is_raised))):
                if "" not in self.headings:
                    self._refuse(sheet, heading, SUPPRESSED, SUPPRESSED)
            elif not has_alarm and _has_quiet_rows(name, set(cells)):
                is_readable = None not in map(alarm_flag, cells)
                self._refuse(sheet, heading, "alarm" if is_readable else SUPPRESSED, "alarm")

    def _refuse(self, sheet: Sheet, heading: str, role: str, absent_role: str) -> None:
        cause = f"the column {heading[:48]} is not read, and seems to say that some rows are no alerts"
        mend = f"to leave those rows out, use --set {self.option}={role}=HEADING; "
        mend += f"if they are alerts all the same, say so with --set {self.option}={absent_role}="
        sheet.fault(None, "table_ambiguous", cause, mend)


def _cells(sheet: Sheet, heading: str) -> list[str]:
    return list(map(str.strip, sheet.others[heading]))


def _words(heading: str) -> str:
    """A heading such as isMuted as is_muted."""
    return fold_name(re.sub("(?<=[a-z])(?=[A-Z])", "_", heading))


def _marks(heading: str, cells: Set[str]) -> set[str]:
    """Those of a column's cells that suppress their row: words such as muted or, under a flag or a reason, any."""
    words = _quiet_words(cells)
    if words and not _OF_SUPPRESSION.search(_words(heading)):
        return words
    return {
        cell for cell in cells if flag(cell) is not False and fold_name(cell) not in ("none", "off", "not_suppressed")
    }


def _is_marking(marks: Set[str], cells: Set[str]) -> bool:
    """Whether a column's marks can be trusted. Something other than a flag in every row may be a rule's name."""
    return marks != cells or all(flag(cell) or _quiet_words({cell}) for cell in cells)


def _quiet_words(cells: Set[str]) -> set[str]:
    return {cell for cell in cells if _ALARM_WORDS.get(fold_name(cell)) is False}


def _has_suppressed(name: str, cells: Set[str], of_alerts: Set[str]) -> bool:
    """Whether a column marks some alerts as kept back. `of_alerts` are its `cells` in the rows that count."""
    if not _OF_SUPPRESSION.search(name):
        return any(fold_name(cell) in _KEPT_BACK for cell in of_alerts)
    marks = _marks(name, cells)
    # Under a heading such as muted, words that are not known may be true and false in another language.
    return (_is_marking(marks, cells) or name.endswith("ed")) and not marks.isdisjoint(of_alerts)


def _has_quiet_rows(name: str, cells: Set[str]) -> bool:
    """Whether a column may be the alarm of a table that has none, and says of some rows that they are quiet."""
    if _OF_SUPPRESSION.search(name) or not any(cells):
        return False
    meanings = set(map(alarm_flag, cells))
    words = set(map(fold_name, _quiet_words(cells)))
    if _OF_AN_ALARM.search(name):
        # A scale such as none, low and high has quiet rows too.
        return meanings in ({True, False}, {False}) or bool(words and len(cells) <= MOST_FLAG_WORDS)
    if _OF_A_VERDICT.search(name):
        # A status that is ok in every row says only that the system ran.
        return meanings == {True, False} or bool(words - {"ok", "none"}) or bool(words and True in meanings)
    return "outcome" in name and bool(words - {"negative"}) and True in meanings
