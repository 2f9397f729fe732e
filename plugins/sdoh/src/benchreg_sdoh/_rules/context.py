"""Reads the words around a phrase whose meaning depends on them.

"Nurse" is the patient's job in "she is a school nurse", and not in "seen by the school nurse". The words between are
an open class, so they are read here one by one. The closed classes are under `[context]` in vocabulary.toml.
"""

import functools
from collections.abc import Callable
from types import SimpleNamespace

from benchreg_sdoh._rules.vocabulary import Meaning, phrase_endings, phrases, vocabulary

_REACH_WORDS = 8
_FRAGMENT_MODIFIERS = 3
_NOTHING: Meaning = ("", frozenset())
_OTHER_TITLE = "_title_"


@functools.cache
def word_classes() -> SimpleNamespace:
    """Return each list under `[context]` as a set."""
    classes = {name: frozenset(phrases(listed)) for name, listed in vocabulary()["context"].items()}
    classes["marks"] |= {",", "\n"}
    classes["closed"] |= classes["marks"] | classes["articles"] | classes["copulas"]
    return SimpleNamespace(**classes)


def _title(words: list[str], first: int, after: int, meaning: Meaning) -> Meaning:
    """A job title is `held` where the sentence gives it to its subject. As a heading it means nothing."""
    category, tags = meaning
    if words[after] == ":":
        return _NOTHING
    return (category, tags | {"held"}) if _is_held(words, first, after, "attends" in tags) else meaning


def _is_held(words: list[str], first: int, after: int, attends_patients: bool) -> bool:
    known = word_classes()
    start = first
    while start > max(0, first - _REACH_WORDS) and words[start - 1] not in known.closed:
        start -= 1
    modifiers = [word for word in words[start:first] if word not in known.adverbs]
    if not known.unpaid.isdisjoint(modifiers):
        return False
    if words[after] == "by" and words[after + 1] in known.calling:
        return True
    opener = words[start - 1] if start else "."
    if opener in known.articles:
        return _is_predicate(words, start - 1) and (opener != "the" or words[after] in known.employer_links)
    if modifiers and _is_verb(modifiers[0]):
        return False
    if not _is_predicate(words, start) or len(modifiers) > _FRAGMENT_MODIFIERS:
        return False
    if opener in known.copulas:
        return True
    # What is left is a fragment, such as "Part-time farmer." or "Married, teacher at a school."
    ends = words[after] in known.marks or (words[after] == "and" and not attends_patients)
    if not attends_patients:
        return ends or words[after] in known.employer_links
    # Staff also sign notes and stand at bedsides.
    has_employer = words[after] in known.employer_links and words[after + 1] in ("a", "an", "#")
    is_plain = known.job_modifiers.issuperset(modifiers) and (opener != ":" or words[start - 2] in known.headings)
    return is_plain and (ends or has_employer)


def _is_verb(word: str) -> bool:
    """Tell "needs driver" and "awaiting driver" from "bus driver" and "licensed driver"."""
    known = word_classes()
    return word in known.verbs or (word.endswith(("ed", "ing", "s")) and word not in known.job_modifiers)


def _is_predicate(words: list[str], start: int) -> bool:
    """Say whether the phrase that starts here describes the subject, after "is" or as an item of a telegraphic list."""
    known = word_classes()
    earlier = (word for word in reversed(words[max(0, start - _REACH_WORDS) : start]) if word not in known.adverbs)
    word = next(earlier, ".")
    if word in (",", "and"):
        return next((word for word in earlier if word not in (",", "and")), ".") in known.descriptions
    if word == "be":
        return words[max(0, start - 3) : start - 1] == ["used", "to"]
    if word in known.copulas:
        return next(earlier, ".") not in known.not_subjects
    return word in known.marks


def _other_title(words: list[str], first: int, after: int, meaning: Meaning) -> Meaning:
    """After "is a", mark a title that the vocabulary lacks: "a volcanologist", or "a splicer for the phone company"."""
    known = word_classes()
    head = after
    while head < after + _REACH_WORDS and words[head] not in known.closed:
        head += 1
    word = words[head - 1]
    endings = (*known.title_endings, *(known.agent_endings if words[head] in ("at", "for", "by") else ()))
    if word.endswith(endings) and word not in known.not_titles and word not in phrase_endings():
        words[head - 1] = _OTHER_TITLE
    return meaning


def _predicate(words: list[str], first: int, after: int, meaning: Meaning) -> Meaning:
    """Tell "is in sales" and "is in third grade" from "a degree in sales" and "left school in third grade"."""
    is_meant = _is_predicate(words, first) or words[first - 1] in word_classes().before_predicates
    is_opening = first == 0 or words[first - 1] in word_classes().marks
    # "In the army he smoked" only sets the scene.
    sets_scene = is_opening and not word_classes().subjects.isdisjoint(words[after : after + 2])
    return meaning if is_meant and not sets_scene else _NOTHING


def _business(words: list[str], first: int, after: int, meaning: Meaning) -> Meaning:
    """Tell "runs a small print shop" from "runs to the shop" and "owns a small house"."""
    known = word_classes()
    for word in words[after : after + _REACH_WORDS]:
        if word in known.workplaces:
            return "employment", meaning[1] & {"was"} | {"employed"}
        if word in known.closed and word not in known.within_objects:
            break
    return meaning if meaning[0] else _NOTHING


def _task(words: list[str], first: int, after: int, meaning: Meaning) -> Meaning:
    """Tell "does part-time bookkeeping" and "has a catering business" from the same nouns elsewhere."""
    known = word_classes()
    category, tags = meaning
    verbs = known.having if "owned" in tags else known.doing
    for word in reversed(words[max(0, first - _REACH_WORDS) : first]):
        if word in verbs:
            return category, tags | {"held"}
        if word in known.unpaid or word in known.verbs or (word in known.closed and word not in known.within_objects):
            break
    return meaning if "vague" in tags else _NOTHING


def _school(words: list[str], first: int, after: int, meaning: Meaning) -> Meaning:
    """Tell "attends the Maple Street School" from "attends church" and "attends Sunday school"."""
    known = word_classes()
    for word in words[after : after + _REACH_WORDS]:
        if word in known.schools:
            return meaning
        if word in known.unpaid or (word in known.closed and word not in (*known.articles, "at")):
            break
    return _NOTHING


def _facility(words: list[str], first: int, after: int, meaning: Meaning) -> Meaning:
    """A facility needs no verb of living in "is in a nursing home" and "nursing home patient"."""
    known = word_classes()
    link = first - 2 if words[first - 1] in known.articles else first - 1
    is_placed = link >= 0 and words[link] in ("in", "at", "from", "into")
    if (is_placed and (_is_predicate(words, link) or words[link - 1] in known.placed)) or words[after] == "patient":
        return "living_status", meaning[1] | {"minor"} | ({"placed"} if words[link - 1] in known.placed else set())
    return meaning


READERS: dict[str, Callable[[list[str], int, int, Meaning], Meaning]] = {
    "trade": _title,
    "article": _other_title,
    "predicate": _predicate,
    "business": _business,
    "task": _task,
    "school": _school,
    "facility": _facility,
}
"""By tag, what gives a phrase's meaning from the words, its place among them and its meaning in the vocabulary."""
