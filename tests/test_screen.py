"""What a person sees first: the help, and a run on a terminal."""

import subprocess
import sys

import pytest
from click.testing import _NamedTextIOWrapper

import benchreg
import benchreg_sdoh

LABELS = [f"label{n:02}" for n in range(60)]


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(_NamedTextIOWrapper, "isatty", lambda stream: stream.name == "<stdout>", raising=False)
    monkeypatch.setenv("LINES", "30")
    monkeypatch.setenv("COLUMNS", "120")


@pytest.fixture
def many_labels(tmp_path):
    path = tmp_path / "spans.csv"
    rows = [f"{n},Note {n},{label},0,4\n" for n, label in enumerate(LABELS)]
    path.write_text("".join(["id,text,label,start,end\n", *rows]), encoding="utf-8")
    return ["run", "spans", "--data", path, "--predictions", path]


def test_the_help_groups_the_commands_by_job(cli):
    scoring = cli("--help").stdout.partition("Score a system:\n")[2].partition("\n\n")[0]
    assert [line.split()[0] for line in scoring.splitlines()] == ["run", "validate", "agree", "sample"]


def test_a_terminal_gets_the_answer_and_the_names_of_the_tables_that_do_not_fit(cli, terminal):
    shown = cli("run", "sdoh-extraction").stdout
    assert len(shown.splitlines()) < 30 and "overall" in shown.splitlines()[5]
    assert (
        "Add --full to see: By status." in shown and "lives_alone" not in shown and "not clinical validation" in shown
    )


def test_a_long_table_is_cut_and_its_other_rows_are_counted(cli, terminal, many_labels):
    shown = cli(*many_labels).stdout
    hidden = [label for label in LABELS if label not in shown]
    assert len(shown.splitlines()) < 30 and f"Add --full to see: {len(hidden)} more rows" in shown


@pytest.mark.parametrize("flags", [["--full"], ["--set", "missing=empty"], ["--details"], ["--format", "markdown"]])
def test_nothing_is_cut_once_more_is_asked_for(cli, terminal, many_labels, flags):
    shown = cli(*many_labels, *flags).stdout
    assert all(label in shown for label in LABELS) and "--full" not in shown


def test_a_pipe_gets_every_row(cli, many_labels):
    shown = cli(*many_labels).stdout
    assert all(label in shown for label in LABELS)


@pytest.mark.parametrize("suite", ["spans", "labels", "sdoh-extraction", "event-review"])
def test_show_lists_every_option_that_a_run_takes(cli, suite):
    resolved = benchreg.show_suite(suite)
    options = (*resolved.declared_options, *resolved.task.system_options, *resolved.task.prediction_options)
    listed = {line.partition(" ")[0] for line in cli("show", suite).stdout.splitlines()}
    assert {option.name for option in options} <= listed


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot tell that two streams are one pipe")
def test_an_alarm_is_printed_once_where_both_streams_go_to_one_file(tmp_path):
    (tmp_path / "gold.csv").write_text("id,text,label,start,end\n1,No bus fare.,transport,3,6\n")
    (tmp_path / "system.csv").write_text("id,label,start,end\n1,transport,4,7\n")
    command = [sys.executable, "-m", "benchreg", "run", "spans", "--data", "gold.csv", "--predictions", "system.csv"]
    both = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    apart = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert [text.count("Check the offsets") for text in (both.stdout, apart.stdout, apart.stderr)] == [1, 1, 1]


def test_details_that_have_a_folder_do_not_push_the_score_off_the_screen(cli, terminal):
    command = ("run", "spans", "--details", "--out", "kept")
    shown = cli(*command).stdout
    assert len(shown.splitlines()) < 30 and "benchreg view" in shown and "Context" not in shown
    assert "Context" in cli(*command, "--full").stdout


def test_a_terminal_gets_every_suite_on_one_screen_and_the_rest_on_request(cli, terminal):
    shown, catalogue = cli("list").stdout, benchreg.list_suites()
    assert len(shown.splitlines()) < 30 and all(name in shown for name in catalogue.suites)
    full = cli("list", "--full").stdout
    assert "Templates" in full and all(extractor.name in full for extractor, _ in catalogue.extractors)


def test_a_terminal_gets_the_headlines_of_a_pool(cli, terminal):
    cases = benchreg_sdoh.load_sdoh_extraction_fixtures()
    for name, own in (("a", cases[::2]), ("b", cases[1::2])):
        benchreg.run("sdoh-extraction", data=own, out=name)
        benchreg.release(name, out=f"{name}.json", min_cell=0)
    brief, full = (cli("pool", "a.json", "b.json", *flags).stdout for flags in ([], ["--full"]))
    assert "Status F1" in brief and "Add --full" in brief and "Add --full" not in full
    assert "Status F1, " not in brief and "Status F1, " in full
