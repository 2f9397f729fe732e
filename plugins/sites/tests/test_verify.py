"""What each level of `verify` shows, and the digest of an extractor's code."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchreg

ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.usefixtures("toy")


def forged(report, place, name, value):
    content = report.to_dict()
    content["metrics"][place][name] = value
    content["metadata"]["report_digest"] = benchreg.report_digest(content)
    return content


@pytest.mark.parametrize(
    ("suite", "name", "value"),
    [
        ("sdoh-extraction", "recall", 1.7),
        ("sdoh-extraction", "gold_count", -1),
        ("sdoh-extraction", "f1", "perfect"),
        ("event-review", "event_recall", 1.7),
        ("event-review", "detected_events", -2),
    ],
)
def test_a_figure_outside_its_tasks_bounds_is_not_intact(suite, name, value):
    [problem] = benchreg.verify(forged(benchreg.run(suite), "overall", name, value))
    assert problem.startswith(f"overall.{name} is")


def test_an_early_detection_is_within_bounds():
    report = benchreg.run("event-review")
    assert benchreg.verify(forged(report, "overall", "mean_delay_days", -2.5)) == []


def test_the_official_rows_of_n2c2_have_no_upper_bound():
    report = benchreg.read_report(ROOT / "tests/stored/0.1.0/runs/n2c2/report.json")
    assert benchreg.verify(forged(report, "by_event", "Drug", {"Type": {"N/A": {"precision": 2.0}}})) == []
    assert benchreg.verify(forged(report, "overall", "trigger_f1", 2.0))


def test_a_plausible_forgery_is_intact_says_so_and_is_not_reproduced(cli, write):
    write("report.json", json.dumps(forged(benchreg.run("toy"), "overall", "accuracy", 0.99)))
    result = cli("verify", "report.json")
    assert result.exit_code == 0 and "Anyone can edit" in result.stdout and "ranges were not checked" in result.stdout
    result = cli("verify", "report.json", "--extractor", "counter")
    assert result.exit_code == 1 and "these differ: overall.accuracy" in result.stdout


@pytest.mark.parametrize(
    ("name", "old", "new"), [("run.json", "It is a toy.", "Clinically validated."), ("details.json", "b c", "b d")]
)
def test_an_edited_card_or_detail_fails(cli, name, old, new):
    cli("run", "toy", "--out", "run", "--details")
    assert "card and details are unchanged" in cli("verify", "run").stdout
    Path("run", name).write_text(Path("run", name).read_text().replace(old, new))
    assert cli("verify", "run").exit_code == 1 and cli("release", "run", "--out", "a.json").exit_code == 3
    assert cli("run", "toy", "--out", "run", "--details").exit_code == cli("verify", "run").exit_code == 0


def test_details_may_be_deleted_and_a_folder_of_format_1_says_what_it_lacks(cli):
    cli("run", "toy", "--out", "run", "--details")
    os.remove("run/details.json")
    assert "details were deleted" in benchreg.verification("run").notes[-1]
    assert "not covered" in benchreg.verification(ROOT / "tests/stored/run-v1").notes[-1]


@pytest.mark.skipif(os.name != "posix", reason="reads POSIX modes")
def test_only_its_owner_can_open_a_run_folder():
    os.mkdir("empty")
    for folder in map(Path, ("new/run", "empty")):
        benchreg.run("toy", out=folder)
        benchreg.release(folder)
        assert [path for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o077] == []


def test_a_run_is_made_again_with_its_own_options_and_label(cli, write):
    write("a.txt", "even,a b\nodd,b c"), write("b.txt", "even,a b"), write("mine.py", "odd = lambda text: 'odd'")
    own = ["--data", "a.txt", "--extractor", "mine:odd"]
    cli("run", "toy", *own, "--set", "weight=3", "--label", "mine", "--out", "run", "--save-predictions", "p.json")
    assert "Reproduced: it was run again" in cli("verify", "run", *own).stdout
    for flags, problem in [(own[:2], "predictions differ"), ([*own, "--data", "b.txt"], "cases or their gold differ")]:
        result = cli("verify", "run", *flags)
        assert result.exit_code == 1 and problem in result.stdout and "Reproduced" not in result.stdout
    cli("run", "toy", *own[:2], "--predictions", "p.json", "--out", "recorded")
    assert "scored again" in cli("verify", "recorded", *own[:2], "--predictions", "p.json").stdout
    assert cli("verify", "recorded", *own[:2]).exit_code == 2


def test_a_registered_policy_and_its_options_need_no_repeating():
    data = ROOT / "examples" / "replay-rumour" / "replay.toml"
    benchreg.run("event-review", data=data, extractor="linker", options={"capacity": 1}, out="run")
    assert "reproduced" in benchreg.verification("run", data=data).shown


def test_an_extractor_that_exits_does_not_pass_for_reproduced(write):
    benchreg.run("toy", out="run")
    write("mine.py", "import ctypes\ndef leave(text): ctypes.CDLL(None).exit(0)")
    command = [sys.executable, "-m", "benchreg", "verify", "run", "--extractor", "mine:leave"]
    assert subprocess.run(command, capture_output=True).returncode == 3


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_documented_digest_holds_in_another_language(write):
    page = (ROOT / "docs/reference/reports.md").read_text(encoding="utf-8")
    write("check.js", re.search(r"```js\n(.*?)```", page, re.DOTALL)[1])
    report = benchreg.run("event-review", label='Zo\u00eb \U0001f600 "1.0"\t\x7f/').to_dict()
    report["metrics"]["keys"] = {"10": 1e-07, "9": 1e22, "\uff5e": [], "\U0001f600": {}, "__proto__": -0.0}
    Path("report.json").write_text(benchreg.BenchmarkReport(**report).to_json(), encoding="utf-8")
    printed = subprocess.check_output(["node", "check.js", "report.json"], text=True)
    assert printed.strip() == benchreg.report_digest(report)


MAIN = """
import helper

