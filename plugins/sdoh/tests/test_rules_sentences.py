"""The rules on invented sentences, as they are written and as people save them."""

import re
from pathlib import Path

import pytest

from benchreg_sdoh._rules import extract_sdoh

FINDING = re.compile(r"\[([^\[\]|]+)\|(\w+)\|(\w+)\]")
LINES = Path(__file__).with_name("rules_sentences.txt").read_text(encoding="utf-8").splitlines()
WINDOWS = [line.replace("\\n", "\n") for line in LINES if line and not line.startswith("#")]


def unmark(marked):
    """Return a window's text, and its findings as (category, status, span)."""
    findings = []
    for match in FINDING.finditer(marked):
        start = len(FINDING.sub(r"\1", marked[: match.start()]))
        findings.append((match[2], match[3], (start, start + len(match[1]))))
    return FINDING.sub(r"\1", marked), findings


def extracted(text):
    return [(finding.category, finding.status, finding.span) for finding in extract_sdoh(text)]


@pytest.mark.parametrize("marked", WINDOWS)
def test_a_sentence_gives_its_marked_findings(marked):
    text, expected = unmark(marked)
    assert extracted(text) == expected


@pytest.mark.parametrize(
    "resave",
    [
        pytest.param(lambda marked: marked.replace("\n", "\r\n") + "\r\n", id="CRLF"),
        pytest.param(lambda marked: marked.replace("\n", "\r"), id="CR"),
        pytest.param(lambda marked: marked.replace("\n", "\u2028"), id="line separators"),
        pytest.param(lambda marked: marked.replace("'", "\u2019").replace("-", "\u2011"), id="typographic marks"),
        pytest.param(lambda marked: marked.replace(". ", ".\u00a0 ").replace(", ", ",\t"), id="other blanks"),
        pytest.param(lambda marked: "\ufeff" + marked, id="byte order mark"),
        pytest.param(lambda marked: "SOCIAL HISTORY:  " + marked, id="heading"),
        pytest.param(lambda marked: "\u0130\u0130 \U0001f6ac e\u0301 \u00df.\n\n" + marked, id="wide characters"),
    ],
)
def test_the_way_a_window_is_saved_changes_no_finding(resave):
    for marked in WINDOWS:
        text, expected = unmark(resave(marked))
        assert extracted(text) == expected, text


def test_case_changes_no_finding():
    for marked in WINDOWS:
        text, expected = unmark(marked)
        assert extracted(text.upper()) == extracted(text.lower()) == expected, text


def test_a_long_line_that_is_wrapped_stays_one_sentence():
    text, expected = unmark(
        "At the visit today the patient again firmly denied all use of [tobacco|tobacco|none] and illicit\n"
        "[drugs|drug|none]."
    )
    assert extracted(text) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "The patient quit\n[smoking|tobacco|past] in 1990.",
        "She does not use\n[tobacco|tobacco|none] or [alcohol|alcohol|none].",
        "Her husband\nsmokes.",
        "He is [retired|employment|retired]\nHe [smokes|tobacco|current].",
    ],
)
def test_a_short_line_of_prose_goes_on_until_a_new_sentence_opens(marked):
    text, expected = unmark(marked)
    assert extracted(text) == expected
