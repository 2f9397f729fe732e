"""What the rules conclude about one trigger."""

import attrs

from benchreg_sdoh._rules.clauses import Clause
from benchreg_sdoh._rules.terms import Term

HABITS = frozenset({"tobacco", "alcohol", "drug", "food_insecurity"})
"""The categories whose statuses are current, past, none and unknown."""

ASIDE = "aside"
"""The status of a habit that is named but not asserted. It never leaves the rules."""


@attrs.define(eq=False, repr=False)
class Mention:
    """A determinant with its status, and the clauses that speak of it, from which an event takes its arguments.

    `firm` means that the text puts it in the present outright. `home` is a living arrangement's kind and its term.
    """

    category: str
    status: str
    trigger: Term
    clauses: list[Clause]
    firm: bool = False
    home: tuple[str, Term] | None = None


def trigger_of(clause: Clause) -> Term:
    """Return the clause's first topic that is not minor, else its label, else its first product or topic."""
    for topic in clause.topics:
        if "minor" not in topic.tags:
            return topic
    if clause.label:
        return clause.label
    return next((topic for topic in clause.topics if "product" in topic.tags), clause.topics[0])


def is_denied(clause: Clause) -> bool:
    """Say whether a negation bears on the clause's topic, unlike the one in "drinks without getting drunk"."""
    if "negation" not in clause.tags:
        return "nor" in clause.link
    if clause.label or not clause.topics:
        return True
    last, end = clause.topics[-1].first, clause.closing.first
    for term in clause.terms:
        tags = term.tags
        if "negation" in tags and (term.first <= last or "answer" in tags or "quit" in tags or term.after == end):
            return True
    return False


def is_aside(clause: Clause) -> bool:
    """Say whether the topic is only advised on, supposed or left unanswered."""
    return "blank" in clause.tags or ("aside" in clause.tags and clause.leads_with("aside"))
