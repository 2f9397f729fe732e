"""Files that could mislead, and systems that are merely bad."""

import pytest
from records_making import as_csv, counts, numbered, schema, scored

from benchreg import Refusal, UsageError

RANGED = """\
field_name,field_type,text_validation_type_or_show_slider_number,text_validation_min,text_validation_max
record_id,text,,,
weight,text,number,1,300
"""
GOLD = [{"id": 1, "a": "x", "n": 2}, {"id": 2, "a": "y", "n": 3}]
DAYS = numbered("d", ["2024-03-04", "2024-05-06"])


@pytest.mark.parametrize(
    ("code", "declared"),
    [
        ("-999", RANGED),
        ("999", RANGED),
        ("-1", RANGED),
        ("-999", None),
        ("999", schema(weight={"type": "number", "maximum": 300})),
    ],
    ids=["negative", "above", "minus one", "no dictionary", "json schema"],
)
def test_a_project_s_own_missing_code_is_never_scored_as_a_number(tmp_path, code, declared):
    gold, answers = f"record_id,weight\n0,{code}\n1,70\n", numbered("weight", [None, 70])
    with pytest.raises(Refusal, match="code for missing data") as refusal:
        scored(tmp_path, gold, answers, declared)
    assert code not in str(refusal.value)
    assert counts(scored(tmp_path, gold, answers, declared, unknown=code)) == (1, 0, 0, 0)


def test_a_true_value_may_be_outside_its_range_or_look_like_a_code(tmp_path):
    gold = "record_id,weight\n0,312\n1,99\n"
    assert counts(scored(tmp_path, gold, numbered("weight", [312, -999]), RANGED)) == (1, 1, 0, 0)


def test_a_field_may_not_have_the_reports_name_for_invented_fields(tmp_path):
    gold = "id,field,value\n1,a,x\n1,(other),y\n2,a,x\n2,(other),z\n"
    with pytest.raises(UsageError, match="Rename it"):
        scored(tmp_path, gold, gold)
    assert counts(scored(tmp_path, gold.replace("(other)", "other"), gold + "1,new,q\n")) == (4, 0, 0, 1)


def test_lists_of_codes_do_not_give_a_file_decimal_commas(tmp_path):
    answers = [{"id": 1, "c": "1,2", "n": 1525}, {"id": 2, "c": 3, "n": 20}]
    gold = 'id,c,n\n1,"1,2","1,525"\n2,3,20\n'
    assert counts(scored(tmp_path, gold, answers)) == (4, 0, 0, 0)
    assert counts(scored(tmp_path, "id;c;n\n1;1,2;1,525\n2;3;20\n", answers), "n") == (1, 1, 0, 0)
    with pytest.raises(Refusal, match="several values or one"):
        scored(tmp_path, gold, [{**answers[0], "c": [2, 1]}, answers[1]])
    assert counts(scored(tmp_path, 'id,c\n0,"1,2,3"\n1,"1,2"\n', 'id,c\n0,"3,1"\n1,"2, 1"\n')) == (4, 0, 1, 0)


def test_words_between_semicolons_are_a_list_unless_they_are_free_text(tmp_path):
    gold = "id,f\n0,a; b\n1,c\n"
    for answers in ("id,f\n0,b;a\n1,c\n", numbered("f", [["b", "a"], ["c"]])):
        assert counts(scored(tmp_path, gold, answers)) == (3, 0, 0, 0)
    assert counts(scored(tmp_path, gold, gold, similar="f:0.8")) == (2, 0, 0, 0)
    with pytest.raises(Refusal, match="several values or one"):
        scored(tmp_path, "id,f\n0,chest pain; cough\n1,c\n", "id,f\n0,cough; chest pain\n1,c\n")


def test_a_spreadsheet_s_count_of_days_is_its_date(tmp_path):
    serials, mixed = "id,d\n0,45355\n1,45419\n", "id,d\n0,45355\n1,2024-05-07\n"
    for gold, answers in ((DAYS, serials), (serials, DAYS), (mixed, DAYS)):
        assert counts(scored(tmp_path, gold, answers)) == (1, 1, 0, 0)
    assert counts(scored(tmp_path, serials, DAYS, schema(d={"type": "string", "format": "date"}))) == (1, 1, 0, 0)


