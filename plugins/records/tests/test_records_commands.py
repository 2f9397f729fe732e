"""The suite through the tools, and with a model."""

import json
import random

import pytest
from llm_server import ModelServer
from records_making import as_csv, counts, saved, schema, scored

import benchreg
from benchreg.testing import assert_conforms

SECRETS = ("zebrafish", "quokka", "wombat", "7391")


def study(seed, errors):
    chance = random.Random(seed)
    rows = [["id", "patient_id", "stage", "smoker", "weight"]]
    for number in range(120):
        shift = chance.random() < errors
        rows.append([number, number // 2, SECRETS[(number + shift) % 3], (number + shift) % 2, 7391 + shift])
    return as_csv(rows)


def test_the_example_conforms_and_is_held_to_its_baseline(cli):
    assert_conforms("records")
    assert cli("check", "records").exit_code == 0


def test_workers_and_a_second_run_give_the_same_report(cli):
    plain = cli("run", "records", "--json").stdout
    assert [cli("run", "records", "--json", "--workers", 2, "--out", "a").stdout for _ in range(2)] == [plain] * 2


def test_no_value_is_in_a_report_a_tally_a_release_or_a_message(cli, tmp_path):
    shown = []
    for site in (1, 2):
        saved(tmp_path, "gold", study(site, 0.02))
        for name, errors in (("a", 0.2), ("b", 0.4)):
            answers = saved(tmp_path, name, study(site + 9, errors))
            shown.append(
                cli("run", "records", "--data", "gold.csv", "--predictions", answers, "--out", f"{name}{site}")
            )
        shown.append(cli("release", f"a{site}", "--out", f"site{site}.json", "--site", f"site {site}"))
    shown.append(cli("compare", "a2", "b2"))
    shown.append(cli("pool", "site1.json", "site2.json"))
    shown.append(cli("validate", "records", "--data", "gold.csv", "--predictions", "a.csv"))
    assert [result.exit_code for result in shown] == [0] * len(shown)
    stored = [path.read_text() for path in (*tmp_path.glob("a1/*.json*"), tmp_path / "site1.json")]
    everything = " ".join([*stored, *(result.output for result in shown)])
    assert not [secret for secret in SECRETS[:3] if secret in everything] and " 7391" not in everything


def test_sites_pool_only_if_their_schemas_score_the_same_fields_alike(tmp_path):
    def site(name, **fields):
        folder = tmp_path / name
        folder.mkdir()
        declared = {"properties": {"smoker": {"type": "boolean"}, "weight": {"type": "number"}} | fields}
        scored(folder, study(len(name), 0), study(9, 0.2), declared, flags={"out": folder / "run", "label": "mine"})
        benchreg.release(folder / "run", out=folder / f"{name}.json")
        return folder / f"{name}.json"

    first = site("a")
    assert len(benchreg.pool(first, site("worded", weight={"type": "number", "description": "Weight"})).sites) == 2
    for other in (site("typed", weight={"type": "string"}), site("more", stage={"type": "string"})):
        with pytest.raises(benchreg.Refusal, match="schema_checksum"):
            benchreg.pool(first, other)


def test_kappa_gets_an_interval(tmp_path):
    run = scored(tmp_path, study(1, 0), study(2, 0.2), run=benchreg.evaluate)
    (interval,) = [each for each in benchreg.intervals(run) if each.metric == "by_field.stage.kappa"]
    assert interval.low < run.report.metrics["by_field"]["stage"]["kappa"] < interval.high


def test_the_details_and_the_page_set_the_gold_beside_the_answer(cli, tmp_path):
    flags = {"details": True, "out": tmp_path / "a"}
    run = scored(tmp_path, "id,drug\nn1,Warfarin\n", "id,drug\nn1,<b>Heparin\n", run=benchreg.evaluate, flags=flags)
    assert run.details.tables[0].rows == [["n1", "wrong", "drug", "Warfarin", "<b>Heparin"]]
    assert "gold: Warfarin | answer: &lt;b&gt;Heparin" in benchreg.view(tmp_path / "a")


def test_saved_predictions_give_the_same_report(tmp_path):
    gold = "id,field,value\n1,dose,1.525\n1,pain,mild\n2,seen,2026-04-23\n"
    answers = "id;field;value\n1;dose;1,525\n1;dose;2,5\n1;pain;a\n1;pain;Mild\n1;new;x\n2;seen;soon\n"
    first = scored(tmp_path, gold, answers, flags={"save_predictions": tmp_path / "saved.jsonl"})
    again = benchreg.run("records", data=tmp_path / "gold.csv", predictions=tmp_path / "saved.jsonl")
    assert counts(first) == (2, 1, 0, 3) and again.to_json() == first.to_json()
    with pytest.raises(benchreg.Refusal, match="saved predictions"):
        benchreg.run("records", data=tmp_path / "saved.jsonl", predictions=tmp_path / "gold.csv")


def test_a_run_with_the_notes_is_compared_with_one_without(tmp_path):
    recorded = scored(tmp_path, study(1, 0), study(2, 0.2), run=benchreg.evaluate)
    notes = {number: {"text": f"Note {number}. Weight: 7391."} for number in range(120)}
    extracted = benchreg.evaluate("records", data=tmp_path / "gold.csv", attributes=notes)
    assert counts(extracted.report, "weight")[0] == 120
    assert benchreg.compare(recorded, extracted).comparisons


def test_two_abstractors_are_compared_by_the_types_of_both(tmp_path):
    first = saved(tmp_path, "first", "id,smoker,weight\n1,yes,70\n2,no,80\n3,no,\n4,yes,60\n")
    second = saved(tmp_path, "second", "id,smoker,weight\n1,true,70.0\n2,No,81\n3,unclear,90\n4,yes,60\n5,no,1\n")
    found = benchreg.agree("records", data=[first, second], options={"blank": "skip"}, details=True)
    assert found.metrics["by_field"]["smoker"]["cohen_kappa"] == pytest.approx(0.6)
    assert (found.metrics["by_field"]["weight"]["agreement"], found.unshared_cases) == (2 / 3, 1)
    assert found.details.rows == [["2", "weight", "80", "81", ""], ["3", "smoker", "no", "unclear", ""]]


def test_a_model_fills_in_a_nested_schema_and_sees_no_gold(tmp_path):
    drug = schema(name={"type": "string"}, dose={"type": "number", "unit": "mg"})
    form = schema(tumour=schema(grade={"enum": ["low", "high"]}), drugs={"type": "array", "items": drug})
    answer = {"tumour": {"grade": "low"}, "drugs": [{"name": "quokka", "dose": 5}]}
    (tmp_path / "rules.txt").write_text("Grade by the worst part.")
    gold = [{"id": 1, "text": "A note.", **answer}]
    with ModelServer(lambda seen: answer) as server:
        options = {"model": "m", "base_url": server.url, "guidelines": tmp_path / "rules.txt"}
        options["schema"] = saved(tmp_path, "schema", form)
        report = benchreg.run("records", data=gold, extractor="llm", options=options)
        inferred = benchreg.run("records", data=gold, extractor="llm", options={**options, "schema": None})
    assert counts(report) == counts(inferred) == (3, 0, 0, 0)
    declared, undeclared = (seen.body for seen in server.seen)
    sent = declared["response_format"]["json_schema"]["schema"]["properties"]
    assert sent["tumour"]["properties"]["grade"]["anyOf"][0]["enum"] == ["low", "high"]
    assert sent["drugs"]["items"]["required"] == ["name", "dose"]
    assert "Grade by the worst part." in declared["messages"][0]["content"]
    assert "quokka" not in json.dumps(undeclared) and '"low"' not in json.dumps(undeclared)
