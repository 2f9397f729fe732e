"""The bundled rule extractor: no model, no network, and the same answer every time.

Text is freed of its layout (`layout`), becomes words and terms (`words`, `terms`, `context`), loses what is said of
others (`people`), is cut into clauses (`clauses`), and is read for each determinant (`habits`, `employment`, `living`).
The phrases themselves are in vocabulary.toml.
"""

from typing import Any, overload

from benchreg_sdoh._finding import SDOHFinding
from benchreg_sdoh._rules.analysis import analysed
from benchreg_sdoh._rules.events import events

__all__ = ["extract_events", "extract_sdoh"]


@overload
def extract_sdoh(text: str) -> list[SDOHFinding]: ...
@overload
def extract_sdoh(text: list[str]) -> list[list[SDOHFinding]]: ...
def extract_sdoh(text: str | list[str]) -> list[SDOHFinding] | list[list[SDOHFinding]]:
    """Return the patient's social determinants in a social-history window, in order of position.

    A finding's value is its trigger's text. A window that would give more than 256 findings gives the first for each
    determinant and status. A list of windows gives the findings of each, sooner than one call for each would.
    """
    if not isinstance(text, list):
        return extract_sdoh([text])[0]
    results = []
    for window, (words, mentions) in zip(text, analysed(text), strict=True):
        findings = []
        for mention in mentions:
            start, end = span = words.span(mention.trigger.start, mention.trigger.end)
            findings.append(SDOHFinding(mention.category, mention.status, span, window[start:end]))
        results.append(findings)
    return results


def extract_events(text: str) -> list[dict[str, Any]]:
    """Return the findings that SHAC's schema can express, as events.

    An event has `type`, `start`, `end` and `arguments`. An argument has its entity's `type`, `start`, `end` and, where
    it is labelled, `value`. An event that would have more than 64 arguments has the first of each type.
    """
    return events(*next(analysed([text])))
