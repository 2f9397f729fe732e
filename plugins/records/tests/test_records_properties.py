"""The scoring against slow oracles and peers, and the rules of reading over every layout."""

import itertools
import json
import logging
import random
import re
import warnings
from unittest import mock

import pytest
from hypothesis import given, strategies as st
from records_making import as_csv, counts, numbered, scored

import benchreg
from benchreg_records._scoring import judging
from benchreg_records._scoring.assignment import best_pairs
from benchreg_records._values import numbers
from benchreg_records._values.text import fold, folded_values

FIELDS = ("dose", "name", "route")
OBJECTS = st.lists(st.dictionaries(st.sampled_from(FIELDS), st.integers(2, 4), min_size=1), max_size=4)
CHOICES = {
    "smoker": [True, False],
    "stage": ["early", "late", "in situ"],
    "weight": [70.5, 1525, 82],
    "seen": ["2026-03-04", "2026-11-23"],
}
SITES = ["bone", "liver", "lung"]
LAYOUTS = ("json", "table", "semicolons", "rows", "redcap")
BYSTANDERS = ("note_id", "label", "value", "field", "text", "comment", "confidence", "patient_id", "model", "output")


def run(gold, answers, **options):
    return benchreg.run("records", data=gold, predictions=answers, options=options)


def pairings(rows, columns):
    for order in itertools.permutations(range(max(rows, columns))):
        yield [(row, order[row]) for row in range(rows) if order[row] < columns]


@given(st.integers(1, 6), st.integers(1, 6), st.randoms(use_true_random=False))
def test_the_assignment_has_the_greatest_weight(rows, columns, chance):
    weights = [[chance.choice([0, 0, 1, 2, 5, 9]) for _ in range(columns)] for _ in range(rows)]
    found = best_pairs(weights)
    assert len({row for row, _ in found}) == len({column for _, column in found}) == len(found)
    best = max(sum(weights[row][column] for row, column in pairs) for pairs in pairings(rows, columns))
    assert sum(weights[row][column] for row, column in found) == best


@given(
    st.text("0123456789.,-e ", max_size=18) | st.decimals(allow_nan=False).map(str), st.sampled_from([".", ",", ".,"])
)
def test_a_number_in_its_plain_spelling_is_read_as_any_other(text, marks):
    quickly = numbers.read_number(text, marks)
    with mock.patch.object(numbers, "_PLAIN", re.compile("(?!)")):
        assert quickly == numbers.read_number(text, marks)
    assert numbers.may_be_grouped(text) or not numbers.is_ambiguous(text)


@given(st.dictionaries(st.sampled_from(FIELDS), st.text("aAß12 \0\u2212", max_size=5)))
def test_a_record_is_folded_as_each_of_its_values_is(record):
    assert folded_values(record) == {key: fold(value) for key, value in record.items()}


@pytest.mark.parametrize("layout", ["records", "rows"])
def test_remembered_pairs_give_the_tally_of_the_verdicts(tmp_path, monkeypatch, layout):
    tallies = []

    def score(case, prediction):
        tallies.append(judging.score(case, prediction))
        assert tallies[-1] == judging.SCORECARD.tally(judging.judge(case, prediction))
        return tallies[-1]

    monkeypatch.setattr("benchreg_records._task.score", score)
    chance = random.Random(layout)
    gold, answers, rows = [], [], [("id", "field", "value")]
    for number in range(400):
        gold.append({"id": number} | {key: chance.choice([*own, *own, None, ""]) for key, own in CHOICES.items()})
        gold[-1]["sites"] = chance.sample(SITES, chance.randrange(3))
        answers.append({"id": number, "sites": chance.sample(SITES, chance.randrange(3))})
        rows.append((number, "", ""))
        for key in chance.choices([*CHOICES, "made up"], k=5):
            answers[-1][key] = chance.choice([*CHOICES.get(key, []), "junk", 70.9])
            rows.append((number, key, answers[-1][key]))
    scored(tmp_path, gold, answers if layout == "records" else as_csv(rows), blank="skip", tolerance="weight:0.5")
    assert len(tallies) == len(gold)


