"""`benchreg sample`."""

import csv
import json
from collections import Counter

import pytest

import benchreg

COHORT = [{"id": f"n{number}", "patient_id": f"p{number // 2}", "label": int(number < 30)} for number in range(500)]


def write_csv(path, records):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def design(drawn):
    return {stratum.answer: (stratum.cohort, stratum.drawn) for stratum in drawn.strata}


def test_a_sample_is_blind_and_its_weights_give_the_cohorts_figures(cli, tmp_path):
    write_csv(tmp_path / "p.csv", [record | {"rationale": "secret"} for record in COHORT])
    assert cli("sample", "--predictions", "p.csv", "--size", 130, "--out", "review.csv").exit_code == 0
    rows = read_csv(tmp_path / "review.csv")
    assert list(rows[0]) == ["id", "patient_id", "sampling_weight", "sampling_stratum"]
    assert Counter(row["sampling_weight"] for row in rows) == {"1.0": 30, "4.7": 100}
    assert {row["sampling_stratum"][2:] for row in rows} == {" (30 of 500)", " (470 of 500)"}
    assert len({row["sampling_stratum"] for row in rows[:30]}) == 2
    write_csv(tmp_path / "review.csv", [row | {"label": int(row["id"] != "n0")} for row in rows])
    result = cli("run", "labels", "--data", "review.csv", "--predictions", "p.csv", "--json")
    assert json.loads(result.stdout)["metrics"]["overall"]["micro_recall"] == 29 / 499
    assert "Warning" not in result.stderr


def test_the_seed_decides_the_sample_and_the_order_of_rows_does_not():
    rows = benchreg.sample(COHORT, size=100).rows
    assert benchreg.sample(COHORT[::-1], size=100).rows == rows
    assert benchreg.sample(COHORT, size=100, seed=2).rows != rows


def test_each_case_of_a_stratum_is_as_likely_to_be_drawn():
    times = Counter(row["id"] for seed in range(200) for row in benchreg.sample(COHORT[25:45], size=10, seed=seed).rows)
    assert all(40 < times[record["id"]] < 95 for record in COHORT[30:45])


@pytest.mark.parametrize(
    "answer",
    [
        lambda flagged: {"label": 0, "predicted": "Yes" if flagged else "no"},
        lambda flagged: {"probability": 0.9 if flagged else 0.2},
        lambda flagged: {"labels": "['yes']" if flagged else "[]"},
        lambda flagged: {"spans": [{"start": 0, "end": 1, "label": "yes"}] * flagged},
        lambda flagged: {"label": f" {flagged:.1e}"},
        lambda flagged: {"stage_iv": flagged},
    ],
)
def test_answers_are_read_in_the_usual_forms(answer):
    records = [{"id": record["id"], **answer(bool(record["label"]))} for record in COHORT]
    assert design(benchreg.sample(records, size=100)) == {"yes": (30, 30), "(no finding)": (470, 70)}


def test_rare_answers_share_a_stratum():
    records = [{"id": number, "label": f"code {number}" if number < 50 else ""} for number in range(400)]
    assert design(benchreg.sample(records, size=60)) == {"(other answers)": (50, 30), "(no finding)": (350, 30)}


def test_a_table_of_findings_needs_the_cases_without_any():
    findings = [{"id": f"n{number}", "start": 0, "end": 4, "text": "said", "label": "drug"} for number in range(30)]
    with pytest.raises(benchreg.Refusal) as caught:
        benchreg.sample(findings, size=40)
    assert "--data" in caught.value.mend
    drawn = benchreg.sample(findings, data=[{"id": record["id"], "text": "note"} for record in COHORT], size=40)
    assert design(drawn) == {"drug": (30, 20), "(no finding)": (470, 20)}
    assert {row["text"] for row in drawn.rows} == {"note"}


def test_one_system_must_be_chosen_from_a_table_of_several():
    records = [record | {"model": "a"} for record in COHORT] + [
        record | {"model": "b", "label": 0} for record in COHORT
    ]
    with pytest.raises(benchreg.Refusal) as caught:
        benchreg.sample(records, size=40)
    assert "prediction_rows=model:VALUE" in caught.value.mend
    assert benchreg.sample(records, size=40, options={"prediction_rows": "model:a"}) == benchreg.sample(COHORT, size=40)


