"""What the gold as a whole says of its labels: whether each case has one, and whether they are a yes and a no."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from functools import cached_property

from attrs import frozen

from benchreg_text._schema import Spellings, spelling_key

#: Each way to write yes, with the no that goes with it. LABEL_1 is what transformers calls a class that has no name.
_YES_AND_NO = {
    "1": "0",
    "true": "false",
    "yes": "no",
    "positive": "negative",
    "pos": "neg",
    "present": "absent",
    "y": "n",
    "t": "f",
    "label_1": "label_0",
}
_YES_FOR_NO = {no: yes for yes, no in _YES_AND_NO.items()}
_DENIALS = ("none", "negative", "absent", "no")


@frozen(slots=False)
class Classes:
    """The gold's label `names`. `is_single` says that every case has exactly one.

    In a yes-or-no task, `yes` and `no` are the gold's two spellings. Where the gold has a single label, which
    holds or not, that is `yes`, and `no` is empty. `is_settled` says that benchreg, and not the user,
    chose to score `yes` alone.
    """

    names: frozenset[str] = frozenset()
    is_single: bool = False
    yes: str | None = None
    no: str | None = None
    is_settled: bool = False

    def respell(self, label: str) -> str:
        """A predicted label in the gold's spelling, if it is the gold's but for capitals or its word for yes or no."""
        if label in self.names:
            return label
        if self.yes is not None and self.no is not None and polarity(label) is not None:
            return self.yes if polarity(label) else self.no
        # Beside a third class, only the plainest words are sure to mean the same: 1 may be "neutral".
        for words in (("yes", "true"), ("no", "false")):
            same = [name for name in self.names if name.lower() in words] if label.lower() in words else []
            if len(same) == 1:
                return same[0]
        return self._spellings.of(label)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.names, ())


def one_spelling_each(counts: Mapping[str, int], named: Collection[str]) -> dict[str, str]:
    """The labels that are another's but for capitals or the word for yes or no, each with the spelling to use.

    That is the one which is `named` in an option, or else the commonest. Spellings that are both named stay apart.
    """
    key = polarity if _are_one_yes_and_one_no(counts) else spelling_key
    groups: dict[object, list[str]] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        groups.setdefault(key(label), []).append(label)
    preferred: dict[object, list[str]] = {}
    for name in sorted(named):
        preferred.setdefault(key(name), []).append(name)
    changes: dict[str, str] = {}
    for own, labels in groups.items():
        names = preferred.get(own, [])
        target = next((label for label in labels if label in names), next(iter(names), labels[0]))
        changes |= {label: target for label in labels if label != target and label not in names}
    return changes


def _are_one_yes_and_one_no(labels: Collection[str]) -> bool:
    """Y and 1 are one answer, but negative and absent side by side may be two classes."""
    words = {label.lower() for label in labels}
    if _are_letters(words) or any(polarity(word) is None for word in words):
        return False
    return len(words) <= 2 or words.isdisjoint(("present", "absent")) or words.isdisjoint(("positive", "negative"))


def _are_letters(labels: Collection[str]) -> bool:
    """T, N and F together are more likely classes than a yes and two noes."""
    letters = {label.lower() for label in labels if label.isalpha() and len(label) == 1}
    return not (letters <= {"y", "n"} or letters <= {"t", "f"})


def polarity(label: str) -> bool | None:
    """True for a word that means yes, False for one that means no, and None for any other."""
    word = label.lower()
    if word in _YES_AND_NO:
        return True
    return False if word in _YES_FOR_NO else None


def yes_and_no(names: Collection[str]) -> tuple[str, str] | None:
    """The positive class and the negative one, if the names show them: 1 and 0, or smoker and non-smoker."""
    if len(names) == 1:
        return _with_opposite(*names)
    if len(names) != 2 or _are_letters(names):
        return None
    first, second = sorted(names)
    for yes, no in ((first, second), (second, first)):
        if _denies(no, yes):
            return yes, no
    return None


def _denies(no: str, yes: str) -> bool:
    if polarity(yes) is not None and polarity(no) is not None:
        return polarity(yes) is True and polarity(no) is False
    if no.lower() in _DENIALS:
        return yes.lower() not in _DENIALS and polarity(yes) is not False and not yes.isdecimal()
    return re.fullmatch(rf"(?i)(?:no|non|not)[-_ ]?{re.escape(yes)}", no) is not None


def _with_opposite(name: str) -> tuple[str, str] | None:
    """A small site may have only noes. A lone letter, such as F, says too little."""
    if polarity(name) is None or (len(name) == 1 and name.isalpha()):
        return None
    opposite = _YES_AND_NO.get(name.lower()) or _YES_FOR_NO[name.lower()]
    if name.isupper():
        opposite = opposite.upper()
    elif name.istitle():
        opposite = opposite.title()
    return (name, opposite) if polarity(name) else (opposite, name)
