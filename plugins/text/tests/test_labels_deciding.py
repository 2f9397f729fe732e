"""What `labels` decides with both sides in view: the right figure where it can be known, and else a refusal."""

import logging

import pytest

import benchreg


@pytest.fixture
def run(tmp_path):
    def run(gold, predicted=None, **options):
        data, predictions = tmp_path / "gold.csv", tmp_path / ("predicted.csv" if predicted else "gold.csv")
        data.write_text(gold.replace(" / ", "\n") + "\n")
        if predicted:
            predictions.write_text(predicted.replace(" / ", "\n") + "\n")
        return benchreg.run("labels", data=data, predictions=predictions, options=options)

    return run


RIGHT = {
    "other capitals": ("id,label / 1,Food need / 2,rent", "id,label / 1,food_need / 2,RENT"),
    "two spellings in the gold": ("id,label / 1,Yes / 2,y / 3,no / 4,Yes", "id,label / 1,1 / 2,1 / 3,0 / 4,1"),
    "a comma in a label": ('id,labels / 1,"DM, type 2;Asthma" / 2,"DM, type 2"', None),
    "commas against semicolons": ("id,label / 1,a;b / 2,a", 'id,label / 1,"a, b" / 2,a'),
    "empty collections": ("id,labels / 1,() / 2,set() / 3,character(0) / 4,a", "id,labels / 1, / 2, / 3, / 4,a"),
    "a row number": ("id,note_id,label / 1,2,a / 2,1,b", "note_id,label / 2,a / 1,b"),
    "an ID that both share": ("id,report_id,label / 1,2,a / 2,1,b", "report_id,label / 2,a / 1,b"),
    "the ID of a sentence's note": ("id,doc_id,text,label / 1,9,A,a / 2,9,B,b", "id,doc_id,label / 2,9,b / 1,9,a"),
    "bookkeeping": ("id,a,b,reviewed / 1,1,0,1 / 2,0,1,0", "id,a,b,truncated / 1,1,0,1 / 2,0,1,1"),
    "each side's own comments": ("id,label,comment / 1,a,hard / 2,b,", "id,label,comment / 1,a,sure / 2,b,sure"),
    "one question": ("id,smoker / 1,1 / 2,0", "id,prediction / 1,yes / 2,no"),
    "one question's probability": ("id,smoker / 1,1 / 2,0", "id,y_prob / 1,0.8 / 2,0.1"),
    "an answer under its own name": ("id,label / 1,1 / 2,0", "id,sepsis / 1,True / 2,False"),
    "ones and blanks": ("id,label / 1,1 / 2,", "id,label / 1,1 / 2,0"),
    "confidences under another heading": ("id,labels / 1,a / 2,b", "id,label,proba / 1,a,0.9 / 1,b,0.1 / 2,b,0.7"),
    "shares of one": ("id,label / 1,a / 2,b / 3,c", "id,a,b,c / 1,0.4,0.3,0.3 / 2,0.1,0.8,0.1 / 3,0.33,0.33,0.34"),
    "the best two of three": (
        "id,label / 1,a / 2,b / 3,c",
        "id,label,score / 1,a,0.4 / 1,b,0.35 / 2,c,0.1 / 2,b,0.8 / 3,c,0.45 / 3,a,0.3",
    ),
    "minus one as a class": ("id,label / 1,-1 / 2,0 / 3,1", "id,label / 1,-1 / 2,0 / 3,1"),
    "a best class that never changes": ("id,label / 1,a / 2,a", "id,label,score / 1,a,0.4 / 2,a,0.3"),
    "probabilities under a prefix": ("id,label / 1,a / 2,b", "id,prob_a,prob_b / 1,0.9,0.1 / 2,0.3,0.7"),
    "the probability of no": ("id,label / 1,1 / 2,0", "id,p_0 / 1,0.1 / 2,0.7"),
    "a row that is there twice": ("id,label / 1,a / 2,b", "id,a,b / 1,1,0 / 2,0,1 / 2,0,1"),
    "a null in a mapping": ('id,labels / 1,"{""a"":1,""b"":null}" / 2,b', "id,labels / 1,a;b / 2,b"),
    "a blank class": ("id,label / 1,a / 2, / 3,b", "id,label / 1,a / 2,b / 3,b"),
    "a blank among zeros": ("id,a,b / 1,1, / 2,0,1 / 3,0,0", "id,a,b / 1,1,1 / 2,0,1 / 3,0,0"),
    "a blank verdict": ("id,label,value / 1,a,1 / 1,b, / 2,a,0 / 2,b,1", "id,labels / 1,a;b / 2,b"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_system_scores_one(name, run):
    gold, predicted = RIGHT[name]
    predicted = predicted or 'id,labels / 1,"[""DM, type 2"", ""Asthma""]" / 2,"DM, type 2"'
    overall = run(gold, predicted).metrics["overall"]
    assert (overall["accuracy"], overall["micro_f1"]) == (1, 1)


WIDE = "id,a,b / 1,1,0 / 2,0,1"
#: The two sides, some words of the refusal, and options that settle it.
REFUSED = {
    "a column that only the gold has": (WIDE, "id,a / 1,1 / 2,0", "skip_labels=b", {"skip_labels": "b"}),
    "a field that is left out": (
        "id,a,stage / 1,1,II / 2,0,I",
        "id,a,stage / 1,1,IV / 2,0,I",
        "columns=label:stage",
        {"columns": "label:stage"},
    ),
    "a column of -1": ("id,a,b / 1,1,-1 / 2,0,-1 / 3,0,1", "id,labels / 1,a / 2, / 3,b", "under b", {"labels": "a"}),
    "logits": (WIDE, "id,a,b / 1,2.5,-3.1 / 2,-1.2,4.2", "threshold", {"threshold": 0}),
    "two golds": ("id,gold,y_true / 1,a,b", "id,pred / 1,a", "columns=label:gold", {"columns": "label:gold"}),
    "two IDs that pair differently": (
        "id,note_id,label / 1,7,a / 2,8,b",
        "id,note_id,label / 1,8,b / 2,7,a",
        "columns=id:note_id",
        {"columns": "id:note_id"},
    ),
    "a copy of the gold": (
        "id,label / 1,a / 2,b",
        "id,label,gpt / 1,a,b / 2,b,b",
        "prediction_columns=label:gpt",
        {"prediction_columns": "label:gpt"},
    ),
    "one file": ("id,label,gpt / 1,a,b", None, "prediction_columns", {"prediction_columns": "label:gpt"}),
    "one sheet": ("id,a,a_gpt / 1,1,0 / 2,0,1", None, "prediction_map", {"prediction_map": "a_gpt:a"}),
    "two reviewers": (
        "id,label,reviewer / 1,a,ann / 1,b,bob",
        "id,label / 1,a",
        "columns=annotator:reviewer",
        {"columns": "annotator:reviewer", "annotator": "ann"},
    ),
    "a flag that may be the verdict": (
        "id,label,primary / 1,a,1 / 1,b,0 / 2,c,1",
        "id,labels / 1,a / 2,c",
        "columns=value:primary",
        {"skip_labels": "primary"},
    ),
    "neither yes nor no": (
        "id,label / 1,1 / 2,0",
        "id,label / 1,1 / 2,unclear",
        "prediction_map",
        {"prediction_map": "unclear:0"},
    ),
    "a blank among noes": ("id,label / 1,1 / 2,0", "id,label / 1,0 / 2,", "missing=empty", {"missing": "empty"}),
    "another question": (
        "id,label,category / 1,a,x",
        "id,category / 1,x",
        "columns=label:category",
        {"columns": "label:category"},
    ),
    "further labels": ("id,label,label2 / 1,a,b", "id,label / 1,a", "one cell", {"skip_labels": "label2"}),
    "no label in common": ("id,label / 1,a / 2,b", "id,x,z / 1,1,0 / 2,0,1", "prediction_map", None),
    "a flag beside words": ("id,label / 1,1 / 2,0", "id,said,cut / 1,sick,1 / 2,well,0", "label:HEADING", None),
    "a second row": (WIDE, f"{WIDE} / 2,1,1", "same id", None),
    "a second class": ("id,label / 1,a / 2,b", "id,label / 1,a / 2,a / 2,b", "one row", None),
    "a second confidence": (WIDE, "id,label,score / 1,a,0.1 / 1,a,0.9 / 2,b,0.9", "two different", None),
    "a second attempt": (
        "id,label / 1,a / 2,b / 3,c",
        "id,label,score / 1,b,0.6 / 2,b,0.9 / 3,c,0.9 / 1,a,0.8",
        "second attempt",
        None,
    ),
    "a numbered attempt": (
        "id,label / 1,a / 2,b",
        "id,label,score,attempt / 1,b,0.4,1 / 1,a,0.8,2 / 2,b,0.9,1",
        "second attempt",
        {"skip_labels": "attempt"},
    ),
    "minus one that nobody predicts": (
        "id,label / 1,-1 / 2,0 / 3,1",
        "id,label / 1,1 / 2,0 / 3,1",
        "map=-1:-1",
        {"map": "-1:-1"},
    ),
    "rejected rows": (
        "id,label,status / 1,a,accepted / 1,b,Rejected / 2,b,accepted",
        "id,label / 1,a / 2,b",
        "turned down",
        {"skip_labels": "status"},
    ),
    "a second list": ("id,labels / 1,a;b / 1,a", "id,labels / 1,a", "one row", None),
    "a comma that is both": ('id,labels / 1,"x, y;z"', 'id,labels / 1,"x, y, z"', "comma", None),
}


@pytest.mark.parametrize("name", REFUSED)
def test_real_doubt_is_refused_with_what_settles_it(name, run):
    gold, predicted, words, options = REFUSED[name]
    with pytest.raises(benchreg.Refusal) as caught:
        run(gold, predicted)
    assert words in f"{caught.value.cause} {caught.value.mend}"
    if options:
        assert run(gold, predicted, **options).fixture_count


@pytest.mark.parametrize(
    "options", [{"threshold": 0.5}, {"columns": "lable:a"}, {"prediction_columns": "label:modle"}], ids=str
)
def test_an_option_that_matches_nothing_is_refused(options, run):
    with pytest.raises(benchreg.Refusal, match=next(iter(options))):
        run(WIDE, WIDE, **options)


def test_an_unanswered_label_leaves_its_own_figures_and_is_counted(run):
    report = run("id,a,b / 1,1, / 2,0,1 / 3,0,0 / 4,,", "id,a,b / 1,1,1 / 2,0,1 / 3,0,0 / 4,1,1")
    assert [row["true_negatives"] for row in report.metrics["by_label"].values()] == [2, 1]
    counts = {"unanswered_labels": 1, "unannotated_texts": 1, "predictions_for_unannotated_texts": 1}
    assert (report.fixture_count, report.metadata["counts"]) == (3, counts)


def test_a_sheet_of_both_sides_may_mark_the_systems_columns_by_a_suffix(run):
    assert run("id,a,b,a_pred,b_pred / 1,1,0,1,0 / 2,0,1,1,1").metrics["overall"]["micro_precision"] == 2 / 3


def test_joined_files_may_have_their_ids_under_two_keys():
    gold = [{"id": 1, "label": "a"}, {"note_id": 2, "label": "b"}]
    found = [{"id": 1, "label": "a"}, {"id": 2, "label": "b"}]
    assert benchreg.run("labels", data=gold, predictions=found).metrics["overall"]["accuracy"] == 1


def test_a_label_may_be_headed_like_an_id(run):
    report = run("id,lost_id,site_id / 1,0,1 / 2,1,0", "id,lost_id,site_id / 1,1,1 / 2,0,0")
    assert (list(report.metrics["by_label"]), report.metrics["overall"]["accuracy"]) == (["lost_id"], 0)


def test_each_row_of_a_file_of_both_sides_is_a_case(run):
    report = run("text,y_true,y_pred / None.,no,no / None.,,yes / None.,no,yes / Smokes.,yes,yes")
    assert (report.fixture_count, report.metrics["overall"]["accuracy"]) == (3, 2 / 3)


@pytest.mark.parametrize("options", [{}, {"labels": "0,1"}], ids=str)
def test_one_yes_among_a_patients_notes_is_a_yes(options, run):
    notes = "id,patient_id,label / 1,p,1 / 2,p,0 / 3,q,0"
    for predicted in (notes.replace("label", "prediction"), "patient_id,label / p,1 / q,0"):
        assert run(notes, predicted, per="patient_id", **options).metrics["overall"]["accuracy"] == 1


def test_the_confidence_in_a_no_ranks_as_its_complement(run):
    gold = [{"id": n, "text": str(n), "label": int(n < 2)} for n in range(4)]
    said = [{"label": label, "score": score} for label, score in ((1, 0.9), (0, 0.55), (0, 0.8), (0, 0.95))]
    systems = {"predictions": [{"id": n, **own} for n, own in enumerate(said)], "extractor": lambda t: said[int(t)]}
    reports = [benchreg.run("labels", data=gold, options={"curve": True}, **{k: v}) for k, v in systems.items()]
    assert [report.metrics["overall"]["roc_auc"] for report in reports] == [1, 1]


@pytest.mark.parametrize("scores", [[0.8, 0.15, 0.05], [0.45, 0.3, 0.25], [0.9, 0.7, 0.1]])
def test_a_saved_zero_shot_answer_scores_as_a_live_one(scores):
    gold = [{"text": name, "label": name} for name in "abc"]

    def pipeline(text):
        return {"sequence": text, "labels": sorted("abc", key=lambda name: name != text), "scores": scores}

    live = benchreg.run("labels", data=gold, extractor=pipeline)
    saved = benchreg.run("labels", data=gold, predictions=[pipeline(name) for name in "abc"])
    assert (live.metadata["prediction_digest"], live.metrics["overall"]["micro_recall"]) == (
        saved.metadata["prediction_digest"],
        1,
    )


def test_a_run_says_how_each_side_was_read(run, caplog):
    caplog.set_level(logging.INFO, "benchreg")
    run("note_id,a,b,ward / 1,1,0,east / 2,0,1,west", "note_id,pred / 1,a;b / 2,b")
    for words in ('id from "note_id"; labels from "a", "b"', 'leaving out column "ward"', 'from "pred"', "semicolons"):
        assert words in caplog.text


def test_a_later_row_fills_in_a_cases_patient():
    rows = [{"id": n // 2, "label": "ab"[n % 2], "patient_id": "p" if n % 2 else None} for n in range(4)]
    finished = benchreg.evaluate("labels", data=rows, predictions=rows)
    assert len({case.cluster for case in finished.cases}) == 1
    assert finished.cluster == "patient_id"


@pytest.mark.parametrize(("as_ranking", "accuracy"), [(True, 1), (False, 0)])
def test_an_extractors_best_two_choose_a_class_and_a_mapping_of_low_confidences_does_not(as_ranking, accuracy):
    def extractor(text):
        scores = {text: 0.4, "a" if text != "a" else "b": 0.3}
        return [{"label": label, "score": score} for label, score in scores.items()] if as_ranking else scores

    report = benchreg.run("labels", data=[{"text": name, "label": name} for name in "abc"], extractor=extractor)
    assert report.metrics["overall"]["accuracy"] == accuracy


def test_too_many_cases_are_refused_before_the_predictions_are_checked():
    gold = [{"id": number, "label": "a"} for number in range(3)]
    with pytest.raises(benchreg.Refusal, match="labels_case_limit_exceeded"):
        benchreg.run("labels", data=gold, predictions=[{"id": 9, "label": "a"}], max_cases=2)


def test_a_label_in_full_width_letters_is_the_same_label():
    gold = [{"id": number, "label": label} for number, label in enumerate(["T1", "T1", "\uff34\uff11", "T2", "T3"])]
    found = [{"id": number, "label": label} for number, label in enumerate(["T1", "T1", "T1", "\uff342", "T3"])]
    by_label = benchreg.run("labels", data=gold, predictions=found).metrics["by_label"]
    assert {label: figures["true_positives"] for label, figures in by_label.items()} == {"T1": 3, "T2": 1, "T3": 1}
