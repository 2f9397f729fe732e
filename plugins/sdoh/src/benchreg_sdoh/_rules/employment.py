"""Employment."""

from benchreg_sdoh._rules.clauses import Clause
from benchreg_sdoh._rules.mention import Mention, is_aside, is_denied
from benchreg_sdoh._rules.terms import Term

_OUT_OF_WORK = frozenset({"unemployed", "retired", "disabled", "student", "homemaker"})
_SUPPORT = frozenset({"negation", "now", "quit", "unknown", "onset", "past"})
_TITLE_WORDS = 4


def employment(clauses: list[Clause]) -> list[Mention]:
    """Return a sentence's statements about work, one for each status."""
    found: dict[str, Mention] = {}
    for clause in clauses:
        if clause.category != "employment" or is_aside(clause):
            continue
        topic = _topic(clause)
        status = topic and _status(clause, topic)
        if topic and status:
            trigger = clause.label if clause.label and "trade" in topic.tags else topic
            found.setdefault(status, Mention("employment", status, trigger, [clause]))
    if "retired" in found:
        # "Retired, and worked as a cook" is one fact.
        found.pop("former", None)
    return list(found.values())


def _topic(clause: Clause) -> Term | None:
    """Return the term that decides the status: in "retired nurse" and "works as a homemaker" it is not the job."""
    for topic in clause.topics:
        if not topic.tags.isdisjoint(_OUT_OF_WORK) and _is_own_status(clause, topic):
            return topic
    if clause.label:
        return clause.topics[0]
    for index, term in enumerate(clause.terms):
        is_job = term.category == "employment" and term.tags.isdisjoint(_OUT_OF_WORK)
        if is_job and _is_meant(clause, term, clause.terms[max(0, index - _TITLE_WORDS) : index]):
            return term
    return None


def _is_own_status(clause: Clause, topic: Term) -> bool:
    """Tell the patient's status from the words in "works with disabled veterans" and "a hearing disability"."""
    if "vague" in topic.tags:
        return clause.word_count == 1
    job = clause.topics[0]
    return "employed" not in job.tags or topic.first - job.after != 1 or clause.tags.isdisjoint(("with", "locates"))


def _is_meant(clause: Clause, topic: Term, before: list[Term]) -> bool:
    """Tell the patient's job from "seen by a nurse" and "stress at work"."""
    if "field" in topic.tags:
        return "unknown" in clause.tags or "affirms" in clause.tags
    if "trade" not in topic.tags and "vague" not in topic.tags:
        return True
    before = [term for term in before if topic.first - term.after < _TITLE_WORDS]
    if clause.word_count == 1:
        return not clause.link.isdisjoint(("stop", "colon")) if "trade" in topic.tags else "stop" in clause.closing.tags
    if "trade" in topic.tags:
        return any("article" in term.tags or "past" in term.tags for term in before)
    if "unknown" in clause.tags:
        return True
    if not before or topic.first - before[-1].after > 1:
        return False
    tags = before[-1].tags
    return not tags.isdisjoint(_SUPPORT) or (
        "affirms" in tags and (topic.first > before[-1].after or "governs" not in tags)
    )


def _status(clause: Clause, topic: Term) -> str | None:
    tags = clause.tags
    if "unknown" in tags:
        return "unknown"
    if "future" in tags and "finite" not in topic.tags:
        return None
    named = topic.tags & _OUT_OF_WORK
    if named:
        negation = clause.first_with("negation")
        if negation and (negation.first < topic.first or topic is clause.label):
            return None
        (status,) = named
        lasting = status == "retired" or not tags.isdisjoint(("now", "onset", "lapsed"))
        ended = any("past" in term.tags and term.first < topic.first for term in clause.terms)
        return None if ended and not lasting else status
    if is_denied(clause):
        return "never" if "never" in tags and not clause.tags & {"lapsed", "now"} else "unemployed"
    if "finite" in topic.tags or "now" in tags:
        return "employed"
    if "quit" in tags or ("onset" not in tags and ("past" in tags or "was" in tags)):
        return "former"
    return "employed"
