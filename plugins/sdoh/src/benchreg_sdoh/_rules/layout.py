"""Takes a text's layout out of the way, without moving any character."""

import functools
import itertools
import operator
import re
from collections.abc import Iterator

from benchreg_sdoh._rules.vocabulary import phrases, vocabulary

# Few notes have boxes, so these two are compiled on first use.
_BOX = r"(\[ ?x? ?\]|[☐☑☒])"
_TICKED = r"x|[☑☒]"
_NEW_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)] |[\w /]{1,40}[:?])")
_SIGN = re.compile(r"[+-](?<![\w-].)(?=[a-z]+(?:[,;./]|\s[+-]|\s?$))")
_BETWEEN_LINES = re.compile(r"\n(?<=[^\n]\n)[^\n]")
_LETTERS = re.compile(r"[a-z]+")
_ITEM_WORDS = 4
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
    if "-" in text and _SIGN.search(text):
        text = "\n".join(map(_with_minus_as_zero, text.split("\n")))
    # A line end beside an empty line, or with nothing after it, joins nothing.
    stripped = text.rstrip()
    if not _BETWEEN_LINES.search(stripped):
        return text
    lines = text.split("\n")
    # Prose ends with a full stop and a list does not, so only prose is taken to have been wrapped at a margin.
    is_prose = stripped.endswith(".")
    margin = max(_NARROWEST_MARGIN, *map(len, map(str.rstrip, lines))) if is_prose else len(text)
    return "".join(map(operator.add, lines, _line_ends(lines, margin, is_prose))) + lines[-1]


def _line_ends(lines: list[str], margin: int, is_prose: bool) -> Iterator[str]:
    """Yield what each line end stands for: a comma in a denied list, a blank in a wrapped sentence, or itself."""
    in_denied_list = False
    for line, following in itertools.pairwise(lines):
        if not line or not following:
            in_denied_list = False
            yield "\n"
            continue
        in_denied_list = (in_denied_list or _is_denying_heading(line)) and _is_bare_item(following)
        if in_denied_list:
            yield " " if line.rstrip().endswith(":") else ","
        elif _is_wrapped(line, following, margin, is_prose):
            yield " "
        else:
            yield "\n"


def _is_denying_heading(line: str) -> bool:
    if not line.rstrip().endswith(":"):
        return False
    return not _line_words("denying").isdisjoint(_LETTERS.findall(line))


def _is_bare_item(line: str) -> bool:
    return 0 < len(line.split()) <= _ITEM_WORDS and ":" not in line


def _with_minus_as_zero(line: str) -> str:
    """Turn the signs of "+tob, -etoh" into denials. One alone on its line is a bullet."""
    if len(_SIGN.findall(line)) <= 1:
        return line
    return _SIGN.sub(lambda sign: sign[0].replace("-", "0"), line)


def _without_unticked(line: str) -> str:
    parts = re.split(_BOX, line)
    boxes_follow_options = not parts[-1].strip(" .")
    for index in range(1, len(parts), 2):
        if not re.search(_TICKED, parts[index]):
            option = index - 1 if boxes_follow_options else index + 1
            # The first option of "Tobacco: yes [ ] no [x]" shares its stretch of the line with the label.
            kept = max(parts[0].rfind(":"), parts[0].rfind("?")) + 1 if option == 0 else 0
            parts[option] = parts[option][:kept].ljust(len(parts[option]))
        parts[index] = " " * len(parts[index])
    return "".join(parts)


def _is_wrapped(line: str, following: str, margin: int, is_prose: bool) -> bool:
    if not line.strip() or not following.strip() or _NEW_ITEM.match(following):
        return False
    words, next_word = line.split(), following.split(maxsplit=1)[0]
    if len(words) >= _LONG_LINE_WORDS or len(line.rstrip()) + len(next_word) >= margin or words[-1][-1] in ",:?":
        return True
    # "Tobacco: no" is complete, although "no" leaves other lines open.
    if len(words) > 1 and words[-2][-1] in ":?-":
        return False
    if len(words) > 1 and words[-2] in _line_words("label") and words[-1] in _line_words("answer"):
        return False
    if is_prose and words[0] in _line_words("opening") and next_word not in _line_words("opening"):
        return True
    return words[-1] in _line_words("dangling") or next_word in _line_words("continuing")


@functools.cache
def _line_words(name: str) -> frozenset[str]:
    return frozenset(phrases(vocabulary()["lines"][name]))
