"""A system's own ways of naming and writing, in a file and from an extractor."""

import json

import pytest
from records_making import as_csv, counts, scored

import benchreg


def extracted(gold, answers, **options):
    data = [{"id": number, "text": str(number), **record} for number, record in enumerate(gold)]
    return benchreg.run("records", data=data, extractor=lambda text: answers[int(text)], options=options)


def with_ids(records):
    return [{"id": number, **record} for number, record in enumerate(records)]


def days(*written):
    return [{"seen": day} for day in written]


def test_the_dates_of_an_extractor_follow_those_of_the_gold():
    gold = days("04/03/2024", "23/05/2024", "02/01/2024")
    assert counts(extracted(gold, gold)) == (3, 0, 0, 0)


@pytest.mark.parametrize("first", ["2024-05-23", "05/23/2024"])
def test_dates_that_are_right_only_in_an_order_that_nobody_gave_are_refused(first):
    gold = days(first, "2024-03-04", "2024-01-02", "2024-01-20", "2024-01-21")
    answers = days("23/05/2024", "04/03/2024", "02/01/2024", "20/01/2024", "21/01/2024")
    with pytest.raises(benchreg.Refusal, match="day/month or month/day"):
        extracted(gold, answers)
    assert counts(extracted([*days("2024-05-23"), *gold[1:]], answers, date_order="dmy")) == (5, 0, 0, 0)


def test_one_unclear_date_among_clear_ones_is_an_error():
    gold = days("2024-03-04", "2024-05-23", "2024-01-02")
    report = extracted(gold, [*days("04/03/2024"), *gold[1:]])
    assert counts(report) == (2, 1, 0, 0)
    assert "counts" not in report.metadata


@pytest.mark.parametrize("answer", [{"weight_kg": 70, "side": "left"}, {"output": {"weight": 70, "side": "left"}}])
def test_an_extractor_that_has_another_name_for_a_field_is_refused(answer):
    with pytest.raises(benchreg.Refusal, match="shares its words"):
        extracted([{"weight": 70, "side": "left"}] * 2, [answer] * 2)


def test_a_key_beside_a_field_is_no_other_name_for_it():
    gold = [{"weight": 70, "side": "left"}] * 2
    answers = [{"weight": None, "weight_quote": "none", "side": "left"}] * 2
    assert counts(extracted(gold, answers)) == (2, 0, 2, 0)
    assert counts(extracted(gold, [{"weight_kg": 70, "side": "left"}] * 2, skip_fields="weight")) == (2, 0, 0, 0)


def test_a_short_name_yields_to_the_full_name_however_that_is_spelt(tmp_path):
    gold = [{"Score (GCS)": 3}, {"Score (GCS)": 15}]
    answers = [{"score": 0.9, "score_gcs": 3}, {"score_gcs": 15, "score": 0.8}]
    assert counts(extracted(gold, answers)) == (2, 0, 0, 0)
    assert counts(scored(tmp_path, with_ids(gold), with_ids(answers))) == (2, 0, 0, 0)
    assert counts(scored(tmp_path, with_ids(gold), with_ids([answers[0], {"score": 15}]))) == (1, 0, 1, 0)


def test_a_blank_under_one_spelling_does_not_contradict_another(tmp_path):
    gold = with_ids([{"left side": 55}, {"left side": 60}])
    assert counts(scored(tmp_path, gold, "id,Left side,left_side\n0,55,\n1,,60\n")) == (2, 0, 0, 0)


@pytest.mark.parametrize("name", ["Response (RECIST)", "response", "ID (hospital)"])
def test_a_whole_answer_may_stand_under_a_key_that_is_like_a_field(tmp_path, name):
    record = {name: "PR", "side": "left"}
    table = as_csv([["id", "response"], [0, json.dumps(record)]])
    for answers in (with_ids([{"response": record}]), table):
        assert counts(scored(tmp_path, with_ids([record]), answers)) == (2, 0, 0, 0)


def test_a_field_that_is_in_a_list_and_also_outside_it_is_refused(tmp_path):
    gold = with_ids([{"drugs": [{"name": "a"}]}, {"drugs": {"name": "b"}}])
    with pytest.raises(benchreg.Refusal, match="name stands both inside a list"):
        scored(tmp_path, gold, gold)
