"""The one alignment, for gold and predictions, from files and from extractors."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from benchreg_text._alignment.conventions import ConventionEvidence, follows_as_written
from benchreg_text._alignment.decoded import give_own_words, misplaced_words
from benchreg_text._alignment.mention import OF_A_WHOLE_TEXT, Mention
from benchreg_text._alignment.quotes import align_quotes
from benchreg_text._checks import UNFOUND, span_problem
from benchreg_text._corpus.annotations import Span
from benchreg_text._corpus.fields import Fields, as_offset, plain
from benchreg_text._corpus.offsets import fit_offsets, is_whole_word, stale_fix, to_stored, warn_of_conventions
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import START
from benchreg_text._corpus.span_keys import POSITION
from benchreg_text._matching import Offsets

STALE = "stale quoted text on a span, whose offsets count as written"

_CONTEXT_REACH = 10_000
_NEARBY = 100
_MOST_PLACES = 50


def align(
    mentions: Sequence[Mention],
    text: str | None,
    *,
    is_gold: bool = False,
    gold_habits: tuple[str, ...] = (),
    forgives: bool = False,
    any_case: bool = False,
    checks_decoded: bool = False,
    evidence: ConventionEvidence | None = None,
) -> tuple[list[Mention], tuple[str, ...]]:
    """The sound and scored mentions, with offsets into the text, and the conventions of counting that were undone.

    A quote alone is looked for. Beside offsets it must stand at them, and may show that they count CRLF as one, or the
    like. `gold_habits` are the conventions of the gold's own file, which predictions with no quotes may share.
    With `forgives`, a stale quote among sound ones is settled, and not refused, as standoff formats have a few.
    With `any_case`, a quote that is not found as it is written is looked for in other capitals.
    With `checks_decoded`, spans are held to their words as a tokeniser gives them too.
    `evidence` gathers what a side's texts show of the gold's conventions.
    """
    with_offsets, quoted = [], []
    for mention in mentions:
        if mention.start is not None or mention.end is not None:
            problem = span_problem(mention.start, mention.end)
            if problem:
                _refuse_offsets(mention, *problem)
            else:
                with_offsets.append(mention)
        elif _has_quote(mention, text):
            quoted.append(mention)
    conventions: tuple[str, ...] = ()
    if text is not None:
        with_offsets, conventions = _hold_to_words(with_offsets, text, gold_habits, forgives, checks_decoded, evidence)
        quoted = _find_quotes(quoted, text, is_gold, any_case) if quoted else []
    return [mention for mention in (*with_offsets, *quoted) if mention.is_scored], conventions


def _refuse_offsets(mention: Mention, cause: str, mend: str) -> None:
    lacking = [name for name in ("start", "end") if getattr(mention, name) is None]
    if lacking:
        mend = mention.place.naming(*lacking, otherwise=mend)
    mention.place.invalid(cause, mend)


def _has_quote(mention: Mention, text: str | None) -> bool:
    place, words = mention.place, mention.words
    if mention.quote is None and words is None:
        mend = place.naming("start", "end", otherwise="give start and end, or its words under quote")
        place.invalid("a span has neither offsets nor a quote", f"{mend}; {OF_A_WHOLE_TEXT}")
    elif text is None:
        mend = place.naming("start", "end", otherwise="give start and end, or the gold its text")
        place.invalid("a span has only a quote, and the gold has no text", mend)
    elif mention.is_row and mention.quote is not None and words not in (None, mention.quote):
        place.invalid("a row's text differs from its case's", "give the exact text, line ends included")
    else:
        mention.quote = words if mention.quote is None else mention.quote
        return True
    return False


def _hold_to_words(
    mentions: list[Mention],
    text: str,
    gold_conventions: tuple[str, ...],
    forgives: bool,
    checks_decoded: bool,
    evidence: ConventionEvidence | None,
) -> tuple[list[Mention], tuple[str, ...]]:
    if not mentions:
        return [], ()
    place = mentions[0].place
    checks_decoded = checks_decoded and _has_decoded_words(mentions, text)
    quotes = []
    for mention in mentions:
        if checks_decoded and not (mention.quote or mention.words):
            quotes.append(_misplaced(mention, text))
        else:
            quotes.append(_own_words(mention, text))
    spans = [(_fragments(mention), quote) for mention, quote in zip(mentions, quotes, strict=True)]
    move, conventions, stale = fit_offsets(text, spans)
    if gold_conventions and not any(quotes):
        follows = evidence.follows if evidence else follows_as_written
        if follows([(mention.start, mention.end) for mention in mentions], text, gold_conventions, place):
            move, conventions = to_stored(text, gold_conventions), gold_conventions
    warn_of_conventions(conventions, place)
    sound = []
    for index, (mention, quote) in enumerate(zip(mentions, quotes, strict=True)):
        span = mention.start, mention.end = move(mention.start), move(mention.end)
        if index in stale and forgives and 2 * len(stale) < len(mentions) and mention.end <= len(text):
            taken = [(other.start, other.end) for other in mentions if other.label == mention.label]
            if mention.is_scored:
                mention.start, mention.end = settle_stale(text, span, quote, taken, mention.place)
            sound.append(mention)
        elif index in stale and mention.is_scored:
            cause = "quote is not at its offsets" if mention.quote else "text differs from the words at its offsets"
            mention.place.invalid(f"a span's {cause}", stale_fix(text, span, quote, search=len(stale) < 100))
        elif mention.end > len(text):
            mention.place.invalid(*span_problem(*span, len(text)) or ("", ""))
        else:
            sound.append(mention)
            if quote is None and place.source.validating:
                warn_of_cut_word(text, mention.end, mention.place)
    return sound, conventions


def _has_decoded_words(mentions: list[Mention], text: str) -> bool:
    """What a key such as word holds was decided for a whole file. An extractor's output has to show it."""
    keys, place = mentions[0].keys, mentions[0].place
    if not keys.decoded or place.source.options.get("offsets") == "as-written":
        return False
    return keys.is_decided or give_own_words(mentions, text)


