"""Reads a window once, for findings and events alike."""

import itertools
import operator
from collections.abc import Iterable, Iterator

from benchreg_sdoh._limits import MAX_FINDINGS
from benchreg_sdoh._rules.clauses import clauses
from benchreg_sdoh._rules.employment import employment
from benchreg_sdoh._rules.habits import habits
from benchreg_sdoh._rules.lists import share_denials
from benchreg_sdoh._rules.living import living
from benchreg_sdoh._rules.mention import ASIDE, HABITS, Mention
from benchreg_sdoh._rules.people import People
from benchreg_sdoh._rules.revisions import REVISING
from benchreg_sdoh._rules.terms import sentences
from benchreg_sdoh._rules.words import Words

_tags = operator.attrgetter("tags")
_position = operator.attrgetter("trigger.start")


def mentions(words: Words) -> list[Mention]:
    """Return what the text says of the patient, in order of position."""
    asserted = (mention for mention in _read(words) if mention.status != ASIDE)
    found = list(itertools.islice(asserted, MAX_FINDINGS + 1))
    if len(found) > MAX_FINDINGS:
        found = _without_repeats(itertools.chain(found, asserted))
    found.sort(key=_position)
    return found


def _read(words: Words) -> Iterator[Mention]:
    """Yield each mention once it is settled: a habit waits for the next sentence, which may revise it."""
    previous: list[Mention] = []
    people = People()
    for sentence, about_people, has_topic in sentences(words.spelled):
        terms = people.patient_terms(sentence, about_people)
        if not has_topic and not previous:
            continue
        categories = {term.category for term in terms if term.category} if has_topic else set()
        if not categories and (not previous or all(map(REVISING.isdisjoint, map(_tags, terms)))):
            yield from previous
            previous = []
            continue
        parts = clauses(terms)
        if len(parts) > 1 and ("employment" in categories or "living_status" in categories):
            share_denials(parts)
        if previous or not categories.isdisjoint(HABITS):
            latest = habits(parts, previous)
            yield from previous
            previous = latest
        if "employment" in categories:
            yield from employment(parts)
        if "living_status" in categories:
            yield from living(parts)
    yield from previous


def _without_repeats(found: Iterable[Mention]) -> list[Mention]:
    """Give each determinant and status once, so that a window too crowded to score still loses no distinct fact."""
    first: dict[tuple[str, str], Mention] = {}
    for mention in found:
        first.setdefault((mention.category, mention.status), mention)
    return list(first.values())
