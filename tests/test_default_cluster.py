"""The patient as the unit without a flag, and the pairing of equal cases."""

import json
import random
from pathlib import Path

import pytest
from attrs import evolve
from scipy import stats

import benchreg
from benchreg import Refusal


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def notes(about, size=120):
    """Ten notes a patient. `about` gives a note's further keys, from its patient's number and its own."""
    return [{"id": f"n{n}", "text": f"Visit {n}.", "label": "abc"[n % 3], **about(n // 10, n)} for n in range(size)]


def save(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def score(records, is_wrong=lambda n: n < 40, **how):
    answers = []
    for record in records:
        wrong = "b" if record["label"] == "a" else "a"
        answers.append({"id": record["id"], "label": wrong if is_wrong(int(record["id"][1:])) else record["label"]})
    return benchreg.evaluate("labels", data=save("gold.jsonl", records), predictions=save("said.jsonl", answers), **how)


def units(run):
    return benchreg.intervals(run, slices=False)[0].units


def accuracy(*runs):
    return next(found for found in benchreg.compare(*runs).comparisons if found.metric == "overall.accuracy")


BY_PATIENT = notes(lambda patient, _: {"patient_id": f"p{patient}"})


def test_a_gain_on_two_patients_is_no_proof_however_many_notes_they_have():
    found = accuracy(score(BY_PATIENT), score(BY_PATIENT, lambda n: n < 20))
    assert (found.unit, found.units, found.p_value, found.reading) == ("patient_id", 12, 0.5, "unclear")


@pytest.mark.parametrize(("own", "nested"), [("PatientID", "patient_id"), ("patient_id", "PatientID")])
def test_a_notes_own_patient_comes_before_the_one_under_meta_however_each_is_spelt(own, nested):
    records = notes(lambda patient, note: {own: f"p{patient}", "meta": {nested: f"q{note % 5}"}})
    assert units(score(records)) == 12


@pytest.mark.parametrize("own", ["patient_id", "PatientID"])
@pytest.mark.parametrize("blank", [None, "", " ", "NA"])
def test_a_blank_patient_does_not_hide_the_one_under_meta(own, blank):
    records = notes(lambda patient, _: {own: blank, "meta": {"patient_id": f"p{patient}"}})
    assert units(score(records)) == 12


@pytest.mark.parametrize("name", ["patient_id", "Patient ID"])
def test_a_table_of_attributes_replaces_a_notes_patient_under_every_spelling(name):
    Path("people.csv").write_text(f"id,{name}\n" + "".join(f"n{n},p{n // 10}\n" for n in range(120)))
    records = notes(lambda _, note: {"patient_id": f"q{note % 5}", "PatientID": f"r{note % 3}"})
    assert units(score(records, attributes="people.csv")) == 12


def test_the_default_is_the_named_cluster_and_none_turns_it_off():
    default, named, off = (score(BY_PATIENT, cluster=choice) for choice in (None, "patient_id", "none"))
    assert list(default.cases) == list(named.cases)
    assert default.report == named.report == off.report
    assert (units(default), units(off)) == (12, 120)
    assert [run.split_cluster for run in (default, named, off)] == [None, None, "patient_id"]


@pytest.mark.parametrize(
    "name",
    ["MRN", "subject_id", "Patient ID", "patientId", "PAT_MRN_ID", "person_id", "USUBJID", "nhs_number", "patient",
     "omop_person_id", "patient_id_hash", "patient_name"],
)  # fmt: skip
@pytest.mark.parametrize("place", ["key", "meta", "table"])
def test_the_patient_is_found_under_its_usual_names(name, place):
    if place == "table":
        Path("people.csv").write_text(f"id,{name}\n" + "".join(f"n{n},p{n // 10}\n" for n in range(120)))
        run = score(notes(lambda *_: {}), attributes="people.csv")
    else:
        run = score(notes(lambda p, _: {name: f"p{p}"} if place == "key" else {"meta": {name: p}}))
    assert (run.cluster, units(run)) == (name, 12)


@pytest.mark.parametrize("name", ["has_mrn", "patient_id_type", "subject", "provider_person_id", "patient_no_show"])
def test_a_name_that_only_mentions_a_patient_is_no_cluster(name):
    assert score(notes(lambda p, _: {"meta": {name: f"v{p % 2}"}})).cluster is None


@pytest.mark.parametrize(
    ("about", "expected"),
    [
        (lambda p, n: {"patient_id": p, "mrn": f"m{n // 5}"}, 12),
        (lambda p, n: {"patient_id": f"x{n}", "mrn": f"m{p}"}, 12),
        (lambda p, n: {"patient_id": p, "mrn": "REDACTED"}, 12),
        (lambda p, n: {"patient_id": p if p < 6 else None, "mrn": f"m{p}" if p >= 6 else ""}, 12),
        (lambda p, n: {"patient_id": p, "patient_name": f"name {p // 2}"}, 12),
        (lambda p, n: {"patient_id": p} if n % 2 else {"PatientID": float(p)}, 12),
        (lambda p, n: {"patient_id": f"p{p}", "PatientID": f"x{n}"}, 12),
        (lambda p, n: {"patient_id": f"x{n}", "PatientID": f"p{p}"}, 12),
        (lambda p, n: {"patient_id": f"p{p}", "PatientID": f"x{n}"} if n % 2 else {"Patient ID": f"p{p}"}, 12),
        (lambda p, n: {"patient": {"id": p, "age": n}}, 12),
        (lambda p, n: {"patient": n % 2 == 0}, 120),
        (lambda p, n: {"patient_id": [p, n]}, 120),
        (lambda p, n: {"patient_id": n}, 120),
    ],
)
def test_cases_that_share_any_id_are_one_unit_in_any_order(about, expected):
    records = notes(lambda p, n: {"meta": about(p, n)})
    run, backwards = score(records), score(records[::-1])
    assert (units(run), run.doubts) == (expected, [])
    assert (run.cluster, list(run.cases)) == (backwards.cluster, list(backwards.cases))


def test_a_case_without_a_patient_stands_alone_and_the_comparison_says_so():
    run = score(notes(lambda p, _: {"patient_id": f"p{p}" if p else ""}))
    assert units(run) == 21
    assert "no value for 10 cases" in benchreg.compare(run, run).systems[0].alarms[-1]


def test_one_patient_gives_no_test():
    records = notes(lambda *_: {"patient_id": "p"})
    run = score(records)
    assert accuracy(run, score(records, lambda n: False)).reading == "untested"
    assert "--cluster none" in run.doubts[0]


@pytest.mark.parametrize("cluster", [None, "none", "id"])
def test_a_stored_run_is_made_again_with_its_own_clusters(cli, cluster):
    score(notes(lambda p, _: {"patient_id": f"p{p}" if p else ""}), cluster=cluster, out="run")
    result = cli("verify", "run", "--data", "gold.jsonl", "--predictions", "said.jsonl")
    assert result.exit_code == 0, result.output


def twins(about=lambda n: {}):
    return [{"id": f"n{n}", "text": "Denies." if n < 40 else f"Note {n}", "label": "a", **about(n)} for n in range(99)]


@pytest.mark.parametrize("how", [{}, {"by": "ward"}])
def test_equal_cases_pair_by_id_in_any_order_and_from_folders(how):
    records = twins(lambda n: {"ward": "AB"[n % 2]})
    score(records, lambda n: n < 20, out="first", **how)
    score(random.Random(0).sample(records, len(records)), lambda n: 26 <= n < 40, out="later")
    found = accuracy("first", "later")
    assert found.differing_units == 34
    assert found.p_value == pytest.approx(stats.binomtest(20, 34).pvalue)


def test_equal_cases_pair_within_their_patients_where_one_run_has_none():
    first = score(twins(lambda n: {"patient_id": n % 20}), lambda n: n < 40 and n % 20 < 3)
    later = score(twins(), lambda n: n < 40 and n % 20 in (2, 3))
    assert accuracy(first, later).differing_units == 3


def test_equal_cases_whose_order_is_lost_are_tested_only_where_it_cannot_matter():
    first, later, perfect = (
        evolve(score(twins(), is_wrong), is_ordered_by_id=False)
        for is_wrong in (lambda n: n < 20, lambda n: 26 <= n < 40, lambda n: False)
    )
    found = accuracy(first, later)
    assert (found.reading, "make that run again" in found.note) == ("untested", True)
    assert accuracy(first, perfect).differing_units == 20


def test_runs_whose_patients_differ_are_refused():
    with pytest.raises(Refusal, match="runs_not_comparable"):
        benchreg.compare(score(BY_PATIENT), score(notes(lambda _, n: {"patient_id": n % 12})))
