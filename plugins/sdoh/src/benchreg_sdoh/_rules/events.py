"""Turns mentions into events in SHAC's schema."""

import functools
import re
from typing import Any

from benchreg_sdoh._limits import MAX_ARGUMENTS
from benchreg_sdoh._rules.mention import Mention
from benchreg_sdoh._rules.terms import Term
from benchreg_sdoh._rules.vocabulary import vocabulary
from benchreg_sdoh._rules.words import Words

Span = dict[str, Any]

# A status that is missing here has no label in the schema, and gives no event.
_SUBSTANCES = {"tobacco": "Tobacco", "alcohol": "Alcohol", "drug": "Drug"}
_EMPLOYMENT = {
    "employed": "employed",
    "unemployed": "unemployed",
    "never": "unemployed",
    "retired": "retired",
    "disabled": "on_disability",
    "student": "student",
    "homemaker": "homemaker",
}
_HOMES = {
    "lives_alone": "alone",
    "lives_with_family": "with_family",
    "lives_with_others": "with_others",
    "assisted_living": "with_others",
    "homeless": "homeless",
}
# The cues that show each status, best first.
_STATUS_CUES = {"none": ("negation",), "past": ("quit", "past", "was"), "current": ("now", "finite", "affirms")}


def events(words: Words, mentions: list[Mention]) -> list[Span]:
    """Return an event for each mention that the schema can express."""
    found = []
    for mention in mentions:
        if mention.category in _SUBSTANCES and mention.status in _STATUS_CUES:
            kind, arguments = _SUBSTANCES[mention.category], _substance_arguments(mention)
        elif mention.category == "employment" and mention.status in _EMPLOYMENT:
            kind, arguments = "Employment", _employment_arguments(mention)
        elif mention.home and mention.home[0] in _HOMES and mention.status not in ("never", "unknown", "housed"):
            kind, arguments = "LivingStatus", _living_arguments(mention, *mention.home)
        else:
            continue
        event = _span(kind, mention.trigger)
        for span in (event, *arguments):
            span["start"], span["end"] = words.span(span["start"], span["end"])
        allowed = ("Amount", "Frequency") if mention.category in _SUBSTANCES else ()
        arguments += [span for span in _measures(words, mention) if span["type"] in (*allowed, "Duration", "History")]
        if len(arguments) > MAX_ARGUMENTS:
            arguments = _first_of_each_type(arguments)
        found.append(event | {"arguments": arguments})
    return found


def _first_of_each_type(arguments: list[Span]) -> list[Span]:
    first: dict[str, Span] = {}
    for argument in arguments:
        first.setdefault(argument["type"], argument)
    return list(first.values())


def _substance_arguments(mention: Mention) -> list[Span]:
    terms = [term for clause in mention.clauses for term in clause.terms]
    cues = (term for tag in _STATUS_CUES[mention.status] for term in terms if tag in term.tags)
    arguments = [_span("StatusTime", next(cues, mention.trigger)) | {"value": mention.status}]
    for term in terms:
        drug = mention.category == "drug"
        if ("product" in term.tags and term.category == mention.category) or (drug and "kind" in term.tags):
            arguments.append(_span("Type", term))
        elif drug and ("route" in term.tags or (term.category == "tobacco" and "verb" in term.tags)):
            arguments.append(_span("Method", term))
    return arguments


def _employment_arguments(mention: Mention) -> list[Span]:
    trades = [_span("Type", topic) for topic in mention.clauses[0].topics if "trade" in topic.tags]
    return [_span("StatusEmploy", mention.trigger) | {"value": _EMPLOYMENT[mention.status]}, *trades]


def _living_arguments(mention: Mention, arrangement: str, term: Term) -> list[Span]:
    time = {"former": "past", "future": "future"}.get(mention.status, "current")
    return [
        _span("StatusTime", mention.trigger) | {"value": time},
        _span("TypeLiving", term) | {"value": _HOMES[arrangement]},
    ]


def _measures(words: Words, mention: Mention) -> list[Span]:
    """Return the amounts, frequencies, durations and dates in the mention's clauses."""
    return [
        {"type": match.lastgroup, "start": match.start(), "end": match.end()}
        for clause in mention.clauses
        for match in _measure_pattern().finditer(
            words.folded, words.start(clause.opening.start), words.start(clause.closing.start)
        )
    ]


@functools.cache
def _measure_pattern() -> re.Pattern[str]:
    arguments = vocabulary()["arguments"]
    pattern = "|".join(f"(?P<{name}>{source})" for name, source in arguments["patterns"].items())
    # A part may use the parts above it, so they are filled in from the last to the first.
    for name, source in reversed(arguments["parts"].items()):
        pattern = pattern.replace(f"<{name}>", source)
    return re.compile(rf"\b(?:{pattern})\b")


def _span(kind: str, term: Term) -> Span:
    """Return a span that is still counted in words."""
    return {"type": kind, "start": term.start, "end": term.end}
