"""Reads windows once, for findings and events alike."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence

from benchreg_sdoh._limits import MAX_FINDINGS
from benchreg_sdoh._rules.clauses import Clause, clauses
from benchreg_sdoh._rules.employment import employment
from benchreg_sdoh._rules.habits import habits
from benchreg_sdoh._rules.lists import share_denials
from benchreg_sdoh._rules.living import living
from benchreg_sdoh._rules.mention import ASIDE, HABITS, Mention
from benchreg_sdoh._rules.people import People
from benchreg_sdoh._rules.revisions import REVISING
from benchreg_sdoh._rules.terms import Sentence, Term, sentences
from benchreg_sdoh._rules.words import Words

_STAGED_CHARACTERS = 100_000
_tags = operator.attrgetter("tags")
_position = operator.attrgetter("trigger.start")

_Statement = tuple[list[Term], set[str], list[Clause]]
"""What a sentence says of the patient: its terms, their categories and, if there are any, its clauses."""


def analysed(texts: Sequence[str]) -> Iterator[tuple[Words, list[Mention]]]:
    """Yield each text's words, and what it says of the patient in order of position.

    Short texts go through each stage together, which keeps its code in the processor's caches and saves a sixth of the
    time. A long one streams through all the stages, so that its terms are never held at once.
    """
    if sum(map(len, texts)) <= _STAGED_CHARACTERS:
        all_words = [Words(text) for text in texts]
        all_sentences = [list(sentences(words.spelled)) for words in all_words]
        all_statements = [list(_statements(found)) for found in all_sentences]
        yield from zip(all_words, [_mentions(statements) for statements in all_statements], strict=True)
    elif half := len(texts) // 2:
        yield from analysed(texts[:half])
        yield from analysed(texts[half:])
    else:
        words = Words(texts[0])
        yield words, _mentions(_statements(sentences(words.spelled)))


def _statements(found: Iterable[Sentence]) -> Iterator[_Statement]:
    people = People()
    for sentence, about_people, has_topic in found:
        terms = people.patient_terms(sentence, about_people)
        if not has_topic or not (categories := {term.category for term in terms if term.category}):
            yield terms, set(), []
            continue
        parts = clauses(terms)
        if len(parts) > 1 and ("employment" in categories or "living_status" in categories):
            share_denials(parts)
        yield terms, categories, parts


def _mentions(statements: Iterable[_Statement]) -> list[Mention]:
    settled = _settled(statements)
    found = list(itertools.islice(settled, MAX_FINDINGS + 1))
    if len(found) > MAX_FINDINGS:
        found = _without_repeats(itertools.chain(found, settled))
    found.sort(key=_position)
    return found


def _settled(statements: Iterable[_Statement]) -> Iterator[Mention]:
    """Yield each mention that is asserted. A habit waits for the next sentence, which may revise it."""
    previous: list[Mention] = []
    for terms, categories, parts in statements:
        latest = []
        if categories:
            if previous or not categories.isdisjoint(HABITS):
                latest = habits(parts, previous)
        elif previous and not all(map(REVISING.isdisjoint, map(_tags, terms))):
            habits(clauses(terms), previous)
        for mention in previous:
            if mention.status != ASIDE:
                yield mention
        previous = latest
        if "employment" in categories:
            yield from employment(parts)
        if "living_status" in categories:
            yield from living(parts)
    yield from [mention for mention in previous if mention.status != ASIDE]


def _without_repeats(found: Iterable[Mention]) -> list[Mention]:
    """Give each determinant and status once, so that a window too crowded to score still loses no distinct fact."""
    first: dict[tuple[str, str], Mention] = {}
    for mention in found:
        first.setdefault((mention.category, mention.status), mention)
    return list(first.values())