@pytest.mark.parametrize("form", ["file", "records", "frame"])
def test_rows_are_chosen_as_in_a_run(tmp_path, form):
    def drawn(records, rows):
        write_csv(tmp_path / "p.csv", records)
        given = tmp_path / "p.csv" if form == "file" else records
        if form == "frame":
            given = pytest.importorskip("pandas").DataFrame(records)
        return design(benchreg.sample(given, size=100, options={"prediction_rows": rows}))

    first = [record | {"model_name": "a", "repeat": "1.0"} for record in COHORT]
    second = [record | {"model_name": "b", "label": 0} for record in first]
    assert drawn(first + second, "Model name:A,repeat:1") == {"yes": (30, 30), "(no finding)": (470, 70)}
    merged_cells = first[:1] + [record | {"model_name": ""} for record in first[1:]]
    for records, rows, cause in [(merged_cells, "model_name:a", "has no"), (first + second, "", "more than one")]:
        with pytest.raises(benchreg.Refusal) as caught:
            drawn(records, rows)
        assert f"{cause} model_name" in caught.value.cause
    with pytest.raises(benchreg.UsageError, match="one value"):
        drawn(first + second, "model_name:a,model_name:b")


def test_one_file_as_data_and_predictions_has_only_the_chosen_cases(tmp_path):
    path = tmp_path / "p.csv"
    write_csv(path, [record | {"site": "a" if number < 100 else "b"} for number, record in enumerate(COHORT)])
    drawn = benchreg.sample(path, data=path, size=40, options={"prediction_rows": "site:a"})
    assert design(drawn) == {"yes": (30, 20), "(no finding)": (70, 20)}


def test_no_cell_is_a_formula_and_json_lines_keep_the_text(tmp_path):
    records = [{"id": number, "text": "=SUM(A1);@x\n- item", "label": number % 2} for number in range(8)]
    for name in ("review.csv", "review.jsonl"):
        benchreg.sample(records, size=4, out=tmp_path / name)
    assert read_csv(tmp_path / "review.csv")[0]["for_reading"] == "'=SUM(A1);'@x\n'- item"
    assert json.loads((tmp_path / "review.jsonl").read_text().splitlines()[0])["text"] == records[0]["text"]


def test_only_an_unreviewed_sample_is_replaced(cli, tmp_path):
    write_csv(tmp_path / "p.csv", COHORT)
    command = "sample", "--predictions", "p.csv", "--size", 40, "--out"
    assert [cli(*command, name).exit_code for name in ("review.csv", "review.csv", "p.csv")] == [0, 0, 2]
    write_csv(tmp_path / "review.csv", [row | {"label": 1} for row in read_csv(tmp_path / "review.csv")])
    reviewed = (tmp_path / "review.csv").read_bytes()
    assert cli(*command, "review.csv").exit_code == 2
    assert (tmp_path / "review.csv").read_bytes() == reviewed


@pytest.mark.parametrize("name", ["review.csv", "review.jsonl"])
def test_a_review_in_a_column_that_was_kept_for_it_is_not_replaced(tmp_path, name):
    cohort = [{"id": n, "text": f"=Note {n};\r\n-", "predicted": n % 2, "verdict": "todo"} for n in range(80)]
    path = tmp_path / name
    for seed in (1, 2):
        benchreg.sample(cohort, size=40, keep="verdict", seed=seed, out=path)
    reviewed = b"yes".join(path.read_bytes().rsplit(b"todo", 1))
    path.write_bytes(reviewed)
    with pytest.raises(benchreg.UsageError, match="nobody has reviewed"):
        benchreg.sample(cohort, size=40, keep="verdict", out=path)
    assert path.read_bytes() == reviewed


def test_an_answer_that_few_cases_have_is_not_named():
    cohort = [{"id": n, "predicted": "Mrs Zorander" if n < 2 else "cough"} for n in range(80)]
    strata = benchreg.sample(cohort, size=40).strata
    assert {stratum.answer: stratum.cohort for stratum in strata} == {"cough": 78, "(a rare answer)": 2}
