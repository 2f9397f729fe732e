"""A yes-or-no task is scored by its positive class, however each side spells yes and no."""

import pytest

import benchreg

SPELLINGS = [(1, 0), (True, False), ("Yes", "No"), ("positive", "negative"), ("Y", "N"), ("present", "absent")]
GOLD, FOUND = [1, 1, 0, 0, 0], [1, 0, 1, 1, 0]


def records(flags, yes=1, no=0):
    return [{"id": n, "text": f"Note {n}.", "label": yes if flag else no} for n, flag in enumerate(flags)]


def test_the_report_is_that_of_naming_the_positive_class():
    given = {"data": records(GOLD), "predictions": records(FOUND)}
    report = benchreg.run("labels", **given)
    assert report.to_json() == benchreg.run("labels", **given, options={"labels": "1"}).to_json()
    assert report.metadata["options"] == {"labels": ["1"]}


@pytest.mark.parametrize("gold", [*SPELLINGS, ("smoker", "non-smoker"), ("need", "none")])
@pytest.mark.parametrize("system", SPELLINGS[:4])
def test_every_spelling_of_yes_and_no_means_the_same(gold, system):
    found = records(FOUND, *system)
    answers = {record["text"]: record["label"] for record in found}
    for how in ({"predictions": found}, {"extractor": answers.get}):
        overall = benchreg.run("labels", data=records(GOLD, *gold), **how).metrics["overall"]
        assert (overall["micro_recall"], overall["micro_precision"], overall["accuracy"]) == (1 / 2, 1 / 3, 2 / 5)


def test_a_gold_of_noes_alone_still_has_its_positive_class():
    report = benchreg.run("labels", data=records([0, 0], "Yes", "No"), predictions=records([1, 0]))
    assert report.metrics["by_label"]["Yes"]["specificity"] == 0.5


@pytest.mark.parametrize(("classes", "options"), [((1, 0), {"labels": "0,1"}), (("M", "F"), {}), ((1, 2), {})])
def test_both_classes_are_scored_if_both_are_named_or_neither_is_positive(classes, options):
    report = benchreg.run("labels", data=records(GOLD, *classes), predictions=records(FOUND, *classes), options=options)
    assert len(report.metrics["by_label"]) == 2


def test_a_model_is_offered_both_classes():
    offered = []

    def load(options):
        offered.extend(options["label_set"])
        return lambda text: "1"

    model = benchreg.Extractor("mine", "labels", load=load, needs=["label_set"])
    benchreg.run("labels", data=records(GOLD), extractor=model)
    assert offered == ["0", "1"]


@pytest.mark.parametrize(("yes", "no", "mark"), [(1, 0, "?"), ("yes", "no", "-1"), (1, 0, -99)])
def test_a_mark_of_doubt_in_the_gold_is_a_class_only_if_the_user_says_so(yes, no, mark):
    gold = [*records(GOLD, yes, no), {"id": 9, "text": "Unclear.", "label": mark}]
    found = [*records(FOUND, yes, no), {"id": 9, "label": no}]
    with pytest.raises(benchreg.Refusal, match="nobody knows"):
        benchreg.run("labels", data=gold, predictions=found)
    report = benchreg.run("labels", data=gold, predictions=found, options={"map": f"{mark}:{mark}"})
    assert report.metrics["by_label"][str(mark)]["gold_count"] == 1


def test_a_minus_1_that_an_extractor_never_answers_is_a_class_only_if_the_user_says_so():
    gold = [{"text": f"Note {label}", "label": label} for label in (-1, 0, 1)]
    with pytest.raises(benchreg.Refusal, match="nobody knows"):
        benchreg.run("labels", data=gold, extractor=lambda text: text[-1])
    report = benchreg.run("labels", data=gold, extractor=lambda text: text[-1], options={"map": "-1:-1"})
    assert report.metrics["by_label"]["-1"]["false_negatives"] == 1
    assert benchreg.run("labels", data=gold, extractor=lambda text: text[5:]).metrics["by_label"]["-1"]["f1"] == 1


def test_a_copy_of_the_gold_beside_probabilities_that_contradict_it_is_refused():
    found = [{"id": n, "label": GOLD[n], "probability": p} for n, p in enumerate([0.9, 0.2, 0.8, 0.7, 0.1])]
    given = {"data": records(GOLD), "predictions": found}
    with pytest.raises(benchreg.Refusal, match="prediction_columns=label:probability"):
        benchreg.run("labels", **given)
    overall = benchreg.run("labels", **given, options={"prediction_columns": "label:probability"}).metrics["overall"]
    assert (overall["micro_recall"], overall["micro_precision"]) == (1 / 2, 1 / 3)