@given(OBJECTS, OBJECTS, st.booleans(), st.sampled_from([0, 1]))
def test_objects_pair_as_a_search_of_every_pairing_does(gold, answers, has_key, tolerance):
    def matches(pairs):
        by_field = dict.fromkeys(FIELDS, 0)
        for one, other in ((gold[row], answers[column]) for row, column in pairs):
            if not has_key or one.get("name") == other.get("name"):
                for field in one.keys() & other.keys():
                    by_field[field] += abs(one[field] - other[field]) <= (tolerance if field == "dose" else 0)
        return sum(by_field.values()), *by_field.values()

    whole = [dict.fromkeys(FIELDS, 9)]
    options = {"key": "drugs:name" if has_key else None, "tolerance": f"drugs.dose:{tolerance}"}
    report = run(numbered("drugs", [gold, whole]), numbered("drugs", [answers, []]), **options)
    found = [counts(report, field)[0] for field in (None, *(f"drugs.{field}" for field in FIELDS))]
    assert tuple(found) == max(map(matches, pairings(len(gold), len(answers))))
    assert report.metrics["overall"]["prediction_count"] == sum(map(len, answers))


@given(st.lists(st.integers(2, 9), min_size=1, max_size=5), st.lists(st.integers(2, 9), max_size=5))
def test_near_values_of_a_list_pair_as_a_search_does(gold, answers):
    best = max(sum(abs(gold[a] - answers[b]) <= 1 for a, b in pairs) for pairs in pairings(len(gold), len(answers)))
    assert counts(run(numbered("f", [gold]), numbered("f", [answers]), tolerance="f:1"))[0] == best


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "c", None]), st.sampled_from(["a", "b", "d", "e", None]))))
def test_kappa_is_scikit_learn_s(pairs):
    from sklearn.metrics import cohen_kappa_score

    gold, answers = zip(("a", "b"), *pairs, strict=True)
    kappa = run(numbered("f", gold), numbered("f", answers)).metrics["by_field"]["f"]["kappa"]
    assert kappa == pytest.approx(cohen_kappa_score(list(map(str, gold)), list(map(str, answers))))


