"""From a tagger's tokens to spans. It is the same for a live model, an extractor's output and a saved file.

Words are found in the text, and not by the tokeniser, since a saved output has no tokeniser and since some tokenisers
take everything between two blanks for a word, punctuation included.
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

from benchreg import ShapeError, is_missing
from benchreg_text._corpus.fields import Fields
from benchreg_text._formats.conll import chunks
from benchreg_text._limits import MAX_TEXT_BYTES
from benchreg_text._schema import number

_OUTSIDE = "O"
_TAG = re.compile(r"([BIESLU])(?:[-_](.+))?", re.DOTALL)
# Thai to Myanmar, Khmer, Chinese, Japanese and Korean: blanks do not show where a name ends, so each token is a word.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]")
# The tokens with which SentencePiece and byte-level tokenisers begin a word that no other token of theirs begins.
_WORD_OPENERS = ("\u2581", "\u0120")


class _Piece(NamedTuple):
    """A token, or a word. `is_joined` says that the tokeniser marks it as the rest of a word."""

    start: int
    end: int
    tag: str
    score: float | None
    is_joined: bool = False


def are_tokens(items: Any) -> bool:
    """Whether this is what a transformers pipeline gives with no aggregation."""
    if type(items) is not list or not items:
        return False
    for item in items:
        if type(item) is not dict or not _has(tuple(item), "entity", "index"):
            return False
    # A data frame of whole spans may have the same two keys.
    return _has(tuple(items[0]), "word", "score") or all(_is_tag(Fields(item).get("entity")) for item in items)


@lru_cache(maxsize=256)
def _has(own_keys: tuple[Any, ...], *keys: str) -> bool:
    fields = Fields(dict.fromkeys(own_keys))
    return all(fields.key(key) is not None for key in keys)


def _is_tag(name: Any) -> bool:
    return name == _OUTSIDE or _TAG.fullmatch(str(name)) is not None


def join_tokens(tokens: Sequence[dict[str, Any]], text: str | None, aggregation: str = "first") -> list[dict[str, Any]]:
    """The spans that the tokens' tags mark, each with the mean confidence of its words.

    Tokens that are tagged O may be left out, as a pipeline leaves them out, unless `aggregation` is average or max.
    Raises `ShapeError` for tokens that do not fit `text`.
    """
    # A table's row with no tag and no offsets only names its text.
    tokens = [token for token in tokens if Fields(token).get("entity", "start", "end") is not None]
    tokens = sorted(
        (_checked(token, text) for token in tokens), key=lambda token: (token["start"], token["index"] or 0)
    )
    if text is None:
        text = _spelt_out(tokens)
    _check_spelling(tokens, text)
    if aggregation in ("first", "simple"):
        tokens = [token for token in tokens if token["entity"] != _OUTSIDE]
    pieces = _pieces(tokens, text)
    words = pieces if aggregation == "simple" else _words(pieces, text, aggregation)
    return _spans(words, text)


def _checked(token: dict[str, Any], text: str | None) -> dict[str, Any]:
    fields = Fields(token)
    start, end, index = fields.offset("start"), fields.offset("end"), fields.offset("index")
    tag, given, word = fields.get("entity"), fields.get("score"), fields.get("word")
    if type(start) is not int or type(end) is not int or (index is not None and type(index) is not int):
        raise ShapeError("a tagger's token lacks a whole number as its start, end or index")
    if not 0 <= start <= end <= (MAX_TEXT_BYTES if text is None else len(text)):
        raise ShapeError("a tagger's token lies outside its text")
    if type(tag) is not str or not tag:
        raise ShapeError("a tagger's token has no tag")
    # A table has its numbers as text, and so has JSON that was written with default=str.
    score = None if is_missing(given) else number(given)
    if score is None and not is_missing(given):
        raise ShapeError("a tagger's token has a score that is not a number")
    if type(word) is not str:
        word = ""
    return {"start": start, "end": end, "index": index, "entity": tag, "score": score, "word": word}


def _check_spelling(tokens: list[dict[str, Any]], text: str) -> None:
    """Tokenisers respell accents, signs and a few words, so only a text in which most tokens differ is another."""
    compared = differing = 0
    for token in tokens:
        word, covered = _bare(token["word"]), text[token["start"] : token["end"]].strip()
        if word.isascii() and word.isalnum() and covered.isascii():
            compared += 1
            differing += covered.lower() not in word.lower() or not covered
    if 2 * differing > compared:
        raise ShapeError("a tagger's tokens are not the words at their offsets")


def _bare(word: str) -> str:
    return word.removeprefix("##").lstrip("".join(_WORD_OPENERS))


def _spelt_out(tokens: list[dict[str, Any]]) -> str:
    """A stand-in for a text that the gold does not give: the tokens in place, and a full stop for those left out."""
    letters = [" "] * max((token["end"] for token in tokens), default=0)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before and before["end"] < token["start"] and _has_token_between(before, token):
            letters[before["end"]] = "."
        word = _bare(token["word"]) if token["word"] else "x" * (token["end"] - token["start"])
        word = word[: token["end"] - token["start"]]
        letters[token["end"] - len(word) : token["end"]] = word
    return "".join(letters)


def _has_token_between(before: dict[str, Any], token: dict[str, Any]) -> bool:
    """Where tokens are not numbered, a gap that is wider than a blank is taken for one."""
    if before["index"] is None or token["index"] is None:
        return bool(token["start"] > before["end"] + 1)
    return bool(token["index"] > before["index"] + 1)


def _pieces(tokens: list[dict[str, Any]], text: str) -> list[_Piece]:
    """The tokens without the blanks that some tokenisers count as part of them."""
    pieces = []
    for token in tokens:
        covered = text[token["start"] : token["end"]]
        start = token["end"] - len(covered.lstrip())
        end = start + len(covered.strip())
        if start == end:
            # A word's tag is on its first token, even if that is only the blank before it.
            if token["word"] not in _WORD_OPENERS or not text[end : end + 1].strip():
                continue
            end += 1
        pieces.append(_Piece(start, end, token["entity"], token["score"], token["word"].startswith("##")))
    return pieces


def _words(pieces: list[_Piece], text: str, aggregation: str) -> list[_Piece]:
    """Each word whose first piece is there, with one tag."""
    groups: list[list[_Piece]] = []
    ends: list[int] = []
    for piece in pieces:
        if groups and (piece.start < ends[-1] or (piece.start == ends[-1] and piece.is_joined)):
            groups[-1].append(piece)
            ends[-1] = _word_end(text, max(ends[-1], piece.end))
        elif not _is_inside_word(text, piece.start):
            groups.append([piece])
            ends.append(_word_end(text, piece.end))
    return [_Piece(group[0].start, end, *_choose(group, aggregation)) for group, end in zip(groups, ends, strict=True)]


def _word_end(text: str, at: int) -> int:
    while _is_inside_word(text, at):
        at += 1
    return at


def _is_inside_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _is_of_a_word(text[at - 1]) and _is_of_a_word(text[at])


def _is_of_a_word(character: str) -> bool:
    """A letter, a digit or an accent, in a script that puts blanks between words."""
    return unicodedata.category(character)[0] in "LNM" and not _UNSPACED.match(character)


def _choose(pieces: list[_Piece], aggregation: str) -> tuple[str, float | None]:
    """A word's tag and its confidence."""
    if aggregation == "average":
        shares: defaultdict[str, float] = defaultdict(float)
        for piece in pieces:
            shares[piece.tag] += (piece.score or 0) / len(pieces)
        return max(shares.items(), key=lambda share: share[1])
    chosen = max(pieces, key=lambda piece: piece.score or 0) if aggregation == "max" else pieces[0]
    return chosen.tag, chosen.score


def _spans(words: list[_Piece], text: str) -> list[dict[str, Any]]:
    """The chunker gets a number for each label, since a model's label may hold any character."""
    numbers: dict[str, int] = {}
    tags: list[str] = []
    word_at: dict[int, _Piece] = {}
    end = 0
    for word in words:
        if any(character.isprintable() and not character.isspace() for character in text[end : word.start]):
            tags.append(_OUTSIDE)
        word_at[len(tags)] = word
        tags.append(_numbered(word.tag, numbers))
        end = max(end, word.end)
    labels = list(numbers)
    spans = []
    for place, first, last in chunks(tags):
        span = {"label": labels[int(place)], "start": word_at[first].start, "end": word_at[last].end}
        scores = [word_at[at].score for at in range(first, last + 1)]
        if None not in scores:
            span["score"] = fmean(score or 0 for score in scores)
        spans.append(span)
    return spans


def _numbered(tag: str, numbers: dict[str, int]) -> str:
    """A tag with no prefix is a label, and continues a span of that label."""
    if tag == _OUTSIDE:
        return tag
    match = _TAG.fullmatch(tag)
    prefix, label = (match[1], match[2] or "entity") if match else ("I", tag)
    return f"{prefix}-{numbers.setdefault(label, len(numbers))}"
