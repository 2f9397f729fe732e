"""What a suite gets from a scorecard and a judge. The suite is the one that docs/reference/scorecard.md shows."""

import json
import re
from pathlib import Path

import pytest

import benchreg
from benchreg import HIDDEN_NAME, Figure, Mean, Scorecard, Slices, Verdict, f1_figures, safe_name, stand_in
from benchreg.testing import plugged_in

PAGE = Path(__file__).parent.parent / "docs" / "reference" / "scorecard.md"
PLUGIN = re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
FILES = ("--data", "gold.csv", "--predictions", "answers.csv")


@pytest.fixture
def routing(write, tmp_path, monkeypatch):
    """Of 120 medical referrals the system gets 90 right, and of 80 surgical ones 60. It is surer when it is right."""
    write("routing_plugin.py", PLUGIN)
    wards = [("medical", "medical")] * 90 + [("medical", "surgical")] * 30
    wards += [("surgical", "surgical")] * 60 + [("surgical", "medical")] * 20
    write("gold.csv", "id,text,ward\n" + "".join(f"r{n},Referral {n},{gold}\n" for n, (gold, _) in enumerate(wards)))
    answers = [f"r{n},{answer},{0.9 if answer == gold else 0.6}\n" for n, (gold, answer) in enumerate(wards)]
    write("answers.csv", "ID,ward,confidence\n" + "".join(reversed(answers)))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    with plugged_in("routing_plugin"):
        yield


def test_the_suite_is_short():
    assert len(PLUGIN.splitlines()) < 60


def test_it_scores_predictions_and_prints_a_table_by_slice(routing, cli):
    metrics = json.loads(cli("run", "routing", *FILES, "--json").stdout)["metrics"]
    assert metrics["overall"] == {"gold_count": 200, "f1": 0.75, "precision": 0.75, "recall": 0.75}
    assert metrics["by_ward"]["surgical"] == {"gold_count": 80, "f1": 120 / 170, "precision": 60 / 90, "recall": 0.75}
    assert re.search(r"surgical +80 +0\.706 +0\.667 +0\.750", cli("run", "routing", *FILES).stdout)


def test_its_slices_get_intervals_and_curves(routing):
    run = benchreg.evaluate("routing", data="gold.csv", predictions="answers.csv", options={"curve": True})
    precision = next(one for one in benchreg.intervals(run) if one.metric == "by_ward.surgical.precision")
    assert 0.55 < precision.low < 60 / 90 < precision.high < 0.78
    surgical = run.report.metrics["by_ward"]["surgical"]
    assert (surgical["best_threshold"], surgical["best_f1"], surgical["average_precision"]) == (0.9, 120 / 140, 0.75)


def test_its_errors_are_those_that_were_counted(routing, cli):
    assert cli("run", "routing", *FILES, "--details", "--out", "run").exit_code == 0
    errors = benchreg.open_run("run").details.tables[0]
    assert len(errors.rows) == 50
    assert list(errors.rows[0]) == ["r90", "wrong ward", "medical", "medical", "surgical", "Referral 90"]
    assert "medical read as surgical" in benchreg.view(["run"])


def test_it_can_be_released_and_pooled(routing, cli):
    for site, old in (("north", "Referral"), ("south", "Letter")):
        Path(f"{site}.csv").write_text(Path("gold.csv").read_text().replace("Referral", old))
        run = ("--data", f"{site}.csv", "--predictions", "answers.csv", "--label", "router", "--out", site)
        assert cli("run", "routing", *run).exit_code == 0
        assert cli("release", site, "--site", site, "--out", f"{site}.json").exit_code == 0
    pooled = cli("pool", "north.json", "south.json")
    assert pooled.exit_code == 0 and "F1" in pooled.stdout


def test_saved_predictions_give_the_same_figures(routing):
    def system(text):
        return {"ward": "medical" if len(text) % 2 else "surgical", "confidence": 1}

    for _ in range(2):
        live = benchreg.run("routing", data="gold.csv", extractor=system, save_predictions="saved.jsonl")
    assert benchreg.run("routing", data="gold.csv", predictions="saved.jsonl").metrics == live.metrics


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("r7,medical,0.9\n", "", "a case has no prediction"),
        ("r7,medical,0.9\n", "r7,medical,0.9\nr7,surgical,0.9\n", "a case has a second prediction"),
        ("r7,medical,0.9\n", "r7,medical,0.9\nr700,medical,0.9\n", "a prediction matches no case"),
        ("r7,medical", "r7,Ann Lee", "the answer is not a ward"),
    ],
)
def test_predictions_that_do_not_fit_the_cases_are_refused(routing, cli, old, new, cause):
    Path("answers.csv").write_text(Path("answers.csv").read_text().replace(old, new))
    done = cli("run", "routing", *FILES)
    assert done.exit_code == 3 and cause in done.stderr and "Lee" not in done.stderr


@pytest.mark.parametrize(
    "declare",
    [
        lambda: Figure("f", "F", "gold / predicted"),
        lambda: Figure("f", "F", "gold predicted"),
        lambda: Scorecard(f1_figures(), headlines=["accuracy"]),
        lambda: Scorecard(f1_figures(), slices=[Slices("by_label", "Label")]),
        lambda: Scorecard([Mean("macro_f1", "Macro F1", of="f1", over="by_label")]),
    ],
)
def test_a_mistake_in_a_scorecard_is_named_when_it_is_declared(declare):
    with pytest.raises(benchreg.UsageError):
        declare()


@pytest.mark.parametrize(
    "name",
    ["varnwick", "B-Varnwick", "patientVarnwick", "smoker Varnwick", "Müller", "Lee", "3/4/21", "北京"],
)
def test_a_name_that_shares_a_word_with_its_text_is_hidden(name):
    assert safe_name(name, "Ms Varnwick-Muller saw Dr Lee on 3/4/21 在北京市.", {"drug"}) == stand_in(name)


@pytest.mark.parametrize("name", ["Drug", "drug use", "no", "PER", "LABEL_1", "housing", "history_of_falls"])
def test_a_name_that_takes_nothing_from_its_text_is_kept(name):
    assert safe_name(name, "No drug use of note, says the supervisor.", {"drug_use"}) == name


def test_without_a_text_only_known_names_and_plain_answers_are_kept():
    names = ["food", "No", "vorlane", "Evicted from Vorlane Court"]
    assert [name for name in names if safe_name(name, None, {"food"}) == name] == ["food", "No"]


@pytest.mark.parametrize(("safe", "unsafe", "shown"), [(1, 1, HIDDEN_NAME), (2, 1, "tobacco"), (5, 50, "tobacco")])
def test_a_name_that_was_hidden_for_some_texts_is_one_slice(safe, unsafe, shown):
    scorecard = Scorecard([Figure("prediction_count", "Pred", "predicted")], slices=[Slices("by_label", ["Label"])])
    names = ["tobacco"] * safe + [stand_in("tobacco")] * unsafe
    tally = scorecard.tally(Verdict("extra", (name,), {"predicted": 1}) for name in names)
    assert scorecard.summarise(tally.counts)["by_label"] == {shown: {"prediction_count": safe + unsafe}}
