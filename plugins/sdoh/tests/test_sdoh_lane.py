"""The SHAC lane, on invented notes in SHAC's schema."""

import json
import os

import pytest

from benchreg_sdoh import SDOH_GOLD_PATH, SDOHBenchmarkUnavailable, load_shac, run_shac_sdoh_benchmark

SUITE = "shac-sdoh-extraction"


def export(kind="Tobacco", form="subtype", name="n", **labels):
    labels = labels or {"StatusTime": "current"}
    entities = [{"id": "T0", "label": kind, "start": 0, "end": 6}]
    record = {"id": name, "text": "Smokes a pipe.", "entities": entities, "attributes": []}
    for label, value in labels.items():
        entities.append({"id": label, "label": label, "start": 7, "end": 8})
        if form == "list":
            record["attributes"].append({"name": f"{label}Val", "target": label, "value": value})
        else:
            entities[-1][form] = value if form == "subtype" else {f"{label}Val": value}
    arguments = [{"role": "Type" if label == "TypeLiving" else "Status", "target": label} for label in labels]
    return record | {"events": [{"id": "E1", "type": kind, "trigger": "T0", "arguments": arguments}]}


def reason(path):
    result = run_shac_sdoh_benchmark(path)
    assert isinstance(result, SDOHBenchmarkUnavailable)
    return result.reason


@pytest.mark.parametrize("form", ["subtype", "attributes", "list"])
@pytest.mark.parametrize(
    ("kind", "labels", "expected"),
    [
        ("Drug", {"StatusTime": "none"}, ("drug", "none")),
        ("Employment", {"StatusEmploy": "on_disability"}, ("employment", "disabled")),
        ("Employment", {"StatusEmploy": "homemaker"}, ("employment", "homemaker")),
        (
            "LivingStatus",
            {"StatusTime": "current", "TypeLiving": "with_others"},
            ("living_status", "lives_with_others"),
        ),
        ("LivingStatus", {"StatusTime": "past", "TypeLiving": "homeless"}, ("living_status", "former")),
        ("LivingStatus", {"StatusTime": "future", "TypeLiving": "alone"}, ("living_status", "future")),
    ],
)
def test_native_labels_map_in_all_three_json_forms(form, kind, labels, expected, corpus):
    assert load_shac(corpus({"n.json": export(kind, form, **labels)}))[0].rows == ((*expected, 0, 6),)


def test_no_record_is_dropped_and_gold_that_the_rules_cannot_emit_stays(corpus):
    files = {
        "train/a.json": json.dumps([export(name=1), export(name=2) | {"language": "en-US"}]),
        "test/a.jsonl": [export("Employment", name=1, StatusEmploy="homemaker")],
        "test/b.txt": "Enjoys chess.",
        "test/b.ann": "",
    }
    report = run_shac_sdoh_benchmark(corpus(files))
    assert (report.suite, report.fixture_count, report.metrics["overall"]["gold_count"]) == (SUITE, 4, 3)
    assert report.metrics["by_status"]["employment"]["homemaker"]["recall"] == 0
    assert report.metrics["by_determinant"]["food_insecurity"]["recall"] is None


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (export() | {"attributes": [{"name": "StatusTimeVal", "target": "StatusTime", "value": "past"}]}, "invalid"),
        (export() | {"events": None}, "invalid"),
        (export(name="good"), "invalid"),
        ({"id": "n", "text": "Smokes.", "gold": []}, "invalid"),
        (export(StatusTime=None), "unsupported"),
        (export("LivingStatus", StatusTime="past"), "unsupported"),
        (export("Insurance"), "unsupported"),
        (export() | {"language": "es"}, "unsupported"),
    ],
)
def test_one_bad_record_makes_the_lane_unavailable_before_any_extraction(record, expected, corpus):
    seen = []
    result = run_shac_sdoh_benchmark(corpus({"n.jsonl": [export(name="good"), record]}), extractor=seen.append)
    assert (result.reason, seen) == (f"shac_gold_{expected}", [])


def test_each_unavailable_reason_exits_4_with_no_metrics(cli, corpus):
    paths = {
        "shac_not_configured": [],
        "shac_path_unavailable": ["--data", "absent"],
        "shac_gold_invalid": ["--data", corpus({"n.txt": "Smokes."})],
        "shac_gold_unsupported": ["--data", corpus({"n.json": export("Insurance")})],
    }
    for code, arguments in paths.items():
        result = cli("run", SUITE, *arguments, "--json")
        expected = {"suite": SUITE, "availability": "unavailable", "reason": code}
        assert (result.exit_code, json.loads(result.stdout)) == (4, expected)
        assert run_shac_sdoh_benchmark(*arguments[1:]).to_dict() == expected


def test_the_path_comes_from_the_argument_then_our_variable_then_openmeds(corpus, monkeypatch):
    one, two, three = (corpus({"n.jsonl": [export(name=n) for n in range(size)]}) for size in (1, 2, 3))
    monkeypatch.setenv("OPENMED_SHAC_PATH", str(three))
    monkeypatch.setenv("BENCHREG_SHAC_PATH", "")
    assert len(load_shac()) == 3
    monkeypatch.setenv("BENCHREG_SHAC_PATH", str(two))
    assert (len(load_shac()), len(load_shac(one))) == (2, 1)


def test_nothing_is_cached_or_written(corpus):
    folder = corpus({"n.json": export()})
    assert run_shac_sdoh_benchmark(folder).fixture_count == 1
    assert os.listdir(folder) == ["n.json"]
    (folder / "n.json").unlink()
    assert reason(folder) == "shac_path_unavailable"


def test_a_path_inside_the_project_is_refused_even_through_a_link_or_from_above(samples, tmp_path, corpus):
    inside = samples / "brat-cases" / "empty-ann"
    (tmp_path / "link").symlink_to(inside)
    above = corpus({"n.json": export(), "copy/pyproject.toml": "", "copy/src/benchreg/__init__.py": ""})
    assert {reason(path) for path in (inside, SDOH_GOLD_PATH, tmp_path / "link", above)} == {"shac_path_unavailable"}


@pytest.mark.parametrize("target", ["", "n.json", "absent"])
def test_no_link_is_followed_out_of_the_root(target, corpus):
    outside, root = corpus({"n.json": export()}), corpus({"deep/n.json": export()})
    (root / "deep" / ("link.json" if target else "link")).symlink_to(outside / target)
    assert reason(root) == "shac_path_unavailable"


def test_links_within_the_root_are_safe_and_the_root_may_be_one(corpus, tmp_path):
    root = corpus({"deep/n.txt": "Enjoys chess.", "deep/empty": ""})
    (root / "deep" / "n.ann").symlink_to("empty")
    (root / "deep" / "loop").symlink_to(root)
    (root / "alias").symlink_to(root / "deep")
    (tmp_path / "root").symlink_to(root)
    assert [case.id for case in load_shac(tmp_path / "root")] == ["deep/n"]


@pytest.mark.parametrize("name", ["n.txt", "n.json", "n.jsonl"])
def test_a_pipe_in_the_folder_is_refused_and_not_waited_for(name, corpus):
    root = corpus({"n.ann": ""} if name == "n.txt" else {})
    os.mkfifo(root / name)
    assert reason(root) == "shac_path_unavailable"
