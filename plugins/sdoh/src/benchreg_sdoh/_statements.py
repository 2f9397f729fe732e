"""The bundled rules as a system for SDOH-NLI: each finding gives the statements that follow from it.

The mapping comes from what the statements say, and was not fitted to any split.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from benchreg_sdoh._finding import SDOHFinding
from benchreg_sdoh._rules import extract_sdoh

#: The four things that can be said of a substance. Each is an index into its statements.
_NOW, _NOT_NOW, _IN_THE_PAST, _NOT_IN_THE_PAST = range(4)
_SUBSTANCES = {
    "tobacco": (
        "is currently a smoker",
        "is currently not a smoker",
        "was a smoker in the past",
        "wasn't a smoker in the past",
    ),
    "alcohol": (
        "currently drinks alcohol",
        "currently does not drink alcohol",
        "drank alcohol in the past",
        "did not drink alcohol in the past",
    ),
    "drug": ("is a drug user", "is not a drug user", "was a drug user in the past", "wasn't a drug user in the past"),
}
_DRUGS = {
    "cocaine": r"cocaine|crack\b",
    "marijuana": r"marijuana|cannabis|\b(pot|weed|thc)\b",
    "opioids": r"heroin|opi(oid|ate|um)|narcotic|fentanyl|oxycodone|morphine|methadone",
}
_NOT_EMPLOYED, _NOT_ALONE = "is not employed", "does not live alone"
_STATUSES = {
    ("employment", "employed"): ["is employed"],
    ("employment", "unemployed"): [_NOT_EMPLOYED],
    ("employment", "never"): [_NOT_EMPLOYED],
    ("employment", "retired"): [_NOT_EMPLOYED, "is retired due to an unknown reason"],
    ("employment", "disabled"): [_NOT_EMPLOYED, "is retired due to disability"],
    ("employment", "student"): ["is a student"],
    ("employment", "homemaker"): ["is a homemaker"],
    ("living_status", "lives_alone"): ["lives alone"],
    ("living_status", "lives_with_family"): [_NOT_ALONE],
    ("living_status", "lives_with_others"): [_NOT_ALONE],
    ("living_status", "assisted_living"): ["lives in a housing facility"],
    ("food_insecurity", "none"): ["is able to obtain food on a consistent basis"],
}
_NEVER = re.compile(r"\b(never|history|ever|lifelong|lifetime|past)\b", re.IGNORECASE)
_PART_TIME = re.compile(r"part[- ]?time", re.IGNORECASE)


def extract_statements(text: str) -> list[str]:
    """The statements that the rules find true of a snippet, which is about one sentence long."""
    statements = set()
    for finding in extract_sdoh(text):
        for words in _follow_from(finding, text):
            statements.add(f"The person {words}.")
    return sorted(statements)


def _follow_from(finding: SDOHFinding, text: str) -> Iterator[str]:
    yield from _STATUSES.get((finding.category, finding.status), ())
    if finding.status == "employed" and _PART_TIME.search(text):
        yield "is employed part time"
    if finding.category not in _SUBSTANCES:
        return
    wordings = [_SUBSTANCES[finding.category]]
    if finding.category == "drug":
        for drug, pattern in _DRUGS.items():
            if re.search(pattern, text, re.IGNORECASE):
                wordings.append(_drug_statements(drug))
    for index in _true_of(finding.status, text):
        for statements in wordings:
            yield statements[index]


def _drug_statements(drug: str) -> tuple[str, str, str, str]:
    return f"uses {drug}", f"does not use {drug}", f"used {drug} in the past", f"did not use {drug} in the past"


def _true_of(status: str, text: str) -> list[int]:
    """Which of a substance's four statements follow from its status."""
    if status == "current":
        return [_NOW]
    if status == "past":
        return [_NOT_NOW, _IN_THE_PAST]
    if status == "none" and _NEVER.search(text):
        return [_NOT_NOW, _NOT_IN_THE_PAST]
    if status == "none":
        return [_NOT_NOW]
    return []
