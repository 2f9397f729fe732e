"""Confidences for a few of the classes: a model's best few, or labels that are each rated on their own."""

import pytest

import benchreg

GOLD = [{"id": label, "text": label, "label": label} for label in ("a", "b", "other")]
EACH_ALONE = {"a": {"a": 0.9, "b": 0.01}, "b": {"a": 0.02, "b": 0.8}, "other": {"a": 0.03, "b": 0.01}}


def listed(scores):
    return [{"label": label, "score": score} for label, score in scores.items()]


def predicted(**arguments):
    by_label = benchreg.run("labels", data=GOLD, **arguments).metrics["by_label"]
    return [by_label[label]["prediction_count"] for label in ("a", "b", "other")]


@pytest.mark.parametrize(
    "predictions",
    [
        [{"id": name, "labels": listed(scores)} for name, scores in EACH_ALONE.items()],
        [{"id": name, "labels": scores} for name, scores in EACH_ALONE.items()],
        [{"id": name, **scores} for name, scores in EACH_ALONE.items()],
        [{"id": name, **row} for name, scores in EACH_ALONE.items() for row in listed(scores)],
    ],
    ids=["lists", "mappings", "columns", "rows"],
)
def test_low_confidences_in_labels_that_are_each_rated_alone_predict_nothing(predictions):
    assert predicted(predictions=predictions) == [1, 1, 0]


def test_an_extractor_that_rates_each_label_alone_needs_a_threshold():
    def extract(text):
        return listed(EACH_ALONE[text])

    with pytest.raises(benchreg.Refusal, match="same few classes"):
        predicted(extractor=extract)
    assert predicted(extractor=extract, options={"threshold": 0.5}) == [1, 1, 0]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({"a": {"a": 0.2, "b": 0.1}, "b": {"b": 0.3, "x": 0.1}, "other": {"other": 0.1, "a": 0.05}}, [1, 1, 1]),
        ({"a": {"a": 0.4, "b": 0.35}, "b": {"b": 0.45, "a": 0.3}, "other": {"a": 0.6, "b": 0.3}}, [2, 1, 0]),
    ],
    ids=["other classes each time", "the same two"],
)
def test_the_highest_of_a_model_s_best_few_counts(scores, expected):
    assert predicted(extractor=lambda text: listed(scores[text])) == expected
    assert predicted(predictions=[{"id": name, "labels": listed(own)} for name, own in scores.items()]) == expected