def _fragments(mention: Mention) -> Sequence[Offsets]:
    item = mention.fields.item
    return item.fragments if type(item) is Span and item.fragments else [(mention.start, mention.end)]


def _own_words(mention: Mention, text: str) -> str | None:
    """What must stand at the mention's offsets, if it says."""
    start, end = mention.start, mention.end
    words = mention.quote or mention.words
    if words is None or (end - start == len(words) and text.startswith(words, start)):
        return words
    # Some libraries give the span in lower case, or the sentence around it.
    found = text[start:end] if end - start <= len(words) else ""
    if found.casefold() == words.casefold():
        return found
    around = text[max(0, end - len(words)) : start + len(words)] if len(words) < _CONTEXT_REACH else ""
    if found and len(words.split()) > len(found.split()) + 1 and words in around and is_whole_word(text, start, end):
        return None
    if not mention.quote and not mention.is_row and align_quotes(text.lower(), [words.lower()])[0][0] == UNFOUND:
        _mark_stale(mention)
        return None
    return words


def _misplaced(mention: Mention, text: str) -> str | None:
    """What a span has under a key such as word, if that is in its text and not at its offsets."""
    decoded = mention.fields.get(*mention.keys.decoded)
    words = misplaced_words(decoded, text, mention.start, mention.end) if type(decoded) is str else None
    if words is not None and words not in text:
        _mark_stale(mention)
        return None
    return words


def _mark_stale(mention: Mention) -> None:
    mention.place.warn("a span's text is nowhere in its note, so its offsets cannot be checked", "quote the note")
    mention.is_stale = True


def settle_stale(text: str, span: Offsets, quote: str | None, taken: Collection[Offsets], place: Place) -> Offsets:
    """Where a span belongs whose words are not at its offsets: at those words if they are nearby, and else where it is.

    `taken` are the offsets of the text's other spans with its label, which it may not take.
    """
    start, end = span
    first = max(0, start - _NEARBY)
    words = (quote or "").strip()
    pattern = re.compile(rf"(?<!\w){re.escape(words)}(?!\w)", re.IGNORECASE)
    matches = pattern.finditer(text, first, end + _NEARBY + 1) if words else ()
    found = [match.span() for match in matches if match.span() not in taken and match.end() <= end + _NEARBY]
    if found:
        place.source.count("moved_spans")
        place.warn("a span's quoted text is beside its offsets, and the span was moved to it", "correct its offsets")
        return min(found, key=lambda other: abs(other[0] - start))
    place.source.count("stale_quotes")
    place.warn(STALE, stale_fix(text, span, quote, search=False))
    return span