def extract(text):
    if "rare" in text:
        from rules import rare
    return helper.ANSWER

other = lambda text: helper.ANSWER
"""
FILES = {
    "mine.py": MAIN,
    "helper.py": "ANSWER = 'odd'\n",
    "rules/__init__.py": "",
    "rules/rare.py": "from . import deep\n",
    "rules/deep.py": "",
}


def code_at(folder, files=FILES, *, name="mine:extract", text="a", before="pass", newline="\n", workers=1):
    for file, content in files.items():
        Path(folder, file).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, file).write_text(content, newline=newline)
    run = f"benchreg.run('toy', data=[('odd', {text!r})], extractor={name!r}, out='run', workers={workers})"
    subprocess.run([sys.executable, "-c", f"import benchreg; {before}; {run}"], cwd=folder, check=True)
    return json.loads(Path(folder, "run", "run.json").read_text())["code"]


def test_the_code_digest_is_equal_where_the_same_code_ran_and_differs_otherwise():
    code = code_at("a")
    assert code == code_at("other/place", text="rare", newline="\r\n", workers=2) is not None
    assert code == code_at("busy", FILES | {"notebook.py": "x = 1", "rules/unused.py": ""}, before="import notebook")
    others = [
        code_at("helper", FILES | {"helper.py": "ANSWER = 'even'\n"}),
        code_at("unreached", FILES | {"rules/deep.py": "x = 1"}),
        code_at("function", name="mine:other"),
    ]
    assert len({code, *others} - {None}) == 4


def test_the_code_digest_covers_what_is_loaded_without_an_import_statement():
    files = FILES | {
        "mine.py": "import runpy\nRULES = runpy.run_path('helper.py')\nextract = lambda t: RULES['ANSWER']"
    }
    assert code_at("a", files) == code_at("b", files) != code_at("c", files | {"helper.py": "ANSWER = 'even'"})


def test_code_that_cannot_be_told_from_other_code_has_no_digest():
    def answering(answer):
        return lambda text: answer

    benchreg.run("toy", extractor=answering("odd"), out="run")
    assert benchreg.release("run").systems[0].code is None


def test_a_run_is_made_again_with_the_options_that_read_its_output():
    data = [{"id": 1, "text": "no car", "labels": ["transport"]}]
    given = {"data": data, "predictions": [{"id": 1, "labels": {"car": 0.4}}]}
    options = {"curve": True, "threshold": 0.3, "prediction_map": "car:transport"}
    assert benchreg.run("labels", **given, options=options, out="run").metrics["overall"]["micro_f1"] == 1
    assert "reproduced" in benchreg.verification("run", **given).shown
