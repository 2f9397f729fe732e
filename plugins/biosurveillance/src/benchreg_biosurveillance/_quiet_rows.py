"""Which rows of a system's recorded output are no alerts, as far as its other columns tell.

A log often has a row for all that the system saw, or for alerts that it kept back. No such column is read unasked,
since it may as well say how an alert turned out. The run is refused until an option says which it is.
"""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from itertools import compress

from attrs import evolve, frozen

from benchreg import Sheet, Source, fold_name, is_missing, match_name, whole_number

SUPPRESSED = "suppressed"

_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "t", "x", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "f", "", "0", "0.0"), False),
}
_RAISED = ("raised", "alarm", "alert", "alerted", "signal", "flag", "flagged", "fired", "triggered", "sent")
_NOT_RAISED = [f"{negation}_{word}" for negation in ("no", "not") for word in _RAISED]
_MUTED = ("suppressed", "muted", "silenced", "snoozed", "inhibited", "throttled")
# As in "suppressed: holiday" and "auto-muted", but not in "not suppressed" or "immuno-suppressed".
_MUTED_PHRASE = re.compile(rf"(?:(?:auto|automatically|manually|alert|alarm|duplicate)_)?(?:{'|'.join(_MUTED)})(?:_|$)")
_NOT_MUTED = {
    *("none", "off", "n_a", "not_applicable"),
    *(f"{negation}{word}" for negation in ("not_", "un") for word in _MUTED),
}
_DASH_OR_ZERO = re.compile(r"[-\u2013\u2014.]+|0+[.,]0+")
# These say "no alert" under any heading that describes a row. The others may be a level or a topic as well.
_KEPT_BACK = (
    *(*_MUTED, "ignore", "ignored", "discard"),
    *("discarded", "dropped", "filtered", "filtered_out", "excluded", "skipped", "cancelled", "canceled", "withheld"),
    *("reject", "rejected", "below_threshold", "quiet", *_NOT_RAISED),
)
_QUIET = ("silent", "none", "normal", "off", "negative", "neg", "ok", "noise", "irrelevant", "not_relevant")
_ALARM_WORDS = {
    **dict.fromkeys((*_RAISED, "on", "positive", "pos", "relevant", "accept", "accepted"), True),
    **dict.fromkeys((*_KEPT_BACK, *_QUIET, "not_positive"), False),
}

#: Headings under which true means an alert.
_OF_RAISING = re.compile(
    r"alarm|alert|flag|signal|raise|trigger|fired|predict|detect|queue|notif|anomal|aberra|exceed|is_outbreak"
    r"|(?<![a-z])(?:sent|issued|emitted|keep|kept|selected|relevant)(?![a-z])"
)
_OF_AN_ALARM = re.compile(_OF_RAISING.pattern + r"|(?<![a-z])(?:included?|positive)(?![a-z])")
#: Headings under which true means none.
_OF_SUPPRESSION = re.compile(
    r"(?<![a-z])(?:suppress|muted?(?![a-z])|silenc|snooz|inhibit|throttl|ignor|discard|drop(?:ped)?(?![a-z])|filtered"
    r"|exclu(?!sive)|skip|cancel|delet|withheld|reject|dedup(?![a-z]*_(?:key|hash))|quiet|is_test|dry_run"
    rf"|(?:{'|'.join(_NOT_RAISED)})(?![a-z]))"
)
_OF_A_VERDICT = re.compile(r"(?<![a-z])(?:status|state|decision|result|label|output|class|verdict|disposition|triage)")
_OF_A_KIND = re.compile(r"(?<![a-z])(?:outcome|type|kind|level|category|reason|tag|stage)")
#: Words of a heading that is about the report, or about what came of the alert, as in lab_result.
_OTHER_SUBJECTS = {
    *("lab", "laboratory", "test", "pcr", "assay", "culture", "serology", "sample", "specimen", "case", "patient"),
    *("sentiment", "verification", "investigation"),
}
_OF_THOSE_SUBJECTS = ("discarded", "rejected", "excluded", "cancelled", "canceled")
_COUNTS = {"n", "num", "count", "total", "tokens"}
#: With only ones and zeros, a heading such as quiet_period may be a flag.
_AMOUNTS = {"window", "period", "rows", "duplicates"}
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
            if _is_quantity(name, set(cells)):
                continue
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


