"""The verdicts of `spans` and `labels`: their pairing, their shortcuts, and the names that they hide."""

from collections import Counter

import pytest
from hypothesis import given, strategies as st

import benchreg
from benchreg_text import count_equal, match_overlapping, match_spans
from benchreg_text._labels.task import LabelsTask
from benchreg_text._spans.task import SpansTask
from benchreg_text._task import Case

ROW = st.builds(
    lambda label, status, start, size: (label, status, start, start + size),
    st.sampled_from("ab"),
    st.sampled_from(["", "status\tpast"]),
    st.integers(0, 8),
    st.integers(1, 4),
)
ROWS = st.lists(ROW, max_size=9).map(sorted)


def most_overlaps(gold, predicted, fields):
    total = 0
    for key in {row[:fields] for row in gold}:
        total += len(match_overlapping(*([r[2:] for r in rows if r[:fields] == key] for rows in (gold, predicted))))
    return total


@given(ROWS, ROWS)
def test_one_pairing_holds_each_maximum_matching(gold, predicted):
    matches = match_spans(gold, predicted)
    assert Counter(match.gold for match in matches if match.gold) == Counter(gold)
    assert Counter(match.predicted for match in matches if match.predicted) == Counter(predicted)
    pairs = [match for match in matches if match.gold and match.predicted]
    assert all(one[0] == other[0] and one[2] < other[3] and other[2] < one[3] for one, other, *_ in pairs)
    assert len(pairs) == most_overlaps(gold, predicted, 1)
    assert sum(match.has_attributes for match in pairs) == most_overlaps(gold, predicted, 2)
    assert sum(match.is_equal for match in pairs) == count_equal(gold, predicted)
    offsets = ([(row[0], *row[2:]) for row in rows] for rows in (gold, predicted))
    assert sum(match.is_exact for match in matches) == count_equal(*offsets)


WORD = st.builds(lambda row: (*row[:2], row[2], row[2] + 1), ROW)
FEW_ROWS = st.lists(WORD | WORD | ROW, max_size=4).map(sorted)


@given(FEW_ROWS, FEW_ROWS, st.integers(0, 4))
def test_the_shortcut_by_outline_gives_the_tally_of_the_verdicts(gold, extras, right):
    task, case = SpansTask(), Case(None, "x" * 12, tuple(gold), ({"a", "b"},))
    answer = [(*row, None) for row in sorted(gold[:right] + extras)]
    assert task.score(case, answer, {}) == task.scorecard.tally(task.judge(case, answer, {}))


NAME = st.text(min_size=1, max_size=5)


@given(NAME, st.lists(NAME), st.lists(st.tuples(NAME, st.booleans(), st.none() | st.floats(-9, 9))))
def test_the_digests_of_labels_are_the_documented_ones(text, gold, rows):
    case_digest = LabelsTask().case_digest(Case("a", text, tuple(gold)))
    assert case_digest == benchreg.digest([text, gold])
    assert LabelsTask().case_digest(Case(text, None, tuple(gold))) == benchreg.digest([{"id": text}, gold])
    documented = benchreg.digest({"fixture_digest": case_digest, "prediction": rows})
    assert LabelsTask().prediction_digest(case_digest, rows) == documented


@pytest.mark.parametrize("suite", ["labels", "spans"])
def test_hiding_names_changes_no_figure(suite):
    def answer(*labels):
        spans = [{"label": label, "start": at, "end": at + 1, "confidence": 0.8} for at, label in enumerate(labels)]
        return spans if suite == "spans" else dict.fromkeys(labels, 0.8)

    def gold(*labels):
        return answer(*labels) if suite == "spans" else list(labels)

    data = [{"id": 1, "text": "Takes zorvatin for quillosis.", suite: gold("drug")}]
    data += [{"id": 2, "text": "Stopped pelmarol.", suite: gold("drug", "date")}]
    answers = {data[0]["text"]: answer("drug", "zorvatin", "quillosis"), data[1]["text"]: answer("drug", "zorvatin")}
    hidden = benchreg.run(suite, data=data, extractor=answers.get, options={"curve": True})
    kept = {"curve": True, "prediction_map": "zorvatin:zorvatin,quillosis:quillosis"}
    named = benchreg.run(suite, data=data, extractor=answers.get, options=kept).metrics
    assert "zorvatin" not in hidden.to_json() and "quillosis" not in hidden.to_json()
    assert hidden.metrics["overall"] == named["overall"]
    assert hidden.metrics["by_label"][benchreg.HIDDEN_NAME] == named["by_label"]["zorvatin"]
    assert hidden.metrics["by_label"][f"{benchreg.HIDDEN_NAME} 2"] == named["by_label"]["quillosis"]


def test_no_map_is_advised_between_labels_that_merely_meet():
    data = [{"id": number, "text": f"Report {number}", "label": "HER2+"} for number in range(6)]
    (alarm,) = benchreg.evaluate("labels", data=data, extractor=lambda _: "HER2-").alarms()
    assert "share no label" in alarm and "prediction_map=" not in alarm
