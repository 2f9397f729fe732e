"""How far a status reaches along a list of habits."""

from benchreg_sdoh._rules.clauses import Clause
from benchreg_sdoh._rules.mention import ASIDE, HABITS, is_denied

_NEW_STATEMENT = frozenset({"subject", "finite", "affirms", "article", "resumed"})

OWN_STANCE = _NEW_STATEMENT | {"stance", "extent", "now", "recent", "onset", "was", "past", "quit", "unknown"}
"""Tags that make a clause more than a bare item of a list."""

_LISTED = frozenset({"comma", "and", "or"})
_TRAILING = frozenset({"answer", "past", "quit", "unknown"})
_LOOK_AHEAD_CLAUSES = 8


def opens_list(clause: Clause) -> bool:
    """Say whether a habit's status may reach the next, as that of "nonsmoker" and "alcohol: none" does not."""
    if clause.label:
        return False
    negation = clause.first_with("negation") if "negation" in clause.tags else None
    return negation is None or ("prefix" not in negation.tags and clause.leads_with("negation"))


def share_denials(clauses: list[Clause]) -> None:
    """Read "or" as "nor" in a denied list that mixes habits with work or housing: "does not work or smoke"."""
    denied = False
    items: list[Clause] = []
    for clause in clauses:
        is_bare = not clause.label and clause.tags.isdisjoint(OWN_STANCE) and "negation" not in clause.tags
        if denied and is_bare and not clause.link.isdisjoint(("comma", "or")):
            items.append(clause)
            if "or" in clause.link:
                for item in items:
                    item.link |= {"nor"}
                items = []
        else:
            denied, items = is_denied(clause) and opens_list(clause), []


def status_to_carry(clause: Clause) -> str | None:
    """Return what a clause with no topic passes on, as in "denies depression, tobacco or alcohol"."""
    tags = clause.tags
    if "unknown" in tags:
        return None if clause.closing.tags.isdisjoint(("colon", "or")) else "unknown"
    if "negation" in tags and ("never" in tags or tags.isdisjoint(("answer", "quit"))):
        return "none"
    return ASIDE if "aside" in tags and "comma" not in clause.closing.tags else None


def continues_list(clauses: list[Clause], index: int, carried: str) -> bool:
    """Say whether a clause is one more item under the status of those before it."""
    clause, before = clauses[index], clauses[index - 1]
    if carried == ASIDE and "cause" in clause.link:
        # "Rule out psychosis due to drug use" supposes the cause too.
        return True
    if clause.label or "but" in clause.link or ("colon" in clause.link and before.topics):
        return False
    if "or" in clause.link:
        return "subject" not in clause.tags
    if clause.tags.isdisjoint(OWN_STANCE):
        return "negation" not in clause.tags
    if carried != "none" or not clause.tags.isdisjoint(_NEW_STATEMENT) or "quit" in clause.tags:
        return False
    # "Denies tobacco and heavy drinking", "denies current and past smoking".
    if "and" in clause.link and ("excess" in clause.tags or (not before.topics and before.tags & {"now", "past"})):
        return True
    return _ends_in_or(clause, clauses[index + 1 : index + _LOOK_AHEAD_CLAUSES])


def _ends_in_or(clause: Clause, following: list[Clause]) -> bool:
    """Tell the one list of "denies tobacco, daily drinking or drugs" from "no tobacco, rare beer or wine"."""
    for later in following:
        if later.link.isdisjoint(_LISTED) or "negation" in later.tags or not later.tags.isdisjoint(_NEW_STATEMENT):
            return False
        if "or" in later.link:
            return later.category in HABITS and later.category != clause.category
    return False


def covers_list(clause: Clause, earlier_items: int) -> bool:
    """Say whether a cue after the topic also covers the bare items before it: "tobacco and alcohol are denied"."""
    if clause.label or clause.link.isdisjoint(_LISTED) or ("comma" in clause.link and earlier_items == 1):
        return False
    if not clause.tags.isdisjoint(("subject", "finite", "extent")):
        return False
    cue = next((term for term in clause.terms if not term.tags.isdisjoint(_TRAILING)), None)
    return cue is not None and cue.first > clause.topics[0].first
