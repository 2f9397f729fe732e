"""--cluster, --by and --attributes, as users give them."""

import io
import json
import logging
import random
from pathlib import Path
from typing import NamedTuple

import pandas
import pytest
from scipy import stats

import benchreg
from benchreg import Refusal, UsageError

SUITE = "sdoh-extraction"
FINDING = {"category": "tobacco", "status": "current", "start": 0, "end": 6}


def notes(patients=40, each=3, seed=0):
    """Each note has one finding. A patient's notes are all easy or all hard, and more men's are hard."""
    chance, records = random.Random(seed), []
    for patient in range(patients):
        sex = "FM"[patient % 2]
        word = "hard" if chance.random() < (0.6 if sex == "M" else 0.2) else "easy"
        for visit in range(each):
            about = {"id": f"MRN77{patient:03}-{visit}", "patient_id": f"MRN77{patient:03}", "sex": sex}
            records.append({**about, "text": f"Smokes, {word} {len(records)}", "gold": [FINDING]})
    return records


def easy(text):
    return [FINDING] * ("easy" in text)


def always(text):
    return [FINDING]


def save(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def bare(records):
    return [{key: record[key] for key in ("id", "text", "gold")} for record in records]


def score(records, extractor=easy, **how):
    return benchreg.evaluate(SUITE, data=records, extractor=extractor, **how)


def by_path(run):
    return {interval.metric: interval for interval in benchreg.intervals(run)}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_attributes_that_are_not_named_and_a_cluster_leave_the_report_as_it_was():
    plain = score(bare(notes())).report.to_json()
    assert score(notes()).report.to_json() == plain == score(notes(), cluster="patient_id").report.to_json()


def test_each_result_has_its_cases_id_even_where_texts_are_equal():
    gold = [{"id": name, "text": "Smokes", "gold": [FINDING]} for name in "abc"]
    predicted = save("predicted.jsonl", [{"id": name, "findings": [FINDING] * (name == "b")} for name in "abc"])
    run = benchreg.evaluate(SUITE, data=gold, predictions=predicted)
    assert {case.id: any(name.startswith("overlap.") for name in case.tally.counts) for case in run.cases} == {
        "a": False,
        "b": True,
        "c": False,
    }


def test_copies_within_a_cluster_count_as_one_unit():
    once, thrice = notes(each=1), notes(each=3)
    expected = by_path(score(once))["overall.recall"]
    found = by_path(score(thrice, cluster="patient_id"))["overall.recall"]
    assert (found.unit, found.units) == ("patient_id", 40)
    assert (found.low, found.high, found.standard_error) == pytest.approx(
        (expected.low, expected.high, expected.standard_error)
    )
    tests = [
        benchreg.compare(score(data, **how), score(data, always)).comparisons[-1]
        for data, how in ((once, {}), (thrice, {"cluster": "patient_id"}), (bare(thrice), {}))
    ]
    assert tests[0].p_value == pytest.approx(tests[1].p_value)
    assert tests[2].p_value < tests[1].p_value / 1000


def test_a_group_has_the_figures_of_a_run_on_its_cases_alone():
    records = notes()
    groups = score(records, by=["sex"]).report.metrics["groups"]["sex"]
    assert groups == {s: score([r for r in records if r["sex"] == s]).report.metrics["overall"] for s in "FM"}


def test_a_gap_is_tested_by_whole_clusters_and_agrees_with_a_test_of_two_proportions():
    run = score(notes(patients=120), by="sex", cluster="patient_id")
    women, men = (by_path(run)[f"groups.sex.{sex}.recall"] for sex in "FM")
    table = [[round(group.value * 60), round((1 - group.value) * 60)] for group in (women, men)]
    assert (women.units, women.slice, women.gap) == (60, "groups.sex.F", pytest.approx(women.value - men.value))
    assert 0 < women.gap_low < women.gap < women.gap_high
    assert stats.norm.isf(women.p_value / 2) == pytest.approx(stats.chi2_contingency(table).statistic ** 0.5, rel=0.15)


def test_a_small_perfect_group_is_not_called_different():
    records = [
        {**r, "site": "AB"[n < 12], "text": f"Smokes {n} {'hard' if n % 10 == 9 and n > 12 else 'easy'}"}
        for n, r in enumerate(notes(300, 1))
    ]
    found = by_path(score(records, by="site"))["groups.site.B.recall"]
    assert (found.value, found.low < 0.8, found.gap > 0.09, found.p_value > 0.3) == (1, True, True, True)


def test_a_group_too_small_for_an_interval_has_no_p_value():
    records = [{**record, "site": "AB"[number < 5]} for number, record in enumerate(notes(each=1))]
    found = by_path(score(records, by="site"))
    assert [found[f"groups.site.{site}.recall"].p_value for site in "AB"] == [None, None]


def test_label_slices_have_intervals_unless_they_are_declined():
    run = score(notes(), cluster="patient_id")
    found = by_path(run)
    assert found["by_determinant.tobacco.recall"].low == pytest.approx(found["overall.recall"].low, abs=0.03)
    assert found["by_status.tobacco.current.status_f1"].units == 40
    assert {interval.slice for interval in benchreg.intervals(run, slices=False)} == {"overall"}


def test_no_stored_file_but_the_details_holds_an_id(cli, write):
    write("system.py", f"def extract(text): return [{FINDING}] * ('easy' in text)")
    data = save("notes.jsonl", notes())
    command = ("run", SUITE, "--data", data, "--extractor", "system:extract", "--cluster", "patient_id", "--by", "sex")
    result = cli(*command, "--out", "run", "--details", "--json")
    assert result.exit_code == 0
    assert [path.name for path in Path("run").iterdir() if b"MRN77" in path.read_bytes()] == ["details.json"]
    assert "MRN77" not in result.stdout + result.stderr + cli("compare", "run", "run", "--format", "markdown").stdout
    assert benchreg.verify("run") == []
    assert {case.id for case in benchreg.open_run("run").cases} == {None}


def test_a_folder_is_the_same_whatever_the_order_of_cases_and_the_patients_ids():
    records = notes()
    renamed = [{**record, "patient_id": record["patient_id"][::-1]} for record in records[::-1]]
    for name, data in (("one", records), ("two", renamed)):
        score(data, cluster="patient_id", by="sex", out=name)
    assert Path("one/cases.jsonl").read_bytes() == Path("two/cases.jsonl").read_bytes()
    assert benchreg.intervals("one") == benchreg.intervals(score(records, cluster="patient_id", by="sex"))


@pytest.mark.parametrize(("old", "new"), [('"sex":"F"', '"sex":"M"'), ('"cluster":0,', '"cluster":1,')])
def test_a_case_moved_to_another_group_or_cluster_fails_verification(old, new):
    score(notes(), cluster="patient_id", by="sex", out="run")
    stored = Path("run/cases.jsonl")
    stored.write_text(stored.read_text().replace(old, new, 1))
    assert benchreg.verify("run")


def test_a_finished_folder_is_regrouped_without_extracting_again(cli, write):
    write("system.py", f"def extract(text): open('calls', 'a').write('.'); return [{FINDING}] * ('easy' in text)")
    command = ("run", SUITE, "--data", save("notes.jsonl", notes()), "--extractor", "system:extract", "--details")
    plain = cli(*command, "--out", "run", "--json").stdout
    cli(*command, "--out", "run", "--cluster", "patient_id", "--by", "sex")
    assert len(Path("calls").read_text()) == 120
    cli(*command, "--out", "fresh", "--cluster", "patient_id", "--by", "sex")
    for name in ("report.json", "cases.jsonl", "details.json"):
        assert Path("run", name).read_bytes() == Path("fresh", name).read_bytes()
    regrouped, fresh = (json.loads(Path(folder, "run.json").read_text()) for folder in ("run", "fresh"))
    assert regrouped == fresh | {"timing": regrouped["timing"], "seal": regrouped["seal"]}
    assert cli(*command, "--out", "run", "--json").stdout == plain
    assert benchreg.open_run("run").cluster_is_default
    assert cli(*command, "--out", "run", "--cluster", "none", "--json").stdout == plain
    assert benchreg.open_run("run").cluster is None


def test_details_carry_their_cases_groups():
    records = notes()
    sexes = {record["id"]: {"sex": record["sex"]} for record in records}
    details = score(records, by="sex", details=True).details
    errors, commonest, *_ = details.tables
    assert [passage.groups for passage in details.passages] == [sexes[passage.title] for passage in details.passages]
    assert (errors.groups, commonest.groups) == ([sexes[row[0]] for row in errors.rows], ())
    nameless = score([{**record, "id": None} for record in records], by="sex", details=True).details
    assert nameless.tables[0].groups == errors.groups


def test_stored_details_keep_their_groups_when_the_cases_get_other_ids():
    records = notes()
    before = score(records, by="sex", details=True, out="run").details
    renumbered = [{**record, "id": other["id"]} for record, other in zip(records, records[::-1], strict=True)]
    after = score(renumbered, by="sex", details=True, out="run").details
    assert [passage.groups for passage in after.passages] == [passage.groups for passage in before.passages]
    assert list(after.tables[0].groups) == list(before.tables[0].groups)


def test_compare_doubts_independence_only_where_no_run_has_a_cluster():
    records = [{**record, "text": record["text"][:12]} for record in notes()]
    plain, clustered = score(bare(records)), score(records)
    assert "Texts repeat" in benchreg.compare(plain, plain).systems[0].alarms[0]
    assert benchreg.compare(plain, clustered).systems[0].alarms == []


def test_compare_adds_the_groups_and_refuses_other_clusters():
    records = notes()
    first, later = (score(records, system, by="sex", cluster="patient_id") for system in (easy, always))
    found = {difference.metric: difference for difference in benchreg.compare(first, later).comparisons}
    men = [record for record in records if record["sex"] == "M"]
    alone = benchreg.compare(score(men, cluster="patient_id"), score(men, always)).comparisons[-1]
    assert (found["groups.sex.M.recall"].p_value, found["groups.sex.M.recall"].low) == (alone.p_value, alone.low)
    with pytest.raises(Refusal, match="runs_not_comparable"):
        benchreg.compare(first, score(records, cluster="sex"))
    assert benchreg.compare(score(records), score(records, cluster="sex")).comparisons[0].unit == "sex"


TABLES = {
    "plain.csv": lambda rows: "id,patient_id,sex\n" + "".join(f"{i},{p},{s}\n" for i, p, s in rows),
    "excel.csv": lambda rows: (
        "\ufeffCohort\r\n\r\nSex;Note ID;Patient-ID\r\n" + "".join(f" {s};{i}.txt;{p}\r\n" for i, p, s in rows[::-1])
    ),
    "rows.jsonl": lambda rows: "".join(
        json.dumps({"id": i, "patient_id": p, "sex": s}) + "\n" for i, p, s in [*rows, rows[0]]
    ),
}


@pytest.mark.parametrize("form", [*TABLES, "frame", "mapping", "nested"])
def test_attributes_give_the_same_run_in_every_form(form):
    records, attributes = notes(), None
    data = bare(records)
    if form in TABLES:
        Path(attributes := form).write_bytes(
            TABLES[form]([(r["id"], r["patient_id"], r["sex"]) for r in records]).encode()
        )
    elif form == "nested":
        data = [
            {**own, "meta": {"Sex": r["sex"], "patientId": r["patient_id"]}}
            for own, r in zip(data, records, strict=True)
        ]
    else:
        attributes = pandas.DataFrame(records) if form == "frame" else {record["id"]: record for record in records}
    found, expected = (
        score(data, attributes=attributes, by="sex", cluster="patient_id"),
        score(records, by="sex", cluster="patient_id"),
    )
    assert (found.report, list(found.cases)) == (expected.report, list(expected.cases))


def test_a_registry_names_the_attributes(cli, write):
    save("notes.jsonl", bare(notes()))
    save("people.jsonl", notes())
    keys = (
        'data = "notes.jsonl"\nattributes = "people.jsonl"\ncluster = "patient_id"\nby = ["sex"]\nbaseline = "b.json"'
    )
    gate = 'gates = { "groups.sex.F.recall" = { min = 0.5 } }'
    write("registry.toml", f'[suites.ward]\nextends = "{SUITE}"\n{keys}\n{gate}')
    assert "groups.sex.F.recall" in cli("check", "--update", "--json").stdout
    assert cli("check").exit_code == 0
    assert benchreg.evaluate("ward").cluster == "patient_id"


@pytest.mark.parametrize(
    ("how", "change", "error", "words"),
    [
        ({"by": "sez"}, {}, UsageError, "Did you mean sex"),
        ({"cluster": "patient"}, {}, UsageError, "Did you mean patient_id"),
        ({"by": "patient_id"}, {}, UsageError, "would put IDs"),
        ({"by": "sex", "cluster": "Sex"}, {}, UsageError, "belongs in --cluster"),
        ({"by": "text"}, {}, UsageError, "would put IDs"),
        ({"by": "sex"}, {"sex": "a sentence " * 9}, UsageError, "would put IDs"),
        ({"by": "sex"}, {"sex": ["F"]}, Refusal, "is a list"),
        (
            {"cluster": "patient_id"},
            {"patient_id": "NA"},
            Refusal,
            "no value for 1 window, of which the first is window 1",
        ),
        ({"by": "sex", "attributes": {"other": {"sex": "F"}}}, {}, Refusal, "no id in --attributes"),
        ({"by": "sex", "attributes": [{"id": "a", "sex": s} for s in "FM"]}, {}, Refusal, "two rows"),
        ({"by": "sex", "attributes": "nowhere.csv"}, {}, Refusal, "in --attributes"),
        ({"by": "sex", "attributes": 3}, {}, UsageError, "attributes takes"),
    ],
)
def test_unusable_attributes_are_refused_before_the_extractor_is_called(how, change, error, words):
    first, *others = notes()
    with pytest.raises(error) as raised:
        score([{**first, **change}, *others], lambda text: pytest.fail("called"), **how)
    message = getattr(raised.value, "cause", str(raised.value))
    assert (words in message, "MRN77" in message) == (True, False)


def test_a_case_without_a_value_is_in_a_group_that_says_so(caplog):
    first, *others = notes()
    groups = score([{**first, "sex": None}, *others], by="sex").report.metrics["groups"]["sex"]
    assert {name: figures["gold_count"] for name, figures in groups.items()} == {"(missing)": 1, "F": 59, "M": 60}
    assert "sex has no value for 1 window" in caplog.text


@pytest.mark.parametrize(
    ("records", "how", "words"),
    [
        (notes(), {}, None),
        (bare(notes()), {"attributes": notes()}, None),
        (
            [{**record, "text": f"Smokes {n // 3}"} for n, record in enumerate(bare(notes()))],
            {},
            "in 80 of 120 windows",
        ),
        (notes(each=1), {}, None),
        (notes(), {"cluster": "patient_id"}, None),
        ([{**record, "text": "Smokes"} for record in bare(notes())], {"cluster": "text"}, None),
    ],
)
def test_cases_that_may_not_be_independent_raise_a_warning_that_compare_repeats(caplog, records, how, words):
    score(records, out="run", **how)
    warnings = [record.message for record in caplog.records if record.levelno == logging.WARNING]
    assert [words in warning for warning in warnings] == ([True] if words else [])
    assert [alarm for alarm in benchreg.compare("run", "run").systems[0].alarms if "--cluster" in alarm] == warnings


class Line(NamedTuple):
    gold: str
    text: str
    id: int
    author: str
    kind: str


def test_a_strangers_suite_takes_attributes_from_its_cases_fields(toy):
    cases = [Line("even", "word " * size, size, f"a{size // 3}", "AB"[size % 5 < 2]) for size in range(1, 91)]
    run = benchreg.evaluate("toy", data=cases, cluster="author", by="kind")
    found = by_path(run)["groups.kind.B.accuracy"]
    assert (found.unit, found.value, found.low < 0.5 < found.high, found.p_value > 0.5) == ("author", 0.5, True, True)
    assert {case.id for case in run.cases} == {str(size) for size in range(1, 91)}


@pytest.mark.parametrize("suite", ["spans", "labels", "n2c2-sdoh"])
def test_the_other_text_suites_have_ids_clusters_groups_and_slices(suite):
    span = {"label": "Tobacco", "start": 0, "end": 6}
    export = {
        "entities": [{"id": "T1", "label": "Tobacco", "start": 0, "end": 6}],
        "events": [{"id": "E1", "type": "Tobacco", "trigger": "T1", "arguments": []}],
    }
    gold = {"spans": {"spans": [span]}, "labels": {"labels": ["Tobacco"]}, "n2c2-sdoh": export}[suite]
    data = save("notes.jsonl", [{**{k: v for k, v in record.items() if k != "gold"}, **gold} for record in notes()])
    run = benchreg.evaluate(suite, data=data, predictions=data, cluster="patient_id", by="sex")
    assert {case.id: case.groups["sex"] for case in run.cases} == {record["id"]: record["sex"] for record in notes()}
    bounds = {(i.slice.split(".")[0], round(i.low, 3)) for i in benchreg.intervals(run) if i.low is not None}
    assert bounds == {("overall", 0.912), ("groups", 0.832), ("by_event" if "n2c2" in suite else "by_label", 0.912)}


def test_a_named_column_of_ones_and_zeros_is_no_label_and_rows_of_a_case_must_agree(write, caplog):
    write("wide.csv", "id,text,female,smokes\n" + "".join(f"{n},note {n},{n % 2},{n % 3 % 2}\n" for n in range(12)))
    caplog.set_level("INFO", "benchreg")
    report = benchreg.run("labels", data="wide.csv", predictions="wide.csv", by="female")
    assert (list(report.metrics["by_label"]), 'attributes from "female"' in caplog.text) == (["smokes"], True)
    write("long.csv", "id,text,site,label\n1,note,A,x\n1,note,B,y\n")
    with pytest.raises(Refusal) as refused:
        benchreg.run("labels", data="long.csv", predictions="long.csv", by="site")
    assert "differ in site" in refused.value.cause


def test_validate_finds_what_would_refuse_the_run(cli):
    first, *others = notes()
    data = save("notes.jsonl", [{**first, "patient_id": ""}, *others])
    assert [cli("validate", SUITE, "--data", data, *flag).exit_code for flag in ([], ["--cluster", "patient_id"])] == [
        0,
        3,
    ]


def test_a_paper_and_a_spreadsheet_get_the_gaps(cli):
    command = ("run", SUITE, "--data", save("notes.jsonl", notes()), "--by", "sex", "--intervals", "--format")
    assert "Based on & Gap & Gap interval & p" in cli(*command, "latex").stdout
    frame = pandas.read_csv(io.StringIO(cli(*command, "csv").stdout))
    assert set(frame.dropna(subset="p_value").slice) == {"groups.sex.F", "groups.sex.M"}
