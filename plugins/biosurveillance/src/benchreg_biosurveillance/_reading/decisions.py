"""A links table that `propose-links` began. Only what a person has accepted in it is a link."""

from __future__ import annotations

from benchreg import Sheet, Source, fold_name, unguard_formulas
from benchreg_biosurveillance._vocabulary import code

DECISION, REASON = "decision", "suggested_because"

_VERDICTS = {
    **dict.fromkeys(("accept", "accepted", "yes", "y", "true", "1", "1.0"), True),
    **dict.fromkeys(("reject", "rejected", "no", "n", "false", "0", "0.0"), False),
}
_UNDECIDED = ("", "?", "na", "n_a", "nan", "null", "unsure", "unreviewed", "pending")


def decided_links(source: Source, sheet: Sheet, *, may_be_partial: bool) -> Sheet:
    """The accepted rows, and a row of no event for each report whose suggestions were all rejected.

    A table without decisions is returned as it is. An undecided row is a fault, unless the links `may_be_partial`.
    """
    if not _has_decisions(sheet):
        return sheet
    if DECISION not in sheet:
        cause = f"the links are suggestions, and have no column {DECISION}"
        sheet.fault(None, "table_column_missing", cause, "add it, with accept or reject in each row")
    report_ids, event_ids = sheet["report_id"], sheet["event_id"]
    report_ids[:], event_ids[:] = map(unguard_formulas, report_ids), map(unguard_formulas, event_ids)
    words = sheet.convert(DECISION, _word)
    accepted = [row for row, word in enumerate(words) if _VERDICTS.get(word)]
    accepted_links = {(report_ids[row], event_ids[row]) for row in accepted}
    linked = {report_id for report_id, _ in accepted_links}
    of_no_event: dict[str, int] = {}
    for row, word in enumerate(words):
        report_id, event_id = report_ids[row], event_ids[row]
        if report_id not in linked:
            of_no_event.setdefault(report_id, row)
        if not event_id and REASON not in sheet:
            continue
        if word in _UNDECIDED and not may_be_partial:
            mend = "write accept or reject in each row or, to count such rows as rejected, use --set unlinked=no_event"
            sheet.fault(row, code("unreviewed_link"), "a suggested link has no decision", mend, report_id)
        elif word in _UNDECIDED:
            if event_id:
                source.count("unreviewed_links")
        elif word not in _VERDICTS:
            sheet.fault(row, code("invalid_flag"), "a link's decision is not known", "use accept or reject", report_id)
        elif not _VERDICTS[word]:
            _check_rejection(sheet, row, (report_id, event_id) in accepted_links, report_id in linked)
    decided = Sheet.join([(sheet, [*accepted, *of_no_event.values()])])
    decided["event_id"][len(accepted) :] = [""] * len(of_no_event)
    return decided


def _check_rejection(sheet: Sheet, row: int, is_also_accepted: bool, has_other_link: bool) -> None:
    report_id = sheet["report_id"][row]
    if is_also_accepted:
        sheet.fault(row, code("repeated_link"), "a link is both accepted and rejected", "keep one row", report_id)
    elif REASON not in sheet and not sheet[DECISION][row].lower().startswith("reject"):
        cause = f"a link's {DECISION} is no, which may or may not mean that the link is wrong"
        mend = "if it does, write reject; if not, give the column another heading"
        sheet.fault(row, "table_ambiguous", cause, mend, report_id)
    elif not sheet["event_id"][row] and not has_other_link:
        cause = "the suggestion that a report has no event is rejected, but no event is given"
        mend = "write its event_id and accept the row, or accept the row as it is"
        sheet.fault(row, code("unreviewed_link"), cause, mend, report_id)


def _has_decisions(sheet: Sheet) -> bool:
    """Whether the rows are suggestions. A team's own table may keep other notes under the heading `decision`."""
    if REASON in sheet or DECISION not in sheet:
        return REASON in sheet
    words = set(map(_word, set(sheet[DECISION])))
    return any(word.startswith(("accept", "reject")) for word in words) or words <= {*_VERDICTS, *_UNDECIDED}


def _word(cell: str) -> str:
    word = cell.lower()
    return word if word in _VERDICTS or not any(map(str.isalpha, word)) else fold_name(word)
