"""A sample from which no case was dropped keeps its weights, however it was drawn and its weights were written."""

import random

import pytest

import benchreg

FLAGGED, COHORT = 60, 600


def cohort():
    random_numbers = random.Random(1)
    notes = []
    for number in range(COHORT):
        is_flagged = number < FLAGGED
        has_label = random_numbers.random() < (0.8 if is_flagged else 0.2)
        notes.append({"id": f"n{number}", "label": int(has_label), "flagged": is_flagged})
    return notes


def recall(drawn, weights, *, predicted=COHORT, in_table=False, **columns):
    """The recall of the notes at the places `drawn`. `weights` and `columns` have a value for every note."""
    notes = cohort()
    design = []
    for place, weight in enumerate(weights):
        design.append({"sampling_weight": weight} | {name: values[place] for name, values in columns.items()})
    gold = [{"id": notes[place]["id"], "label": notes[place]["label"]} for place in drawn]
    said = [{"id": note["id"], "label": int(note["flagged"])} for note in notes[:predicted]]
    table = None
    if in_table:
        table = {note["id"]: row for note, row in zip(notes, design, strict=True)}
    else:
        gold = [row | design[place] for row, place in zip(gold, drawn, strict=True)]
    return benchreg.run("labels", data=gold, predictions=said, attributes=table).metrics["overall"]["micro_recall"]


def by_hand(drawn, weights):
    notes = cohort()
    positives = [place for place in drawn if notes[place]["label"]]
    hits = [place for place in positives if notes[place]["flagged"]]
    return pytest.approx(sum(weights[place] for place in hits) / sum(weights[place] for place in positives))


def of_strata(flagged, other):
    return [flagged] * FLAGGED + [other] * (COHORT - FLAGGED)


OWN_WEIGHTS = [1] * FLAGGED + [8 + number / 300 for number in range(FLAGGED, COHORT)]
PATIENTS = [f"p{number}" if number % 10 < 4 else f"q{number // 10}" for number in range(COHORT)]
DESIGNS = {
    "rounded to whole numbers": (range(160), of_strata(1, 5), {}),
    "each note with a chance of 10%": (range(105), of_strata(1, 10), {}),
    "each note with a chance of 30%": (range(210), of_strata(1, 1 / 0.3), {}),
    "from a model of the chance of review": (range(110), OWN_WEIGHTS, {}),
    "scaled to the sample": (range(120), of_strata(0.2, 1.8), {}),
    "scaled to the heaviest": (range(120), of_strata(1 / 9, 1), {}),
    "scaled to the lightest": (range(45, 105), of_strata(1, 2.25), {}),
    "drawn by patient": (range(150), of_strata(1, 5.57), {"patient_id": PATIENTS}),
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("how", [{}, {"predicted": 300}, {"in_table": True}])
def test_weights_that_need_not_add_up_to_the_cohort_are_used_as_given(design, how):
    drawn, weights, columns = DESIGNS[design]
    assert recall(drawn, weights, **how, **columns) == by_hand(drawn, weights)


@pytest.mark.parametrize(("weight", "left"), [(540 / 97, 94), (5.57, 90), (3, 110)])
def test_a_shortfall_that_neither_rounding_nor_chance_explains_is_refused(weight, left):
    with pytest.raises(benchreg.Refusal, match="the predictions are for 600 cases"):
        recall(range(FLAGGED + left), of_strata(1, weight))


@pytest.mark.parametrize("weights", [of_strata(1.2, 10.8), of_strata(1, 1), of_strata(0.2, 1), of_strata(1, 9)])
def test_a_users_own_names_for_strata_are_not_taken_for_their_sizes(weights, caplog):
    names = of_strata("S1 (50 of 60)", "S2 (50 of 540)")
    assert recall(range(10, 110), weights, sampling_stratum=names) == by_hand(range(10, 110), weights)
    assert "raised" not in caplog.text


@pytest.mark.parametrize("places", [0, 1, 2, 9])
def test_a_drawn_sample_with_rounded_weights_is_raised_only_if_cases_were_dropped(places):
    names = of_strata("S1 (60 of 600)", "S2 (540 of 600)")
    weights = of_strata(1, round(540 / 97, places))
    assert recall(range(157), weights, sampling_stratum=names) == by_hand(range(157), weights)
    assert recall(range(130), weights, sampling_stratum=names) == by_hand(range(130), of_strata(1, 540 / 70))


@pytest.mark.parametrize("form", ["file", "records"])
def test_weights_in_a_table_let_the_predictions_cover_the_cohort_with_no_flag(tmp_path, form):
    table = [{"id": "a", "sampling_weight": 1}, {"id": "b", "sampling_weight": 3}]
    if form == "file":
        table = tmp_path / "weights.csv"
        table.write_text("id,Sampling weight\na,1\nb,3\n")
    gold = [{"id": name, "label": 1} for name in "ab"]
    said = [{"id": name, "label": int(name == "a")} for name in "abcd"]
    report = benchreg.run("labels", data=gold, predictions=said, attributes=table)
    assert report.metrics["overall"]["micro_recall"] == 1 / 4
