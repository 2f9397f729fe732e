"""The bundled rule extractor: no model, no network, and the same answer every time."""

import re
from typing import Any

from benchreg_sdoh._finding import SDOHFinding

__all__ = ["extract_events", "extract_sdoh"]

_TRIGGER = re.compile(r"\b(?:(?P<tobacco>tobacco|smok\w+)|(?P<alcohol>alcohol|etoh)|(?P<drug>drugs?))\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:no|not|never|denies)\b[^.]*$", re.IGNORECASE)


def extract_sdoh(text: str) -> list[SDOHFinding]:
    """Return the patient's social determinants in a social-history window, in order of position."""
    findings = []
    for match in _TRIGGER.finditer(text):
        denied = _DENIAL.search(text[max(0, match.start() - 60) : match.start()])
        findings.append(SDOHFinding(str(match.lastgroup), "none" if denied else "current", match.span()))
    return findings


def extract_events(text: str) -> list[dict[str, Any]]:
    """Return the same findings as events in SHAC's schema."""
    events = []
    for finding in extract_sdoh(text):
        start, end = finding.span
        status = {"type": "StatusTime", "start": start, "end": end, "value": finding.status}
        events.append({"type": finding.category.title(), "start": start, "end": end, "arguments": [status]})
    return events