def _is_quantity(name: str, cells: Set[str]) -> bool:
    """Whether a column counts something other than alerts, as suppressed_count and n_positive do."""
    words = set(name.split("_"))
    if words.isdisjoint(_COUNTS | _AMOUNTS) or (_OF_RAISING.search(name) and not _OF_SUPPRESSION.search(name)):
        return False
    numbers = {whole_number(cell) for cell in cells if not is_missing(cell)}
    if None in numbers:
        return False
    return bool(words & _COUNTS or numbers - {0, 1})


def _has_other_subject(name: str) -> bool:
    return not _OF_RAISING.search(name) and not _OTHER_SUBJECTS.isdisjoint(name.split("_"))


def _marks(heading: str, cells: Set[str]) -> set[str]:
    """Those of a column's cells that suppress their row: words such as muted or, under a flag or a reason, any."""
    name = _words(heading)
    filled = {cell for cell in cells if not _says_not_suppressed(cell)}
    kept_back = set(filter(_is_kept_back, cells))
    if _OF_SUPPRESSION.search(name):
        is_state = _OF_A_VERDICT.search(name) or (filled == cells and "reason" not in name)
        return kept_back if kept_back and is_state else filled
    words = _quiet_words(cells)
    if _OF_AN_ALARM.search(name) and "reason" not in name:
        return words or filled
    if True not in map(alarm_flag, cells) and kept_back:
        # Beside muted, and with no other word for an alert, ok is one that went out.
        went_out = ("ok", "normal", "none") if words == cells else ("ok",)
        return {cell for cell in words if fold_name(cell) not in went_out}
    if _OF_A_VERDICT.search(name) or "level" in name:
        return words or filled
    # As a reason, or beside a flag, none says that nothing kept the row back.
    return (words & filled) or filled


def _says_not_suppressed(cell: str) -> bool:
    return flag(cell) is False or fold_name(cell) in _NOT_MUTED or bool(_DASH_OR_ZERO.fullmatch(cell))


def _is_kept_back(cell: str) -> bool:
    word = fold_name(cell)
    return word in _KEPT_BACK or bool(_MUTED_PHRASE.match(word))


def _is_marking(marks: Set[str], cells: Set[str]) -> bool:
    """Whether a column's marks can be trusted. Something other than a flag in every row may be a rule's name."""
    return marks != cells or all(flag(cell) or _quiet_words({cell}) for cell in cells)


def _quiet_words(cells: Set[str]) -> set[str]:
    return {cell for cell in cells if _ALARM_WORDS.get(fold_name(cell)) is False or _is_kept_back(cell)}


def _has_suppressed(name: str, cells: Set[str], of_alerts: Set[str]) -> bool:
    """Whether a column marks some alerts as kept back. `of_alerts` are its `cells` in the rows that count."""
    if not _OF_SUPPRESSION.search(name):
        kept_back = map(fold_name, filter(_is_kept_back, of_alerts))
        if _has_other_subject(name):
            # A sample is rejected and a case is discarded, but only an alert is muted.
            return any(word not in _OF_THOSE_SUBJECTS for word in kept_back)
        return any(kept_back)
    marks = _marks(name, cells)
    # Under a heading such as muted, words that are not known may be true and false in another language.
    return (_is_marking(marks, cells) or name.endswith("ed")) and not marks.isdisjoint(of_alerts)


def _has_quiet_rows(name: str, cells: Set[str]) -> bool:
    """Whether a column may be the alarm of a table that has none, and says of some rows that they are quiet."""
    if _OF_SUPPRESSION.search(name) or _has_other_subject(name) or not any(cells):
        return False
    if "priority" in name:
        cells = {cell for cell in cells if fold_name(cell) != "normal"}
    meanings = set(map(alarm_flag, cells))
    words = set(map(fold_name, _quiet_words(cells)))
    if _OF_AN_ALARM.search(name):
        # A scale such as none, low and high has quiet rows too.
        return meanings in ({True, False}, {False}) or bool(words and len(cells) <= MOST_FLAG_WORDS)
    if _OF_A_VERDICT.search(name):
        # A status that is ok in every row says only that the system ran.
        return meanings == {True, False} or bool(words - {"ok", "none"}) or bool(words and True in meanings)
    return "outcome" in name and bool(words - {"negative"}) and True in meanings
