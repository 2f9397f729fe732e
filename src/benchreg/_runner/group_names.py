"""Which groupings and names of groups may enter a report. A group that may be one person is never named."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from benchreg._contract.attributes import attribute_key, first_match, snake_case
from benchreg._contract.personal import has_contact_details
from benchreg._contract.task import Task
from benchreg._errors import UsageError
from benchreg._io.wording import plural

MISSING = "(missing)"
_MOST_GROUPS = 100
_LONGEST_VALUE = 80
_NOT_GROUPS = ("id", "noteid", "caseid", "docid", "documentid", "text", "notetext")
_CONTROL = "[\x00-\x1f\x7f-\x9f\ud800-\udfff]"

#: One person may well have this many cases.
_FEW_CASES = 10
#: From this many groups on, small ones look like a list of people and not like categories.
_MANY_GROUPS = 5
_DATE_OR_SENTENCE = r"""(?x)
    \d{1,4} [-/.] \d{1,2} [-/.] \d{2,4} | \d{4} [-/.] \d{1,2} [-/.] \d          # a date in digits
    | \d{1,2} \W{0,2} [^\W\d]{3,9} \W{1,2} \d{2,4} | [^\W\d]{3,9} \W{1,2} \d{1,2} \w{0,2} \W{1,2} \d{4}    # or in words
    | (?: \S+ \s+ ){7} | (?: \S+ \s+ ){2} \S+ [.!?] $                           # a sentence
    """
_ID_HEADING = r"(?:.*_)?(?:id|identifier|no|number|key)"


def check_grouping_name(name: str, task: Task, cluster: str | None) -> None:
    """Refuse an attribute that holds IDs, text or personal details, as far as its name tells."""
    is_private = first_match(name, (*task.cluster_names, *task.private_names)) is not None
    if is_private or attribute_key(name) in (*_NOT_GROUPS, attribute_key(cluster or "id")):
        raise UsageError(
            f"--by {name} would put IDs or text in the report, or say who a {task.case_noun} is about. Group by "
            "something that many share, and put dates and numbers into bands. An ID belongs in --cluster alone."
        )


def check_grouping_values(name: str, values: set[str], size: int, noun: str) -> None:
    """Refuse an attribute whose distinct `values`, among `size` cases, cannot be the names of groups."""
    is_each_alone = len(values) == size >= 10
    has_text = any(len(value) > _LONGEST_VALUE or re.search(_CONTROL, value) for value in values)
    if len(values) > _MOST_GROUPS or is_each_alone or has_text:
        raise UsageError(
            f"--by {name} would put IDs or text in the report. It takes up to {_MOST_GROUPS} values that "
            f"{plural(noun)} share, each one line of up to {_LONGEST_VALUE} characters. Put numbers into bands."
        )


def values_to_hide(name: str, values: Sequence[str], people: Sequence[int] | None, noun: str) -> set[str]:
    """The values of an attribute that may belong to one person. If most cases have one, the grouping is refused.

    `values` has each case's value, and `people` a key for whom the case is about, where that is known.
    """
    sizes = Counter(values)
    del sizes[MISSING]
    if people is None:
        unsafe = _may_be_one_person(name, sizes)
    else:
        head_counts = Counter(value for value, _ in set(zip(values, people, strict=True)))
        unsafe = {value for value in sizes if head_counts[value] == 1}
    # A lone letter or digit, such as F, is too short to identify anyone.
    unsafe = {value for value in unsafe if len(value) > 1}
    if len(unsafe) >= 3 and 2 * sum(sizes[value] for value in unsafe) > sizes.total():
        message = f"--by {name} would single people out: {len(unsafe)} of its {len(sizes)} groups may be one person. "
        message += "Group by something that many share, and put dates and numbers into bands."
        if people is None and any(sizes[value] > 1 for value in unsafe):
            message += f" If no two {plural(noun)} are about one person, say so with --cluster id."
        raise UsageError(message)
    return unsafe


def _may_be_one_person(name: str, sizes: Counter[str]) -> set[str]:
    """Without a person's ID, judge only by the groups' sizes and by what their names look like."""
    small = [value for value, size in sizes.items() if size <= _FEW_CASES]
    if len(sizes) >= _MANY_GROUPS:
        are_tiny = sizes.total() < 3 * len(sizes)
        if are_tiny or re.fullmatch(_ID_HEADING, snake_case(name)) or _are_names(list(sizes)):
            return set(small)
    return {value for value in small if sizes[value] == 1 or _looks_personal(value)}


def _looks_personal(value: str) -> bool:
    return has_contact_details(value) or re.search(_DATE_OR_SENTENCE, value) is not None


def _are_names(values: Sequence[str]) -> bool:
    """Whether most values are two or three capitalised words that no other value has, unlike "North Wing"."""
    words_of = [value.replace(",", " ").split() for value in values]
    uses = Counter(word for words in words_of for word in words)
    names = 0
    for words in words_of:
        if 2 <= len(words) <= 3 and all(word[0].isupper() and uses[word] <= 2 for word in words):
            names += 1
    return 2 * names > len(values)
