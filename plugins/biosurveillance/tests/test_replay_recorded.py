"""Predictions made elsewhere, and saved ones read back."""

import pytest
from replay_making import C, U, refusal, rows_of, run, script, timeline, validate

import benchreg
from benchreg_biosurveillance import Proposal

TWO = [timeline({"a": (name, (1, C)), f"only-{name}": (None, (1, U))}, {name: 1}, name=name) for name in ("n", "s")]


def table(folder, text):
    (folder / "alerts.csv").write_text(text)
    return folder / "alerts.csv"


def test_recorded_alerts_score_as_the_policy_that_made_them_and_are_marked(tmp_path):
    report = run(predictions=table(tmp_path, "Day;Report Id\n5.0;r-b\n4;r-a-copy\n2;r-rumor\n2;r-a\n"))
    live = run(policy="premature_candidate")
    assert (report.metrics, report.metadata["prediction_digest"]) == (live.metrics, live.metadata["prediction_digest"])
    assert report.metadata["recorded"] is True


def test_a_header_alone_is_an_empty_queue(tmp_path):
    assert run(predictions=table(tmp_path, "report_id,day\n")).metrics == run(policy=script({})).metrics


FAULTS = [
    ("r-b,4,", "future_citation"),
    ("r-z,4,", "unknown_report"),
    ("r-a,4,", "repeated_alert"),
    ("r-b,7,", "alert_outside_window"),
    ("r-b,0,", "alert_outside_window"),
    ("r-b,5.5,", "invalid_day"),
    (",5,", "blank_id"),
    ("r-b,5,high", "invalid_proposal"),
]


@pytest.mark.parametrize(("row", "code"), FAULTS)
def test_recorded_alerts_meet_the_same_checks(tmp_path, row, code):
    assert refusal(predictions=table(tmp_path, f"report_id,day,confidence\nr-a,3,\n{row}\n")) == code


def test_a_point_among_decimal_commas_is_not_guessed_at(tmp_path):
    assert refusal(predictions=table(tmp_path, "report_id;day;priority\nr-a;3;1.500\nr-b;5;2,5")) == "invalid_proposal"


def test_validate_lists_every_faulty_alert(tmp_path):
    path = table(tmp_path, "\n".join(["report_id,day,confidence", "r-a,3,", *(row for row, _ in FAULTS)]))
    found = sorted((fault.line, fault.code) for fault in validate(predictions=path).faults)
    assert found == [(line, f"event_review_{code}") for line, (_, code) in enumerate(FAULTS, 3)]


@pytest.mark.parametrize("cited", ["r-a|r-a-copy", "r-a, r-a-copy", "r-a r-a-copy", "['r-a', 'r-a-copy']"])
def test_proposal_columns_are_read_as_people_write_them(tmp_path, cited):
    header = "report_id\tday\taction\tsupporting_report_ids\tconfidence\tpriority"
    text = f"{header}\nr-a\t4\tNeeds Verification\t{cited}\t50%\t1,5"
    proposal = Proposal("r-a", "needs_verification", supporting_ids=["r-a", "r-a-copy"], confidence=0.5, priority=1.5)
    live = run(policy=script({4: [proposal]}))
    assert run(predictions=table(tmp_path, text)).metadata["prediction_digest"] == live.metadata["prediction_digest"]


@pytest.mark.parametrize(
    ("row", "code"), [("a,1,", "ambiguous_alert"), ("a,1,w", "unknown_timeline"), ("z,1,", "unknown_report")]
)
def test_an_alert_must_belong_to_one_timeline(tmp_path, row, code):
    assert refusal(TWO, predictions=table(tmp_path, f"report_id,day,timeline\n{row}")) == code


def test_an_alert_finds_its_timeline_by_name_or_by_its_report(tmp_path):
    metrics = run(TWO, predictions=table(tmp_path, "report_id,day,timeline\na,2,s\nonly-n,1,")).metrics
    assert (metrics["detection_delay_days"], metrics["overall"]["unsupported_episodes"]) == ({"s": 1}, 1)


AWKWARD_IDS = ["=1+1", "'=1", "007", 'a,"b";c', "-5", "é"]
AWKWARD = [timeline(dict.fromkeys(AWKWARD_IDS, (name, (1, C))), {name: 1}, name=name) for name in ("=n", "s")]
RICH = script(
    {
        1: ["é", "=1+1", Proposal("007", "no_action", event_key="@key ", evidence=U), "'=1"],
        2: [
            Proposal("007", supporting_ids=AWKWARD_IDS, confidence=0.1 + 0.2, priority=-1e-9, event_key=("p", 3)),
            Proposal("-5", "needs_verification", event_key="e\u0301\nx", priority=0),
        ],
    }
)


@pytest.mark.parametrize("policy", [RICH, script({})])
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".xlsx"])
def test_saved_predictions_read_back_to_the_same_digests(tmp_path, suffix, policy):
    path = tmp_path / f"saved{suffix}"
    live = benchreg.run("event-review", data=AWKWARD, extractor=policy, options={"capacity": 1}, save_predictions=path)
    again = run(AWKWARD, predictions=path, capacity=1)
    assert (again.metrics, again.metadata["prediction_digest"]) == (live.metrics, live.metadata["prediction_digest"])


def test_saved_text_is_never_a_formula(tmp_path):
    benchreg.run("event-review", data=AWKWARD, extractor=RICH, save_predictions=tmp_path / "saved.csv")
    cells = [cell for row in rows_of((tmp_path / "saved.csv").read_text(encoding="utf-8")) for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