def _find_quotes(mentions: list[Mention], text: str, is_gold: bool, any_case: bool) -> list[Mention]:
    """Quotes that are not scored are aligned too, so that skipping a label moves no span."""
    source = mentions[0].place.source
    if not is_gold:
        source.count("ambiguous_quotes", 0)
        source.count("unfound_quotes", 0)
    sound = []
    aligned = align_quotes(text, [mention.quote or "" for mention in mentions])
    if any_case and any(span == UNFOUND for span, _ in aligned):
        folded = align_quotes(_lowered(text), [_lowered(mention.quote or "") for mention in mentions])
        aligned = [other if own[0] == UNFOUND else own for own, other in zip(aligned, folded, strict=True)]
    for mention, (span, is_ambiguous) in zip(mentions, aligned, strict=True):
        if not mention.is_scored:
            continue
        place, quote = mention.place, (mention.quote or "").strip()
        stated = _stated_place(mention, text, quote) if is_ambiguous else None
        if stated:
            span, is_ambiguous = stated, False
        mention.start, mention.end = span
        if span == UNFOUND:
            how = (
                "differs from its note in capitals" if quote and quote.lower() in text.lower() else "is not in its note"
            )
            mend = "quote the note letter for letter, or give offsets"
            if is_gold:
                place.invalid(f"a gold quote {how}", mend)
                continue
            source.count("unfound_quotes")
            if quote:
                place.warn(f"a quote {how}, so it is a false positive", mend)
        elif is_ambiguous and is_gold:
            taken = {own for own, _ in aligned}
            places = align_quotes(text, [quote] * _MOST_PLACES)
            mention.other_places = sorted({own for own, _ in places} - taken - {UNFOUND})
            place.warn("a gold quote occurs more than once, and its repeats take the places in order", "give offsets")
        elif is_ambiguous:
            source.count("ambiguous_quotes")
        sound.append(mention)
    return sound


def _stated_place(mention: Mention, text: str, quote: str) -> Offsets | None:
    """The one occurrence of a quote that a number beside it points to, under a key such as position or offsets."""
    item = mention.fields.item
    starts = set()
    for key, value in item.items() if isinstance(item, Mapping) else ():
        start = _first_number(value) if POSITION.search(str(key)) else None
        if type(start) is int and start >= 0 and text.startswith(quote, start):
            starts.add(start)
    if len(starts) != 1:
        return None
    start = starts.pop()
    return start, start + len(quote)


def _first_number(value: Any) -> Any:
    """A number, or the start in a pair, in a list of pairs or in a mapping."""
    for _ in range(2):
        value = plain(value)
        if isinstance(value, Mapping):
            value = Fields(value).get(*START, "offset", "start_pos")
        elif isinstance(value, list | tuple) and value:
            value = value[0]
    return as_offset(plain(value))


def _lowered(text: str) -> str:
    """The text in lower case, with every offset kept. Only the dotted capital I would become two characters."""
    return text.replace("\u0130", "i").lower()


def warn_of_repeats(rows: Sequence[Sequence[Any]], places: Iterable[Place], *, is_gold: bool) -> None:
    """Warn at each of a case's rows that equals an earlier one in its two names and its offsets.

    Matching is one to one, so a repeat lowers the score of a system that is right. `places` has the place of each row.
    """
    if len(rows) < 2:
        return
    first: dict[Sequence[Any], Place] = {}
    for row, place in zip(rows, places, strict=False):
        span = row[:4]
        if span not in first:
            first[span] = place
        elif span[2:] != UNFOUND:
            side = "gold has" if is_gold else "predictions have"
            line = first[span].line
            detail = f"as on line {line}" if line != place.line else ""
            cause = f"a case's {side} the same span twice, and both count"
            place.warn(cause, "remove the repeat, unless it is meant: each needs a match of its own", detail=detail)


def warn_of_cut_word(text: str, end: int, place: Place, name: str = "") -> None:
    """Where a file quotes nothing, a word that lacks only its last letter is the one sign of inclusive ends."""
    around = text[end - 1 : end + 2]
    if len(around) > 1 and around[:2].isalpha() and not around[2:].isalpha():
        mend = "the end is one short: are the offsets inclusive?"
        place.warn("a span stops one letter before the end of a word", mend, name=name)
