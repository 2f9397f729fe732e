"""From labels as they are given, in a cell, a record or an extractor's output, to answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from benchreg import is_missing
from benchreg_text._corpus.fields import CONFIDENCE, Fields, listed, plain, spelling
from benchreg_text._corpus.place import Place
from benchreg_text._limits import MAX_LABELS
from benchreg_text._schema import confidence, number

THRESHOLD = 0.5
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "x", "positive", "pos", "present"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "negative", "neg", "absent"), False),
}
_SHAPES = "give a label, a list of labels, which may be empty, or a mapping from label to confidence"


class Answer(NamedTuple):
    """Whether a label holds, or None to leave that to its confidence. With no confidence either, it is a blank."""

    label: Any
    holds: bool | None
    confidence: float | None = None


Answers: TypeAlias = tuple[Answer, ...]
#: A blank in the place of a case's one class.
BLANK = Answer("", None)
#: Stands for the gold's own word for yes.
YES = "true"


def flag(value: Any) -> bool | None:
    """True or false, however it is spelt, or None for anything else."""
    found = _FLAGS.get(spelling(value).lower())
    return bool(figure) if found is None and type(value) is str and (figure := number(value)) in (0, 1) else found


def answers(given: Any, place: Place, depth: int = 0) -> list[Answer]:
    """The answers in a label, a list, a mapping to confidences, or what a library returns."""
    given = plain(getattr(given, "cats", given))
    if type(given) is float and not given.is_integer():
        place.invalid("a confidence stands in the place of a label", 'give it with its label, as in {"1": 0.7}')
        return []
    if type(given) in (str, int, float, bool):
        return [] if given == "" else [Answer(given, True)]
    if isinstance(given, Mapping):
        return list(_from_mapping(given, place))
    if depth and type(given) in (tuple, list) and len(given) == 2 and type(plain(given[1])) is float:
        return [Answer(given[0], None, confidence(plain(given[1]), place))]
    if depth and type(given) in (tuple, list) and not any(isinstance(one, Mapping) for one in given):
        place.invalid("a list of labels holds another list", f"{_SHAPES}; the suite spans scores spans")
        return []
    if depth and (label := Fields(given).get("label_", "label", "category")) is not None:
        return [Answer(label, True)]
    items = listed(given, MAX_LABELS) if depth < 2 else None
    if items is None or len(items) > MAX_LABELS:
        place.invalid("the labels are None" if given is None else "the labels are not in a known form", _SHAPES)
        return []
    if _is_one_hot(items):
        mend = "give the labels' names, or a mapping from each label to 0 or 1, or a column for each label"
        place.invalid("a list of 0 and 1 does not say which label each stands for", mend)
        return []
    found = [answer for item in items for answer in answers(item, place, depth + 1)]
    # A pipeline's one best label is its choice, however low its score.
    is_choice = len(found) == 1 and isinstance(items[0], Mapping) and "label" in items[0]
    return [found[0]._replace(holds=True)] if is_choice else found


def _is_one_hot(items: list[Any]) -> bool:
    """As a list of numbered classes, it would have a repeat, or something that is not an integer."""
    if len(items) < 2 or not all(type(one := plain(item)) in (int, float, bool) and one in (0, 1) for item in items):
        return False
    return len(set(map(plain, items))) < len(items) or type(plain(items[0])) is not int


def _from_mapping(given: Mapping[Any, Any], place: Place) -> Iterator[Answer]:
    fields = Fields(given)
    labels, scores = plain(given.get("labels", given.get("choices"))), plain(given.get("scores"))
    if type(labels) is list and type(scores) is list and len(labels) == len(scores):
        yield from (
            Answer(label, None, confidence(plain(one), place)) for label, one in zip(labels, scores, strict=True)
        )
    elif type(labels) in (list, dict):
        yield from with_confidences(answers(labels, place), given.get("confidences"), place)
    elif (label := _own_label(given, "label", "category")) is not None:
        share = confidence(fields.get(*CONFIDENCE), place)
        yield Answer(label, True if share is None or "label" not in given else None, share)
    else:
        for label, value in given.items():
            value = plain(value)
            if type(value) in (bool, str) and flag(value) is not None:
                yield Answer(label, flag(value))
            elif not is_missing(value):
                yield Answer(label, None, confidence(value, place))


def _own_label(given: Any, *keys: str) -> Any:
    """The label of a mapping that is one answer. A number there is a class only beside its confidence."""
    label = plain(next((given[key] for key in keys if key in given), None)) if isinstance(given, Mapping) else None
    return label if type(label) is str or (type(label) in (int, bool) and Fields(given).key(*CONFIDENCE)) else None


def with_confidences(chosen: list[Answer], shares: Any, place: Place) -> list[Answer]:
    """A list of chosen labels, joined with a mapping that gives the confidence of these and of others."""
    if not isinstance(shares, Mapping) or not shares:
        return chosen
    names = {spelling(answer.label) for answer in chosen}
    rated = [Answer(label, spelling(label) in names, confidence(plain(one), place)) for label, one in shares.items()]
    return rated + [answer for answer in chosen if spelling(answer.label) not in shares]


def output_answers(output: Any, place: Place) -> list[Answer]:
    """The answers in what an extractor returned for one text. A lone label with its score is a choice."""
    return answers(output if _own_label(output, "label") is None else [output], place)
