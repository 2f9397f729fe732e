"""What later words do to a habit that has been named: revise its status, or only add detail."""

from benchreg_sdoh._rules.clauses import Clause
from benchreg_sdoh._rules.mention import ASIDE, Mention

_BARE_TOPIC_WORDS = 2

REVISING = frozenset({"resumed", "scale", "quit", "last", "unanswered", "negation"})
"""A sentence with no topic revises the one before only if it has one of these tags."""


def revise(mention: Mention, clause: Clause, *, same_sentence: bool) -> None:
    """Apply a clause that has no topic of its own: "..., but quit in 1990", "..., not any more"."""
    tags = clause.tags
    if "resumed" in tags:
        status = None if mention.status == "none" else "current"
    elif "scale" in tags:
        # "Never true" answers a screening statement, however long that is.
        status = "none" if mention.category == "food_insecurity" else None
    elif "quit" in tags:
        about_habit = same_sentence or "loose" not in tags or "past" in tags or "dated" in tags
        status = "past" if about_habit and "never" not in tags else None
    elif "last" in tags and "past" in tags:
        status = "past"
    elif clause.word_count == sum(term.after - term.first for term in clause.terms):
        # With a word of its own ("not currently driving") the clause is about something else.
        status = _status_after_cues(mention, clause, same_sentence)
    else:
        status = None
    if status:
        mention.status = status
        mention.firm = status == "current"
    if status or same_sentence:
        mention.clauses.append(clause)


def _status_after_cues(mention: Mention, clause: Clause, same_sentence: bool) -> str | None:
    tags = clause.tags
    open_to_doubt = mention.status == "current" and not mention.firm
    if "unanswered" in tags:
        return ASIDE if open_to_doubt else None
    if "negation" in tags:
        if open_to_doubt and ("now" in tags or "lapsed" in tags):
            return "past"
        is_answer = clause.word_count == 1 and mention.clauses[0].word_count <= _BARE_TOPIC_WORDS
        return "none" if open_to_doubt and is_answer and "or" not in clause.closing.tags else None
    if not same_sentence:
        return None
    if mention.status == "past" and "now" in tags and "extent" in tags:
        return "current"
    if (
        "past" in tags
        and "onset" not in tags
        and (open_to_doubt or (mention.status == "none" and "but" in clause.link))
    ):
        return "past"
    return None


def merged(found: list[Mention], previous: list[Mention]) -> list[Mention]:
    """Return a sentence's mentions without those that only add detail to another, or to the sentence before."""
    if len(found) == 1 and not previous:
        return found
    kept: list[Mention] = []
    before = {mention.category: mention for mention in previous}
    latest: dict[str, Mention] = {}
    by_status: dict[tuple[str, str], Mention] = {}
    for mention in found:
        category = mention.category
        earlier = by_status.get((category, mention.status)) or latest.get(category)
        if earlier and _is_same_habit(earlier, mention):
            _combine(earlier, mention)
        elif not earlier and category in before and _is_detail(before[category], mention):
            _combine(before[category], mention)
        else:
            if category in before:
                _date_histories(before[category], mention)
            kept.append(mention)
            latest[category] = by_status[category, mention.status] = mention
    return kept


def _is_same_habit(earlier: Mention, later: Mention) -> bool:
    """Say whether two mentions of a category in one sentence tell of one habit."""
    statuses = {earlier.status, later.status}
    if len(statuses) == 1:
        return True
    if later.category == "drug" and ("none" in statuses or _is_minor(earlier) or _is_minor(later)):
        return False
    if statuses == {"current", "none"}:
        # "Smokes, but does not chew" is two facts; "drinks, but no alcohol abuse" is one.
        return later.category != "tobacco"
    if statuses == {"current", "past"}:
        return not (earlier if earlier.status == "current" else later).firm
    return True


def _is_detail(earlier: Mention, later: Mention) -> bool:
    """Recognise the second sentence of "She drinks. Mostly wine."."""
    if not _is_minor(later) or (earlier.status in ("none", "unknown") and later.status != earlier.status):
        return False
    return _is_same_habit(earlier, later)


def _combine(earlier: Mention, later: Mention) -> None:
    if earlier.status in ("none", "unknown") and later.status != earlier.status:
        earlier.status, earlier.trigger = later.status, later.trigger
    elif later.status == "past":
        earlier.status = "past"
    if _is_minor(earlier) and not _is_minor(later):
        earlier.trigger = later.trigger
    earlier.firm = earlier.firm or (later.firm and later.status == "current")
    earlier.clauses.extend(later.clauses)


def _date_histories(earlier: Mention, later: Mention) -> None:
    """Put a bare "history of smoking" in the past where the sentence beside it is."""
    if {earlier.status, later.status} == {"current", "past"}:
        for mention in (earlier, later):
            if "history" in mention.clauses[0].tags and not mention.firm:
                mention.status = "past"


def _is_minor(mention: Mention) -> bool:
    return "minor" in mention.trigger.tags
