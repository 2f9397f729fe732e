"""Takes a text's layout out of the way, without moving any character."""

import functools
import itertools
import re

from benchreg_sdoh._rules._vocabulary import phrases, vocabulary

_BOX = re.compile(r"(\[ ?x? ?\]|[☐☑☒])")
_TICKED = re.compile(r"x|[☑☒]")
_NEW_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)] |[\w /]{1,40}[:?])")
_LONG_LINE_WORDS = 10
_NARROWEST_MARGIN = 36

# Each is replaced by one character, so that offsets hold. U+0130 is the only letter that lower() makes longer, and
# U+FFFD is what a wrongly decoded apostrophe becomes.
_PLAIN = str.maketrans(
    {"\u0130": "i", "\uff1a": ":", "\uff0c": ",", "\u00bd": "1"}
    | dict.fromkeys("\u2018\u2019\u02bc\ufffd", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u0085\u2028\u2029", "\n")
)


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
    # Prose ends with a full stop and a list does not, so only prose is taken to have been wrapped at a margin.
    is_prose = text.rstrip().endswith(".")
    margin = max(_NARROWEST_MARGIN, *(len(line.rstrip()) for line in lines)) if is_prose else len(text)
    ends = [" " if _is_wrapped(line, following, margin) else "\n" for line, following in itertools.pairwise(lines)]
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


def _is_wrapped(line: str, following: str, margin: int) -> bool:
    if not line.strip() or not following.strip() or _NEW_ITEM.match(following):
        return False
    words, next_word = line.split(), following.split(maxsplit=1)[0]
    if len(words) >= _LONG_LINE_WORDS or len(line.rstrip()) + len(next_word) >= margin or words[-1][-1] in ",:?":
        return True
    # "Tobacco: no" is complete, although "no" leaves other lines open.
    if len(words) > 1 and words[-2][-1] in ":?-":
        return False
    return words[-1] in _line_words("dangling") or next_word in _line_words("continuing")


@functools.cache
def _line_words(name: str) -> frozenset[str]:
    return frozenset(phrases(vocabulary()["lines"][name]))
