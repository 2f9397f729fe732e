"""Living status."""

import itertools

from benchreg_sdoh._rules.clauses import Clause
from benchreg_sdoh._rules.mention import Mention, is_aside, is_denied, trigger_of
from benchreg_sdoh._rules.terms import Term

# Where a sentence gives several, as "alone in a shelter" does, the first of these wins.
_ARRANGEMENTS = ("homeless", "assisted_living", "lives_alone", "lives_with_family", "lives_with_others", "housed")
_NAMED = frozenset(_ARRANGEMENTS)
_NEW_STATEMENT = frozenset({"subject", "affirms", "negation", "article", "was"})
_LOOK_AHEAD_CLAUSES = 4


def living(clauses: list[Clause]) -> list[Mention]:
    """Return a sentence's living arrangements, one for each status."""
    found: dict[str, Mention] = {}
    for index, clause in enumerate(clauses):
        if clause.category != "living_status" or is_aside(clause):
            continue
        scope = _scope(clauses, index)
        home = _home(scope)
        status = _status(clause, home[0] if home else None)
        if status:
            trigger = (
                home[1] if home and home[1].category and "verb" not in clause.topics[0].tags else trigger_of(clause)
            )
            found.setdefault(status, Mention("living_status", status, trigger, scope, home=home))
    return list(found.values())


def _scope(clauses: list[Clause], index: int) -> list[Clause]:
    """Return the clause with those that complete it: "lives in Reno, Nevada, with her son"."""
    scope = [clauses[index]]
    for later in clauses[index + 1 : index + 1 + _LOOK_AHEAD_CLAUSES]:
        if later.category or "but" in later.link or not later.tags.isdisjoint(_NEW_STATEMENT):
            break
        scope.append(later)
    return scope


def _home(scope: list[Clause]) -> tuple[str, Term] | None:
    named: dict[str, Term] = {}
    company = scope[0].label
    if scope[0].leads_with("person") and _is_with_patient(scope[0]):
        # In "her son lives with her" the company comes first.
        company = scope[0].topics[0]
    for clause in scope:
        for term in clause.terms:
            tags = term.tags
            if "with" in tags:
                company = term
            elif "person" in tags:
                if company:
                    arrangement = "lives_with_family" if "kin" in tags else "lives_with_others"
                    start = company.start if "with" in company.tags else term.start
                    named.setdefault(arrangement, Term("", tags, start, term.end, term.first, term.after))
            elif not tags.isdisjoint(_NAMED):
                (arrangement,) = tags & _NAMED
                named.setdefault(arrangement, term)
    return next(((name, named[name]) for name in _ARRANGEMENTS if name in named), None)


def _is_with_patient(clause: Clause) -> bool:
    return any("with" in link.tags and "object" in term.tags for link, term in itertools.pairwise(clause.terms))


def _status(clause: Clause, arrangement: str | None) -> str | None:
    tags = clause.tags
    if arrangement is None:
        return "unknown" if "unknown" in tags else None
    if is_denied(clause) and not (clause.label and "verb" in clause.label.tags and clause.word_count > 1):
        if "loss" in tags:
            return None
        if "quit" in tags or "lapsed" in tags:
            return "former"
        if "never" in tags:
            return "never"
        return {"homeless": "housed", "housed": None}.get(arrangement)
    if "unknown" in tags and "verb" not in tags:
        return "unknown"
    if arrangement == "housed" and "loss" in tags:
        return "former"
    if "now" in tags or "onset" in tags or "finite" in tags:
        return arrangement
    if "future" in tags:
        return "future"
    # "Was placed in a nursing home" tells how the present arrangement began.
    ended = "past" in tags or "history" in tags or ("was" in tags and "placed" not in tags)
    return "former" if ended else arrangement
