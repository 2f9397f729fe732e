"""Reads a window once, for findings and events alike."""

from benchreg_sdoh._rules._clauses import clauses
from benchreg_sdoh._rules._employment import employment
from benchreg_sdoh._rules._habits import habits
from benchreg_sdoh._rules._living import living
from benchreg_sdoh._rules._mention import ASIDE, HABITS, Mention
from benchreg_sdoh._rules._people import People
from benchreg_sdoh._rules._terms import sentences

_MOST_FINDINGS = 256
_NO_TOPIC = frozenset({""})


def mentions(text: str) -> list[Mention]:
    """Return what the text says of the patient, in order of position."""
    found: list[Mention] = []
    previous: list[Mention] = []
    people = People()
    for sentence in sentences(text):
        terms = people.patient_terms(sentence)
        categories = {term.category for term in terms}
        if categories == _NO_TOPIC and not previous:
            continue
        parts = clauses(terms)
        if previous or not categories.isdisjoint(HABITS):
            previous = habits(parts, previous)
            found += previous
        if "employment" in categories:
            found += employment(parts)
        if "living_status" in categories:
            found += living(parts)
    found = [mention for mention in found if mention.status != ASIDE]
    found.sort(key=lambda mention: mention.trigger.start)
    return found if len(found) <= _MOST_FINDINGS else _without_repeats(found)


def _without_repeats(found: list[Mention]) -> list[Mention]:
    """Give each determinant and status once, so that a window too crowded to score still loses no distinct fact."""
    first: dict[tuple[str, str], Mention] = {}
    for mention in found:
        first.setdefault((mention.category, mention.status), mention)
    return list(first.values())
