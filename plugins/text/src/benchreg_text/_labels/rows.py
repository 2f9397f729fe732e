"""From a case's answers to its prediction: sorted rows of a label, whether it is predicted, and its confidence."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from attrs import define

from benchreg import ContractBreach, Options
from benchreg_text._classes import Classes
from benchreg_text._corpus.place import Place
from benchreg_text._labels.answers import BLANK, THRESHOLD, Answer, output_answers
from benchreg_text._labels.predicted import Rows
from benchreg_text._labels.shares import chosen_from_output
from benchreg_text._labels.unknown_code import answer_hints, may_code_unknown
from benchreg_text._schema import Schema, schema_of
from benchreg_text._task import Case

NO_CONFIDENCE = "threshold is set, and the predictions have no confidence"


@define
class Prediction:
    """`skipped` counts the predicted labels that the options leave out, and `blanks` are those with no answer.

    `strays` counts the answers that are neither yes nor no, where the gold is one or the other.
    """

    rows: Rows
    skipped: int
    blanks: Sequence[str]
    strays: int


class Predictor:
    """Applies the options and the gold's spelling to answers. Of several answers for a label, the highest counts.

    Under `per`, a yes for one of a patient's notes outweighs the noes for the others.
    """

    def __init__(self, schema: Schema, threshold: float | None, classes: Classes, per: str | None) -> None:
        self._is_for_patients = bool(per)
        self._schema = schema
        self._threshold = threshold
        self._classes = classes
        self._labels: dict[str, str] = {}

    def __call__(self, answers: Iterable[Answer], place: Place) -> Prediction:
        found: dict[str, tuple[bool, float | None]] = {}
        blanks = []
        for answer in answers:
            name, holds, confidence = answer
            label = self._labels.get(name) if type(name) is str else None
            if label is None:
                label = "" if answer is BLANK else self._label(name, place)
                if label is None:
                    continue
            if confidence is not None and (holds is None or self._threshold is not None):
                holds = self._passes(confidence, place)
            if holds is None:
                blanks.append(label)
            elif label in found:
                held, earlier = found[label]
                found[label] = held or holds, _highest(earlier, confidence)
            else:
                found[label] = holds, confidence
        strays = self._settle_yes_or_no(found) if self._classes.yes else 0
        rows = []
        skipped = 0
        for label, (holds, confidence) in sorted(found.items()):
            if not self._schema.keeps(label):
                skipped += holds
            elif holds or confidence is not None:
                rows.append((label, holds, confidence))
        return Prediction(Rows(rows), skipped, blanks, strays)

    def _label(self, name: Any, place: Place) -> str | None:
        label = self._schema.name(name, place)
        if label is None:
            return None
        label = self._classes.respell(label)
        if type(name) is str:
            self._labels[name] = label
        return label

    def _passes(self, confidence: float, place: Place) -> bool:
        if self._threshold is not None:
            return confidence >= self._threshold
        if not 0 <= confidence <= 1:
            place.invalid("a confidence is not between 0 and 1", "give probabilities, or add --set threshold=NUMBER")
        return confidence >= THRESHOLD

    def _settle_yes_or_no(self, found: dict[str, tuple[bool, float | None]]) -> int:
        """What is said of one class is said of the other too. Gives the number of answers that are neither."""
        yes, no = self._classes.yes, self._classes.no
        assert yes is not None and no is not None
        is_no, doubt = found.get(no, (False, None))
        if yes not in found and doubt is not None and 0 <= doubt <= 1:
            confidence = round(1 - doubt, 12)
            is_yes = not is_no if self._threshold is None else confidence >= self._threshold
            found[yes] = is_yes, confidence
            found[no] = not is_yes, doubt
        elif no not in found and found.get(yes, (True, None))[1] is not None and self._schema.keeps(no):
            found[no] = not found[yes][0], None
        if not no or (self._is_for_patients and found.get(yes, (False, None))[0] and self._schema.keeps(no)):
            found.pop(no, None)
        if not self._classes.is_settled:
            return 0
        return sum(holds for label, (holds, _) in found.items() if label not in (yes, no))


def _highest(first: float | None, second: float | None) -> float | None:
    if first is None or second is None:
        return second if first is None else first
    return max(first, second)


def extracted_rows(case: Case, outputs: Iterable[Any], options: Options) -> Any:
    """The rows for what an extractor returned for each note of a case, or `ContractBreach`."""
    place, classes, threshold = Place.of_output(), case.classes or Classes(), options.get("threshold")
    answers: list[Answer] = []
    for output in outputs:
        own: Sequence[Answer] = output_answers(output, place)
        if threshold is None and classes.is_single:
            own = chosen_from_output(own, classes, is_list=type(output) is list)
        answers += own
    if threshold is not None and lacks_confidence(answers):
        raise ContractBreach(NO_CONFIDENCE, "return a mapping from label to confidence, or leave out threshold")
    schema = schema_of(options, is_gold=False)
    prediction = Predictor(schema, threshold, classes, options.get("per"))(answers, place)
    if may_code_unknown(classes, schema):
        for hint in sorted(answer_hints([prediction.rows])):
            place.source.count(hint)
    place.source.count("skipped_predictions", prediction.skipped)
    place.source.count("neither_yes_nor_no", prediction.strays)
    return prediction.rows


def lacks_confidence(answers: Iterable[Answer]) -> bool:
    """Whether some label is given, and none has a confidence."""
    has_labels = False
    for answer in answers:
        if answer.confidence is not None:
            return False
        has_labels = has_labels or answer.holds is not None
    return has_labels
