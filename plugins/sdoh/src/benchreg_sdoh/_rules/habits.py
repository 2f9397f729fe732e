"""Tobacco, alcohol, drugs and food insecurity: the determinants that are current, past, none or unknown."""

from benchreg_sdoh._rules.clauses import Clause
from benchreg_sdoh._rules.lists import OWN_STANCE, continues_list, covers_list, opens_list, status_to_carry
from benchreg_sdoh._rules.mention import ASIDE, HABITS, Mention, is_aside, is_denied, trigger_of
from benchreg_sdoh._rules.revisions import merged, revise

_ANSWERS = (OWN_STANCE | {"negation", "product", "misuse", "lapsed"}) - {"subject"}
_PRESENT = frozenset({"now", "finite", "resumed", "recent"})
_ENDED = frozenset({"never", "quit", "lapsed", "was"})
_SUPPORT = frozenset({"use", "misuse", "negation", "quit", "hardship"})


def habits(clauses: list[Clause], previous: list[Mention]) -> list[Mention]:
    """Return a sentence's habits. Those of the sentence before may be revised by it ("She quit in May.")."""
    found: list[Mention] = []
    unqualified: list[Mention] = []
    carried = None
    for index, clause in enumerate(clauses):
        if carried and not continues_list(clauses, index, carried):
            carried = None
        if clause.category in HABITS:
            status = _status(clause, carried)
            if status != ASIDE and _is_meant(clause, carried):
                firm = not clause.tags.isdisjoint(_PRESENT)
                found.append(Mention(clause.category, status, trigger_of(clause), [clause], firm))
                unqualified = _still_unqualified(unqualified, found[-1], clause)
            carried = status if opens_list(clause) else None
        elif clause.category:
            # "Does not drink coffee or alcohol" is a list; "does not work and smokes" is not.
            carried = "none" if clause.category == "beverage" and (carried == "none" or is_denied(clause)) else None
            unqualified, previous = [], []
        elif clause.tags:
            if found or previous:
                revise((found or previous)[-1], clause, same_sentence=bool(found))
            carried = status_to_carry(clause) or carried
    return merged(found, previous) if found else found


def _still_unqualified(unqualified: list[Mention], mention: Mention, clause: Clause) -> list[Mention]:
    """Keep the run of bare list items, until a last item gives its status to them all or a statement ends the run."""
    if unqualified and covers_list(clause, len(unqualified)):
        for earlier in unqualified:
            earlier.status = mention.status
        return []
    if mention.status != "current" or not clause.tags.isdisjoint(OWN_STANCE):
        return []
    unqualified.append(mention)
    return unqualified


def _status(clause: Clause, carried: str | None) -> str:
    tags = clause.tags
    if "unknown" in tags and (tags.isdisjoint(("finite", "quit", "past")) or clause.leads_with("unknown")):
        return "unknown"
    if "resumed" in tags:
        return "current"
    if is_aside(clause) or (clause.topics[0] is clause.label and tags.isdisjoint(_ANSWERS)):
        return ASIDE
    denied = is_denied(clause)
    if "enough" in clause.topics[0].tags:
        return _food_status(clause, denied or carried == "none")
    if denied and _denies_only_degree(clause):
        return "current"
    if denied:
        ended = "quit" in tags or "lapsed" in tags or (clause.label and "now" in tags)
        return "past" if ended and "never" not in tags else "none"
    if carried in ("none", "unknown", ASIDE):
        return carried
    # Drug use is often told as an episode: "cocaine in 1985".
    is_episode = clause.category == "drug" and "dated" in tags and "affirms" not in tags
    return _time(tags) or carried or ("past" if is_episode else "current")


def _denies_only_degree(clause: Clause) -> bool:
    """Recognise "does not drink much"."""
    degree = clause.first_with("degree")
    return degree is not None and degree.first == clause.topics[-1].after and clause.tags.isdisjoint(_ENDED)


def _time(tags: set[str]) -> str | None:
    if "quit" in tags:
        return "past"
    if "now" in tags or "recent" in tags or ("finite" in tags and "was" not in tags):
        return "current"
    if "onset" in tags and ("past" not in tags or "ago" in tags):
        return "current"
    return "past" if "past" in tags or "was" in tags else None


def _food_status(clause: Clause, denied: bool) -> str:
    """Read a phrase about having enough: "cannot afford food" is a need, and "no trouble affording food" is none."""
    if denied == ("hardship" in clause.tags):
        return "none"
    return "past" if "past" in clause.tags else "current"


def _is_meant(clause: Clause, carried: str | None) -> bool:
    """Say whether a word with an everyday sense ("pot", "opioids") names a habit here."""
    for topic in clause.topics:
        if "medicine" in topic.tags:
            if "misuse" in clause.tags:
                return True
        elif "vague" not in topic.tags or carried or clause.label or not clause.tags.isdisjoint(_SUPPORT):
            return True
    return False
