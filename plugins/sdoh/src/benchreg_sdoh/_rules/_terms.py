"""Finds the vocabulary's phrases in a text, sentence by sentence."""

import functools
import itertools
import re
from collections.abc import Iterator

import attrs

from benchreg_sdoh._rules._vocabulary import MEANING, phrase_tree, phrases, vocabulary

_WORD = re.compile(r"(non(?=[a-z]{4})|[^\W\d_]+(?:'[a-z]+)?|\d+(?:[./]\d+)*|\(-\)|[.,;:?!()/&+=\n])")
_BOX = re.compile(r"(\[ ?x? ?\]|[☐☑☒])")
_TICKED = re.compile(r"x|[☑☒]")
_NEW_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)] |[\w /]{1,40}[:?])")
_ZEROS = ("0", "0.0")
_WRAPPED_LINE_WORDS = 10

# Each is replaced by one character, so that offsets hold. U+0130 is the only letter that lower() makes longer, and
# U+FFFD is what a wrongly decoded apostrophe becomes.
_PLAIN = str.maketrans(
    {"\u0130": "i", "\uff1a": ":", "\uff0c": ",", "\u00bd": "1"}
    | dict.fromkeys("\u2018\u2019\u02bc\ufffd", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u0085\u2028\u2029", "\n")
)


@attrs.define
class Term:
    """A phrase of the vocabulary in a text: `start` and `end` count code points, `first` and `after` count words."""

    category: str
    tags: frozenset[str]
    start: int
    end: int
    first: int
    after: int


def sentences(text: str) -> Iterator[list[Term]]:
    """Yield each sentence's terms, between the stop before it and the stop after it."""
    parts = _WORD.split(fold(text) + "\n")
    offsets = list(itertools.accumulate(map(len, parts)))
    words = ["#" if word[0].isdigit() and word not in _ZEROS else word.replace("'", "") for word in parts[1::2]]
    tree = phrase_tree()
    sentence = [Term("", frozenset({"stop"}), 0, 0, -1, 0)]
    after = 0
    for first, node in enumerate(map(tree.get, words)):
        if node is None or first < after:
            continue
        meaning = None
        position = first
        # No phrase goes on after a line end, and the last word is one, so this cannot run off the list.
        while node is not None:
            position += 1
            if MEANING in node:
                meaning, after = node[MEANING], position
                if len(node) == 1:
                    break
            node = node.get(words[position])
        if meaning is None:
            continue
        category, tags = meaning
        term = Term(category, tags, offsets[2 * first], offsets[2 * after - 1], first, after)
        sentence.append(term)
        if category:
            if "head" in tags:
                term.end = offsets[2 * first + 1]
            elif "tail" in tags:
                term.start = offsets[2 * after - 2]
        elif "stop" in tags:
            if sentence[0].after < first:
                yield sentence
            sentence = [term]


def fold(text: str) -> str:
    """Return the text in lower case and of the same length, without unticked options and with wrapped lines joined."""
    if not text.isascii():
        text = text.translate(_PLAIN)
    text = text.lower().replace("\r\n", " \n").replace("\r", "\n")
    if "[" in text or "☐" in text:
        text = "\n".join(map(_without_unticked, text.split("\n")))
    if "\n" not in text:
        return text
    lines = text.split("\n")
    ends = [" " if _is_wrapped(line, following) else "\n" for line, following in itertools.pairwise(lines)]
    return "".join(line + end for line, end in zip(lines, [*ends, ""], strict=True))


def _without_unticked(line: str) -> str:
    parts = _BOX.split(line)
    boxes_follow_options = not parts[-1].strip(" .")
    for index in range(1, len(parts), 2):
        if not _TICKED.search(parts[index]):
            option = index - 1 if boxes_follow_options else index + 1
            # The first option of "Tobacco: yes [ ] no [x]" shares its stretch of the line with the label.
            kept = max(parts[0].rfind(":"), parts[0].rfind("?")) + 1 if option == 0 else 0
            parts[option] = parts[option][:kept].ljust(len(parts[option]))
        parts[index] = " " * len(parts[index])
    return "".join(parts)


def _is_wrapped(line: str, following: str) -> bool:
    if not following.strip() or _NEW_ITEM.match(following):
        return False
    words = line.split()
    if not words or len(words) >= _WRAPPED_LINE_WORDS:
        return bool(words)
    # "Tobacco: no" is complete, although "no" leaves other lines open.
    if len(words) > 1 and words[-2][-1] in ":?-":
        return False
    if words[-1][-1] in ",:?":
        return True
    return words[-1] in _line_words("dangling") or following.split()[0] in _line_words("continuing")


@functools.cache
def _line_words(name: str) -> frozenset[str]:
    return frozenset(phrases(vocabulary()["lines"][name]))
