"""Employment."""

from benchreg_sdoh._rules.clauses import Clause
from benchreg_sdoh._rules.mention import Mention, is_aside, is_denied
from benchreg_sdoh._rules.terms import Term

_OUT_OF_WORK = frozenset({"unemployed", "retired", "disabled", "student", "homemaker"})
_SUPPORT = frozenset({"negation", "now", "quit", "unknown", "onset", "past", "subject"})
_OWNS_JOB = _SUPPORT - {"subject"} | {"possessive", "affirms", "was"}
_NOT_AT_WORK = ("unemployed", "retired", "disabled")
_REACH_WORDS = 4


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
        if "unemployed" in found and "unemployed" not in found["unemployed"].trigger.tags:
            # So is "retired, and does not work".
            del found["unemployed"]
    if working := found.get("employed"):
        lost = found.get("unemployed")
        if lost and "loss" in lost.trigger.tags and "now" in working.clauses[0].tags:
            # "Was laid off, and now drives a taxi" tells of one job.
            del found["unemployed"]
        elif "trade" in working.trigger.tags and any(status in found for status in _NOT_AT_WORK):
            # "Is a welder, but unemployed" names the trade and no job.
            del found["employed"]
    return list(found.values())


def _topic(clause: Clause) -> Term | None:
    """Return the term that decides the status: in "retired nurse" and "works as a homemaker" it is not the job."""
    for topic in clause.topics:
        if not topic.tags.isdisjoint(_OUT_OF_WORK) and _is_own_status(clause, topic):
            return topic
    if clause.label:
        topic = clause.topics[0]
        # What follows "Work history:" is prose, which must speak of work itself.
        return None if "heading" in topic.tags and clause.tags.isdisjoint(("negation", "unknown")) else topic
    for index, term in enumerate(clause.terms):
        is_job = term.category == "employment" and term.tags.isdisjoint(_OUT_OF_WORK)
        if is_job and _is_meant(clause, term, clause.terms[max(0, index - _REACH_WORDS) : index]):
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
    if "trade" in topic.tags or "held" in topic.tags:
        return "held" in topic.tags
    if "vague" not in topic.tags or "unknown" in clause.tags:
        return True
    if clause.word_count == 1:
        return "stop" in clause.closing.tags
    before = [term for term in before if topic.first - term.after <= _REACH_WORDS]
    if "post" in topic.tags:
        # A job is the patient's in "has a desk job" and "her job is stressful".
        return any(not term.tags.isdisjoint(_OWNS_JOB) for term in before)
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
        # The negation of "has not worked since he lost his job" belongs to an earlier topic.
        negation = clause.first_with("negation")
        denied = negation and next((later for later in clause.topics if later.first > negation.first), clause.label)
        if "nor" in clause.link or denied is topic:
            return None
        (status,) = named
        lasting = status == "retired" or "loss" in topic.tags or not tags.isdisjoint(("now", "onset", "lapsed"))
        # "Was unemployed on admission" still holds, and "was a student" does not.
        over = ("past", "was") if status == "student" else ("past",)
        # In "worked until he became disabled" it is the work that has ended.
        lasting = lasting or (status == "disabled" and topic is not clause.topics[0])
        ended = any(not term.tags.isdisjoint(over) and term.first < topic.first for term in clause.terms)
        return None if ended and not lasting else status
    if is_denied(clause):
        return "never" if "never" in tags and not clause.tags & {"lapsed", "now"} else "unemployed"
    if "finite" in topic.tags or "now" in tags:
        return "employed"
    if "quit" in tags or ("onset" not in tags and ("past" in tags or "was" in tags)):
        return "former"
    return "employed"
