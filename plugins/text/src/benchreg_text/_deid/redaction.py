"""From a redacted text to the spans of its note that can no longer be read.

A character counts as masked only if it is masked however the two texts line up. They are lined up in the first of three
ways that explains the redacted text: masks character for character, tags and masks of any length, or word by word.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, count
from operator import ne

from benchreg_text._deid.placing import every_place, outermost_starts
from benchreg_text._deid.remains import Remains
from benchreg_text._deid.rewriting import compare_words
from benchreg_text._deid.scoring import blanked
from benchreg_text._deid.words import NAME_LIKE, TOKEN, TYPE_WORDS, WORD, fold, name_words
from benchreg_text._matching import Offsets

_SIGNS = "*#_\u2022\u2588\u25a0\u25cf\u2592\u2593"
_MASKS = frozenset(_SIGNS + "X?-@~. ")
_BRACKETS = "[]<>{}"
_BRACKETED = re.compile(r"[\[<{]{1,3}[^\[\]<>{}\n]{1,80}[\]>}]{1,3}")
# A run of ordinary words is passed over in one step. With no x and no second capital, they hold no mask.
_PROSE = r"(?:[A-Z]?[a-wyz]++(?!\w)[ ,.\n]*+)++"
_PLACEHOLDER = re.compile(
    rf"(?P<prose>{_PROSE})|(?P<tag>{_BRACKETED.pattern})|(?P<word>[^\W_]+(?:_[^\W_]+)*)|[{re.escape(_SIGNS)}]+",
)
_NAME = re.compile(r"[^\W_]++(?:_[^\W_]++)*+")
_INSIDE_A_WORD = re.compile(r"XX+|xx+|REDACTED")
_HASH = re.compile(r"(?=[0-9a-f]{8,128}\Z)(?=.*\d)(?=.*[a-f].*[a-f]).*")
# A tag may number the people in a note, but the number of an age is the age.
_COUNTER = re.compile(r"(?<=[^\W\d_])(?:[ _#:-]?\d{1,3}|_[A-Z])(?=\W*\Z)")
_AGES = frozenset(("age", "edad"))
# It stands for either end of a text, and no valid text has it.
_EDGE = "\ud800"


def masked_spans(text: str, redacted: str, names: Sequence[Offsets] = ()) -> list[Offsets]:
    """The stretches of a note's `text` that its `redacted` form hides. `ShapeError` if that is of another note.

    `names` are, in order, the words that are people's names and also words for a type, such as the surname Street.
    """
    remains = Remains(text)
    if _read_in_place(remains, redacted):
        return remains.masked(joins=True)
    if "\r" in text and "\r" not in redacted:
        redacted = redacted.replace("\n", "\r\n")
    placeholders = list(_placeholders(text, redacted))
    if _read_around(remains, redacted, placeholders, names):
        return remains.masked(joins=False)
    # Here a tag has no sure place, so it may stand for the name that it spells.
    spelled = {fold(text[start:end]) for start, end in names}
    for start, end, words in placeholders if spelled else ():
        words += sorted(spelled.intersection(name_words(redacted[start:end])).difference(words))
    compare_words(remains, redacted, placeholders)
    return remains.masked(joins=True)


def has_new_words(text: str, redacted: str) -> bool:
    """Whether a `redacted` text has words, outside its tags and masks, that the note's `text` lacks."""
    outside = blanked(redacted, [(start, end) for start, end, _ in _placeholders(text, redacted)])
    new = set(map(fold, WORD.findall(outside))) - set(map(fold, WORD.findall(text)))
    return any(word.isalpha() and (len(word) > 1 or not word.isascii()) for word in new)


def has_placeholders(text: str, redacted: str) -> bool:
    """Whether a `redacted` text has a tag or a mask that the note's `text` lacks."""
    return any(_placeholders(text, redacted)) or _read_in_place(Remains(text), redacted)


def _read_in_place(remains: Remains, redacted: str) -> bool:
    """Read a text in which one kind of mask has taken the place of single characters, if it is one."""
    text = remains.text
    if len(text) != len(redacted):
        return False
    changed = list(compress(count(), map(ne, text, redacted)))
    of_digits = {redacted[place].upper() for place in changed if text[place].isdigit()}
    of_others = {redacted[place].upper() for place in changed if not text[place].isdigit()}
    if len(of_digits) > 1 or len(of_others) > 1 or not of_others <= _MASKS:
        return False
    # Beside crosses for letters, a digit may be the mask for digits.
    if not of_digits <= (_MASKS | set("09N") if of_others else _MASKS):
        return False
    remains.show(0, len(text))
    for place in changed:
        remains.hide(place, place + 1)
    # The X of Xavier does not show among other crosses.
    masks = "".join(of_digits | of_others)
    for word in TOKEN.finditer(redacted) if TOKEN.search(masks) else ():
        if not word[0].upper().strip(masks) and word[0] != text[word.start() : word.end()]:
            remains.hide(*word.span())
    return True