@pytest.mark.parametrize("seed", range(2))
def test_plain_cases_count_as_in_llmvalidate(seed):
    import llmvalidate
    import pandas

    def column():
        return {
            "stage": [chance.choice(["early", "late", "-"]) for _ in range(25)],
            "sites": [chance.sample(SITES, chance.randint(1, 3)) for _ in range(25)],
            "smoker": [chance.random() < 0.5 for _ in range(25)],
        }

    chance = random.Random(seed)
    gold, answers = pandas.DataFrame(column()), pandas.DataFrame(column())
    ours = run(gold.rename_axis("id"), answers.rename_axis("id"), unknown="-").metrics["by_field"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        both = gold.join(answers.add_prefix("Res: "))
        theirs = llmvalidate.validate(both, list(gold), structure_callback=None, output_folder=None)[1]
    theirs = theirs.set_index("field").fillna(0)
    for field in ("stage", "sites"):
        own = [ours[field][key] for key in ("matches", "wrong", "missed", "invented", "f1")]
        assert own == pytest.approx(list(theirs.loc[field, ["cor", "inc", "mis", "spu", "F1 score (micro)"]]))
    own = [ours["smoker"][key] for key in ("sensitivity", "specificity", "ppv", "accuracy")]
    assert own == pytest.approx(
        list(theirs.loc["smoker", ["recall (micro)", "specificity", "precision (micro)", "accuracy"]])
    )


def invent(chance):
    """The first record has every field, and shows that sites is a list."""
    records = [{**{field: values[0] for field, values in CHOICES.items()}, "sites": SITES}]
    for _ in range(4):
        record = {field: chance.choice(values) for field, values in CHOICES.items() if chance.random() < 0.8}
        records.append({**record, "sites": chance.sample(SITES, chance.randint(0, 2))})
    return records


def grid(records, layout):
    def cell(value):
        return str(value).replace(".", ",") if layout == "semicolons" else str(value)

    if layout == "rows":
        rows = [["id", "field", "value"]]
        for number, record in enumerate(records):
            rows.append([number, "", ""])
            rows += [[number, field, record[field]] for field in CHOICES if field in record]
            rows += [[number, "sites", site] for site in record["sites"]]
        return rows
    is_redcap = layout == "redcap"
    rows = [["record_id", *CHOICES, *(f"sites___{site}" for site in SITES)] if is_redcap else ["id", *CHOICES, "sites"]]
    for number, record in enumerate(records):
        sites = [int(site in record["sites"]) for site in SITES] if is_redcap else [json.dumps(record["sites"])]
        rows.append([number, *(cell(record.get(field, "")) for field in CHOICES), *sites])
    return rows


def written(records, layout):
    if layout == "json":
        return [{"id": number, **record} for number, record in enumerate(records)]
    return as_csv(grid(records, layout), ";" if layout == "semicolons" else ",")


def report_or_none(folder, gold, answers):
    try:
        return scored(folder, gold, answers, blank="unknown").to_json()
    except benchreg.Refusal:
        return None


@pytest.mark.parametrize("seed", range(3))
def test_the_same_content_gives_one_report_in_every_layout(tmp_path, seed):
    chance = random.Random(seed)
    gold, answers = invent(chance), invent(chance)
    pairs = itertools.product(LAYOUTS, repeat=2)
    reports = {report_or_none(tmp_path, written(gold, one), written(answers, other)) for one, other in pairs}
    assert len(reports) == 1 and None not in reports


@pytest.mark.parametrize("layout", ["table", "rows", "redcap"])
@pytest.mark.parametrize("is_gold", [True, False])
def test_no_changed_cell_goes_unnoticed(tmp_path, layout, is_gold):
    def report(rows):
        other = written(records, "json")
        return report_or_none(tmp_path, *((as_csv(rows), other) if is_gold else (other, as_csv(rows))))

    records = invent(random.Random(0))
    rows = grid(records, layout)
    before = report(rows)
    for row, column in itertools.product(range(1, len(rows)), range(len(rows[0]))):
        if rows[row][column] != "":
            changed = [list(each) for each in rows]
            changed[row][column] = "zz" if rows[row][column] != 1 else 99
            assert report(changed) != before or rows[row][1:] == ["", ""], (row, column)


@pytest.mark.parametrize("layout", ["table", "rows", "redcap"])
def test_a_bystander_or_another_order_changes_nothing(tmp_path, layout, caplog):
    caplog.set_level(logging.ERROR)
    chance = random.Random(1)
    gold, answers = grid(invent(chance), layout), grid(invent(chance), layout)
    before = report_or_none(tmp_path, as_csv(gold), as_csv(answers))

    def shuffled(rows):
        order = chance.sample(range(len(rows[0])), len(rows[0]))
        return as_csv([[row[place] for place in order] for row in (rows[0], *chance.sample(rows[1:], len(rows) - 1))])

    assert report_or_none(tmp_path, shuffled(gold), shuffled(answers)) == before
    for heading in BYSTANDERS:
        wider = [[*answers[0], heading], *([*row, f"v{chance.randrange(99)}"] for row in answers[1:])]
        assert report_or_none(tmp_path, as_csv(gold), shuffled(wider)) in (before, None), heading


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_gold_scores_1_and_a_system_that_is_always_wrong_0(tmp_path, layout):
    gold = invent(random.Random(2))
    perfect = scored(tmp_path, written(gold, "json"), written(gold, layout)).metrics["overall"]
    assert [perfect[key] for key in ("f1", "macro_f1", "accuracy", "record_accuracy")] == [1] * 4
    wrong = []
    for record in gold:
        others = {field: next(v for v in values if v != record.get(field)) for field, values in CHOICES.items()}
        wrong.append({**others, "sites": [site for site in SITES if site not in record["sites"]]})
    overall = scored(tmp_path, written(gold, "json"), written(wrong, layout)).metrics["overall"]
    assert (overall["f1"], overall["accuracy"]) == (0, 0)
