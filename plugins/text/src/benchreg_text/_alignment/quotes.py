"""Turning quotes into offsets, for systems that cannot count characters."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from benchreg_text._checks import UNFOUND
from benchreg_text._corpus.offsets import TYPOGRAPHY
from benchreg_text._matching import Offsets

_WORD_BREAK = re.compile(r"(?<!\w)|(?!\w)")
_RUN_OF_BLANKS = re.compile(r"\s{2,}")
_BLANK = re.compile(r"[^\S ]")


def align_quotes(text: str, quotes: Sequence[str]) -> list[tuple[Offsets, bool]]:
    """The span of each quote, and whether the quote occurs more than once.

    A quote that is repeated takes successive occurrences, and then stays on the last. A blank in a quote stands for any
    run of white space, and its accents may be composed otherwise than the text's. Where it is not found so, straight
    quotation marks and hyphens stand for curly ones and dashes, and the reverse.
    """
    quotes = [" ".join(quote.split()) for quote in quotes]
    folded = _BLANK.sub(" ", _RUN_OF_BLANKS.sub(" ", text))
    thresholds, shifts = [], [0]
    for run in _RUN_OF_BLANKS.finditer(text):
        shifts.append(shifts[-1] + len(run[0]) - 1)
        thresholds.append(run.end() - shifts[-1])
    places = {quote: _occurrences(folded, quote, times + 1) for quote, times in Counter(quotes).items()}
    if unfound := Counter(quote for quote in quotes if not places[quote]):
        plain = folded.translate(TYPOGRAPHY)
        places |= {
            quote: _occurrences(plain, quote.translate(TYPOGRAPHY), times + 1) for quote, times in unfound.items()
        }
    seen: Counter[str] = Counter()
    aligned = []
    for quote in quotes:
        found = places[quote] or [UNFOUND]
        start, end = (at + shifts[bisect_right(thresholds, at)] for at in found[min(seen[quote], len(found) - 1)])
        aligned.append(((start, end), len(found) > 1))
        seen[quote] += 1
    return aligned


def _occurrences(text: str, quote: str, limit: int) -> list[Offsets]:
    """Whole words where there are any, else substrings."""
    accents = [unicodedata.normalize(form, quote) for form in ("NFC", "NFD")]
    for form in dict.fromkeys([quote, *accents, quote.replace("...", "\u2026"), quote.replace("\u2026", "...")]):
        if form and form in text:
            whole = list(islice(_search(text, form, whole_words=True), limit))
            return whole or list(islice(_search(text, form, whole_words=False), limit))
    return []


def _search(text: str, quote: str, *, whole_words: bool) -> Iterator[Offsets]:
    start = text.find(quote)
    while start >= 0:
        end = start + len(quote)
        if not whole_words or (_WORD_BREAK.match(text, start) and _WORD_BREAK.match(text, end)):
            yield start, end
            start = text.find(quote, end)
        else:
            start = text.find(quote, start + 1)
