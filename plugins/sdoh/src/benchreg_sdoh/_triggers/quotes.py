"""Turning quotes into offsets, for systems that cannot count characters."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from benchreg_sdoh._matching import Span

#: The offsets of a quote that is not in the text. They overlap nothing, so the finding is a false positive.
UNFOUND = (-1, -1)


def align_quotes(text: str, quotes: Sequence[str], count: Callable[[str], None]) -> list[Span]:
    """The span of each quote. A quote that is repeated takes successive occurrences, and then stays on the last.

    `count` is called with "ambiguous_quotes" for each that occurs more than once, and "unfound_quotes" for each that
    does not occur.
    """
    quotes = [quote.strip() for quote in quotes]
    places = {quote: _occurrences(text, quote, times + 1) for quote, times in Counter(quotes).items()}
    seen: Counter[str] = Counter()
    spans = []
    for quote in quotes:
        found = places[quote]
        if len(found) != 1:
            count("ambiguous_quotes" if found else "unfound_quotes")
        spans.append(found[min(seen[quote], len(found) - 1)] if found else UNFOUND)
        seen[quote] += 1
    return spans


def _occurrences(text: str, quote: str, limit: int) -> list[Span]:
    """Whole words where there are any, else substrings. A blank in the quote stands for any run of white space."""
    words = quote.split()
    if not words or len(quote) > len(text) or max(words, key=len) not in text:
        return []
    anywhere = r"\s+".join(map(re.escape, words))
    before = r"(?<!\w)" if re.match(r"\w", quote[0]) else ""
    after = r"(?!\w)" if re.match(r"\w", quote[-1]) else ""
    for pattern in (before + anywhere + after, anywhere):
        if found := [match.span() for match in islice(re.finditer(pattern, text), limit)]:
            return found
    return []