@pytest.mark.parametrize(
    ("gold", "answers", "expected"),
    [
        (GOLD, [{"id": 1, "error": "timeout"}, {"id": 2, "error": "timeout"}], (0, 0, 4, 0)),
        (GOLD, [{"id": 1, "prediction": None}, {"id": 2, "prediction": "I cannot"}], (0, 0, 4, 0)),
        (GOLD, [{**GOLD[0], "a": dict.fromkeys(map(str, range(6000)), 1)}, GOLD[1]], (3, 1, 0, 0)),
        (GOLD, [{**GOLD[0], "field": "a", "value": "x"}, GOLD[1]], (4, 0, 0, 0)),
        (DAYS, numbered("d", ["01/02/2024", "3/9/24"]), (0, 2, 0, 0)),
        ('id,a\n0,"x, y"\n1,z\n', numbered("a", [["q"], ["z", "w"]]), (0, 2, 0, 0)),
        ("id,field,value\n1,a,x\n", "id,field,value\n1,a,x\n1,,y\n", (1, 0, 0, 1)),
        ("record_id,stage,h___1,h___2\n1,2,1,1\n", [{"record_id": 1, "h___1": True}], (1, 0, 2, 0)),
    ],
    ids=["errors", "no answers", "many keys", "stray keys", "unclear dates", "lists", "no field", "sparse checkboxes"],
)
def test_a_bad_system_is_scored_and_not_refused(tmp_path, gold, answers, expected):
    assert counts(scored(tmp_path, gold, answers)) == expected


def test_one_slip_among_labels_does_not_make_them_codes(tmp_path):
    dictionary = 'field_name,field_type,select_choices_or_calculations\nrecord_id,text,\ne,radio,"1, 0 | 2, 1 | 3, 2"\n'
    gold = "record_id,e\n0,1\n1,1\n2,3\n3,3\n"
    assert counts(scored(tmp_path, gold, numbered("e", [0, 0, 2, 3]), dictionary)) == (4, 0, 0, 0)


@pytest.mark.parametrize(
    ("gold", "answers", "right"),
    [
        ([2.5, 1525], ["2,5", "1,525"], 2),
        ([2.5, 1.525], ["2,5", "1,525"], 2),
        ([2.5, 1.525], ["2,5", "1.525"], 2),
        ([2.5, 1.525], ["2.5", "1,525"], 1),
        ([2.5, 3.5, 4.5, 1.525], ["2,5", "3.5", "4.5", "1,525"], 3),
        ([2.5, 3.5, 4.5, 5.5, 1.525], ["2,5", "3,5", "4,5", "5.5", "1,525"], 5),
        ([2.5, 3.5, 4.5, 1525], ["2,5", "3,5", "4,5", "1,525"], 3),
        ([2.5, 3.5, 1.525], ["2,5", "1,2,3", "1,525"], 2),
        (
            ["2024-03-04", "2024-03-24", "2024-03-25", "2024-03-26"],
            ["3/4/2024", "3/24/2024", "3/25/2024", "26/3/2024"],
            4,
        ),
    ],
    ids=str,
)
@pytest.mark.parametrize("is_table", [False, True])
def test_one_slip_does_not_change_how_the_other_answers_are_read(tmp_path, gold, answers, right, is_table):
    predictions = as_csv([("id", "f"), *enumerate(answers)]) if is_table else numbered("f", answers)
    assert counts(scored(tmp_path, numbered("f", gold), predictions)) == (right, len(gold) - right, 0, 0)


def test_a_slip_changes_neither_another_field_nor_the_given_order_of_dates(tmp_path):
    gold = [{"id": 1, "a": 2.5, "b": 1525}]
    assert counts(scored(tmp_path, gold, 'id,a,b\n1,"2,5","1,525"\n')) == (2, 0, 0, 0)
    assert counts(scored(tmp_path, gold, "id;a;b\n1;2,5;1,525\n")) == (1, 1, 0, 0)
    days, answers = numbered("d", ["2024-03-04", "2024-03-26"]), numbered("d", ["03/04/2024", "26/03/2024"])
    assert counts(scored(tmp_path, days, answers, date_order="mdy")) == (2, 0, 0, 0)