def _placeholders(text: str, redacted: str) -> Iterator[tuple[int, int, list[str]]]:
    """The offsets of each tag and mask in the `redacted` text, with any words in it that could be the note's."""
    note_words = set(_NAME.findall(text))
    own = note_words.union(_BRACKETED.findall(text))
    capitals_stand_out = text.isupper() or not redacted.isupper()
    if not own.issuperset(_BRACKETED.findall(redacted)):
        # Where tags have brackets, a bare word of the note is no tag, even in capitals.
        own.update(map(str.upper, note_words))
    for match in _PLACEHOLDER.finditer(redacted):
        found = match[0]
        if match["prose"] or found in own:
            continue
        if match["tag"] and _is_name_in_brackets(found, own):
            yield *match.span(), name_words(found)
        elif match["tag"]:
            yield *match.span(), list(_telling_words(found))
        elif not match["word"] or (capitals_stand_out and found.isupper() and not _telling_words(found)):
            yield *match.span(), []
        elif _HASH.fullmatch(found):
            yield *match.span(), re.findall(r"\d{4,}", found)
        else:
            for mask in _INSIDE_A_WORD.finditer(found):
                yield match.start() + mask.start(), match.start() + mask.end(), []


def _is_name_in_brackets(tag: str, own: set[str]) -> bool:
    """Whether a tag such as [Street] is one of the note's `own` words, just as the note writes it."""
    word = tag.strip(_BRACKETS)
    return word in own and word.istitle() and fold(word) in NAME_LIKE


@lru_cache(maxsize=1024)
def _telling_words(tag: str) -> Sequence[str]:
    words = name_words(tag)
    if _AGES.isdisjoint(words) and not TYPE_WORDS.isdisjoint(words):
        words = name_words(_COUNTER.sub("", tag))
    telling = [word for word in words if word not in TYPE_WORDS]
    # Among the words of a name, as in [Ann Street], the word for a type is a name too.
    is_prose = tag.istitle() and " " in tag and ":" not in tag and "*" not in tag
    return words if telling and is_prose else telling


def _margin(text: str) -> int:
    return len(text) - len(text.lstrip())


def _read_around(
    remains: Remains, redacted: str, placeholders: list[tuple[int, int, list[str]]], names: Sequence[Offsets]
) -> bool:
    """Read a text that is the note's but for its `placeholders`, if it is one."""
    text = remains.text
    if _margin(redacted) > _margin(text) or redacted.endswith(" ") > text.endswith(" "):
        # A word was deleted at one end.
        return False
    pieces = []
    position = 0
    for start, end, _ in placeholders:
        pieces.append(redacted[position:start])
        position = end
    pieces.append(redacted[position:])
    # A table or a model may change the blanks at either end.
    pieces[0] = _EDGE + pieces[0].lstrip()
    pieces[-1] = pieces[-1].rstrip() + _EDGE
    note = _EDGE + text.strip() + _EDGE
    shift = _margin(text) - 1
    starts = outermost_starts(note, pieces, gap=1)
    if starts is None:
        return False
    earliest, latest = starts
    for piece, start in zip(pieces, earliest, strict=True):
        remains.show(start + shift, start + shift + len(piece))
    remains.show(0, shift + 1)
    remains.show(len(text.rstrip()), len(text))
    worded = [place for place in zip(pieces, earliest, latest, strict=True) if TOKEN.search(place[0])]
    for start, end in every_place(note, worded):
        remains.show(start + shift, end + shift)
    for index, (tag_start, tag_end, words) in enumerate(placeholders):
        start, end = earliest[index] + len(pieces[index]) + shift, latest[index + 1] + shift
        bare = redacted[tag_start:tag_end].strip(_BRACKETS)
        if end - start == len(bare) and text.startswith(bare, start):
            # The word was only put in brackets.
            remains.show(start, end)
        elif words:
            remains.show_traces(words, start, end, in_tag=True)
        for name in names[bisect_left(names, (start, 0)) : bisect_left(names, (end, 0))]:
            if fold(text[name[0] : name[1]]) in name_words(bare):
                remains.show(*name)
    return True