def test_numbers_that_cannot_be_read_for_sure_are_refused(tmp_path):
    with pytest.raises(Refusal, match="decimal mark or a thousands separator"):
        scored(tmp_path, numbered("f", [2.5, 3.5, 1525]), numbered("f", ["2,5", "3,5", "1,525"]))
    gold = 'id,a,b\n1,"2,5",1.5\n2,"1,525",2.5\n'
    with pytest.raises(Refusal, match="decimal points and decimal commas"):
        scored(tmp_path, gold, gold)


@pytest.mark.parametrize(
    ("gold", "fields"),
    [
        ("id,a___b\n1,5\n2,7\n", ["a___b"]),
        ("id,a___b\n1,left\n2,left\n", ["a___b"]),
        ("record_id,a___b\n1,1\n2,0\n", ["a___b"]),
        ("id,dose___1,dose___2\n1,50,1\n2,75,20\n", ["dose___1", "dose___2"]),
        ("id,a,a___1\n1,x,1\n2,y,0\n", ["a", "a___1"]),
        ("id,a___1\n1,1\n2,0\n", ["a"]),
        ("id,a___b,a___c\n1,1,0\n2,0,1\n", ["a"]),
    ],
)
def test_three_underscores_alone_make_no_checkbox(tmp_path, gold, fields):
    report = scored(tmp_path, gold, gold)
    assert list(report.metrics["by_field"]) == fields
    assert report.metrics["overall"]["f1"] == 1


def test_the_gold_or_its_schema_says_whether_a_column_is_a_checkbox(tmp_path):
    assert counts(scored(tmp_path, "id,a___1\n0,5\n1,7\n2,1\n", "id,a___1\n0,1\n1,0\n2,1\n")) == (1, 2, 0, 0)
    assert counts(scored(tmp_path, numbered("a", [["b"], []]), "id,a___b\n0,1\n1,0\n")) == (1, 0, 0, 0)
    assert counts(scored(tmp_path, "id,a\n0,x\n", "id,a,a___note\n0,x,sure\n")) == (1, 0, 0, 0)
    both = "id,a___1\n0,1\n1,0\n"
    assert counts(scored(tmp_path, both, both, schema(a___1={"type": "boolean"}))) == (2, 0, 0, 0)


@pytest.mark.parametrize(
    ("heading", "suffix", "matches"),
    [("Body mass index (BMI)", "BMI", 0), ("Length of stay (LS)", "LS", 0), ("Heart rate (BPM)", "bpm", 1)],
)
def test_a_heading_s_own_initials_are_no_unit(tmp_path, heading, suffix, matches):
    answers = numbered(heading, [f"31 {suffix}"])
    assert counts(scored(tmp_path, f"id,{heading}\n0,31\n", answers))[0] == matches


def test_a_heading_s_unit_is_no_part_of_the_field_s_name(tmp_path):
    gold, answers = "id,Weight (kg)\n0,70.5\n1,81\n2,65\n", ["70.5 kg", 81.0, "65 lb"]
    for predictions in (numbered("weight", answers), as_csv([("id", "weight"), *enumerate(answers)])):
        assert counts(scored(tmp_path, gold, predictions)) == (2, 1, 0, 0)
    both = [{"id": 0, "Weight (kg)": 70.5, "weight": 155}]
    assert counts(scored(tmp_path, "id,Weight (kg)\n0,70.5\n", both)) == (1, 0, 0, 0)


@pytest.mark.parametrize(
    ("gold", "key"),
    [("id,n,weight\n0,2,70\n", "weight_kg"), ("id,n,BP (high),BP (low)\n0,2,120,80\n", "bp")],
)
def test_a_key_that_may_be_a_lacking_field_is_refused(tmp_path, gold, key):
    with pytest.raises(Refusal, match=f"most have the key {key}"):
        scored(tmp_path, gold, [{"id": 0, "n": 2, key: 70}])
    assert counts(scored(tmp_path, gold, [{"id": 0, "n": 2, "confidence": 0.9}]))[0] == 1


def test_too_many_records_are_refused_before_their_values_are_read(tmp_path):
    gold = "id,d\n0,03/04/2026\n1,04/05/2026\n"
    with pytest.raises(Refusal, match="more than 1 records"):
        scored(tmp_path, gold, gold, flags={"max_cases": 1})
    gold = "id,a\n0,x\n1,\n"
    assert counts(scored(tmp_path, gold, gold, flags={"max_cases": 1}, blank="skip")) == (1, 0, 0, 0)
