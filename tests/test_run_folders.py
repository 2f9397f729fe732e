import json
import os
import random
import resource
import signal
import stat
from pathlib import Path

import pytest
from processes import calls, finish, is_running, start, wait_until, write_cases

import benchreg
from benchreg import Refusal

pytestmark = pytest.mark.usefixtures("toy")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def results(folder):
    """Without the list of the code that was loaded, which takes in the tests when a run is in their process.

    Of the times, only the number of cases that have one is the same in every run.
    """
    state = json.loads(Path(folder, "run.json").read_text())
    state |= {"timing": state["timing"]["cases"], "seal": None}
    return contents(folder) | {"sources.json": None, "run.json": state}


def test_a_folder_holds_no_text_and_opens_as_the_same_run(cli):
    command = write_cases(20)
    printed = cli(*command, "--out", "run").stdout
    assert sorted(contents("run").keys() - {".lock"}) == ["cases.jsonl", "report.json", "run.json", "sources.json"]
    assert not any(b"case 1" in content or b"cases.txt" in content for content in contents("run").values())
    assert Path("run/report.json").read_text() == printed
    assert json.loads(Path("run/run.json").read_text())["format_version"] == 3
    assert cli("verify", "run").exit_code == 0
    run = benchreg.open_run("run")
    assert (len(run.cases), run.total.counts["cases"], run.report.to_json() + "\n") == (20, 20, printed)


def test_a_folder_of_format_version_1_opens_whole():
    run = benchreg.open_run(Path(__file__).parent / "stored" / "run-v1")
    assert run.report == benchreg.run("toy")
    assert (run.card.claim_limit, run.details.tables[0].rows) == ("It is a toy.", [["b c"]])


def test_the_same_command_again_extracts_nothing(cli):
    command = [*write_cases(5), "--out", "run"]
    assert cli(*command).stdout == cli(*command).stdout
    assert len(calls()) == 5


@pytest.mark.parametrize(
    "change", [["--label", "b"], ["--set", "weight=2"], ["--data", "b.txt"], ["--policy", "counter"]]
)
def test_a_different_run_never_overwrites_a_folder(cli, change):
    write_cases(4, "b.txt")
    command = [*write_cases(5), "--out", "run"]
    cli(*command)
    before = contents("run")
    result = cli(*command, *change)
    assert result.exit_code == 3 and "run_folder_taken" in result.stderr
    assert contents("run") == before and len(calls()) == 5


def test_a_callable_that_cannot_be_identified_is_run_again_and_compared():
    def answering(answer):
        return lambda text: answer

    assert benchreg.run("toy", extractor=answering("odd"), out="run") == benchreg.open_run("run").report
    benchreg.run("toy", extractor=answering("odd"), out="run")
    with pytest.raises(Refusal, match="run_folder_taken"):
        benchreg.run("toy", extractor=answering("even"), out="run")


def test_somebody_elses_report_is_left_alone(cli, write):
    write("run/report.json", "mine")
    assert cli("run", "toy", "--out", "run").exit_code == 3
    assert Path("run/report.json").read_text() == "mine"
    assert "output_not_writable" in cli("run", "toy", "--out", "run/report.json").stderr


def test_details_come_after_a_warning_in_a_private_file_and_can_be_added_later(cli):
    cli("run", "toy", "--out", "run")
    result = cli("run", "toy", "--out", "run", "--details")
    assert "source text" in result.stderr and "b c" in result.stdout
    assert stat.S_IMODE(os.stat("run/details.json").st_mode) == 0o600
    assert "b c" not in cli("run", "toy", "--out", "run").stdout


@pytest.mark.parametrize(
    ("name", "edit", "problem"),
    [
        ("cases.jsonl", lambda text: text.replace('"right":0', '"right":1'), "do not add up"),
        ("cases.jsonl", lambda text: text.partition("\n")[2], "not those of its report"),
        ("cases.jsonl", lambda text: text.replace('"cases":1', '"cases":1,"x":1'), "was changed"),
        ("cases.jsonl", lambda text: text[:-9], "malformed"),
        ("report.json", lambda text: text.replace('"right": 2', '"right": 3'), "report_digest"),
        ("run.json", lambda text: text.replace('"task_version": 1', '"task_version": 0'), "different runs"),
        ("run.json", lambda text: text.replace('"counter"', '"another"'), "different runs"),
        ("run.json", lambda text: text.replace('"format_version": 3', '"format_version": 4'), "format version"),
    ],
)
def test_verify_fails_an_edited_folder(cli, name, edit, problem):
    cli("run", "toy", "--out", "run")
    Path("run", name).write_text(edit(Path("run", name).read_text()))
    result = cli("verify", "run")
    assert result.exit_code == 1 and problem in result.stdout


@pytest.fixture
def failed(cli):
    """The command of a run that failed at the 16th of 20 cases, for a reason that has passed."""
    command = [*write_cases(20), "--out", "run"]
    Path("on case 15").write_text("1 / 0")
    assert cli(*command).exit_code == 3
    Path("on case 15").unlink()
    Path("calls.log").unlink()
    return command


def test_a_failed_case_refuses_the_report_and_keeps_the_finished_work(cli, failed):
    assert not Path("run/report.json").exists()
    with pytest.raises(Refusal, match="run_failed"):
        benchreg.open_run("run")
    resumed = cli(*failed)
    assert len(calls()) == 5 and "15 of 20" in resumed.stderr
    cli(*failed[:-1], "unbroken")
    assert results("run") == results("unbroken")


def test_a_torn_or_garbled_record_is_done_again(cli, failed):
    [journal] = Path("run").glob("journal-*")
    journal.write_bytes(journal.read_bytes().replace(b'"cases":1', b'"cases":7', 1)[:-30])
    assert cli(*failed).stdout == cli(*failed[:-2]).stdout
    assert len(calls()) == 7 + 20


def test_only_a_changed_case_is_done_again(cli, failed):
    Path("cases.txt").write_text(Path("cases.txt").read_text().replace("case 3\n", "case three\n"))
    assert cli(*failed).exit_code == 0
    assert [text for _, text in calls()] == ["case three", *(f"case {n}" for n in range(15, 20))]


def test_unfinished_work_is_not_given_up_to_another_run(cli, failed):
    write_cases(2, "few.txt")
    for change in (["--data", "few.txt"], ["--extractor", "counter"], ["--set", "weight=2"]):
        assert "run_folder_taken" in cli(*failed, *change).stderr
    cli(*failed)
    assert len(calls()) == 5


@pytest.mark.parametrize("edited", ["outer.py", "inner.py"])
def test_a_changed_extractor_never_gets_old_results(cli, write, edited):
    write("outer.py", "def extract(text):\n    from inner import answer\n    return answer(text)")
    write("inner.py", "import logged\nanswer = logged.extract")
    command = [*write_cases(20), "--extractor", "outer:extract", "--out", "run"]
    Path("on case 15").write_text("1 / 0")
    cli(*command)
    Path("on case 15").unlink()
    write(edited, Path(edited).read_text() + "\n# changed\n")
    assert cli(*command).exit_code == 0
    assert len(calls()) == 16 + 20


def test_a_resumed_run_has_the_same_details_and_saved_predictions(cli):
    command = [*write_cases(20), "--details"]
    Path("on case 15").write_text("order.unlink(); 1 / 0")
    for name in ("resumed", "resumed", "unbroken"):
        cli(*command, "--out", name, "--save-predictions", f"{name}.json")
    assert len(calls()) == 21 + 20
    assert results("resumed") == results("unbroken")
    assert Path("resumed.json").read_bytes() == Path("unbroken.json").read_bytes()


def test_a_run_killed_at_any_of_many_points_ends_with_the_same_bytes(cli, monkeypatch):
    command = write_cases(400)
    monkeypatch.setenv("PAUSE", "0.002")
    points = sorted(random.Random(8).sample(range(1, 400), 12))
    for point in points:
        process = start(*command, "--out", "run")
        wait_until(lambda point=point, process=process: len(calls()) >= point or process.poll() is not None)
        process.kill()
        process.communicate()
    assert cli(*command, "--out", "run").exit_code == 0
    assert len(calls()) <= 400 + len(points)
    monkeypatch.delenv("PAUSE")
    cli(*command, "--out", "unbroken")
    assert results("run") == results("unbroken")


@pytest.mark.parametrize("replacements", range(4))
def test_a_run_killed_before_each_of_its_writes_ends_with_the_same_bytes(cli, replacements):
    command = write_cases(10)
    with open("logged.py", "a") as module:
        module.write(
            "def replace(*paths, real=os.replace, left=[int(os.environ.get('left'.upper(), -1))]):\n"
            "    left[0] -= 1\n"
            "    return os.kill(os.getpid(), 9) if left[0] == -1 else real(*paths)\n"
            "if 'left'.upper() in os.environ: os.replace = replace\n"
        )
    # A variable that is spelt out in the code would be taken for a setting, whose change starts the run again.
    assert finish(*command, "--out", "run", env=os.environ | {"left".upper(): str(replacements)}).returncode == -9
    assert cli(*command, "--out", "run").exit_code == 0
    assert len(calls()) == 10
    cli(*command, "--out", "unbroken")
    assert results("run") == results("unbroken")


def test_a_full_disk_is_a_clear_refusal_and_loses_nothing(cli, monkeypatch):
    # Python would keep bytecode that the limit had cut short.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    command = write_cases(100)
    full = finish(*command, "--out", "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert full.returncode == 3 and "output_not_writable" in full.stderr and "Traceback" not in full.stderr
    assert cli(*command, "--out", "run").stdout == cli(*command).stdout
    assert len(calls()) == 101 + 100


@pytest.mark.parametrize("mode", [[], ["--workers", "2"]])
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_folder_is_refused_and_a_stopped_run_resumes_with_no_process_left(cli, mode, sent):
    command = [*write_cases(30), "--out", "run"]
    Path("on case 20").write_text("time.sleep(600)")
    process = start(*command, *mode, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    wait_until(lambda: "case 20" in [text for _, text in calls()])
    assert "run_folder_busy" in cli(*command).stderr
    process.send_signal(sent)
    stderr = process.communicate(timeout=60)[1]
    assert process.returncode == (130 if sent == signal.SIGINT else -sent) and "Traceback" not in stderr
    wait_until(lambda: not any(is_running(pid) for pid in dict(calls())))
    Path("on case 20").unlink()
    resumed = cli(*command)
    assert "Resumed" in resumed.stderr and resumed.stdout == cli(*command[:-2]).stdout


def test_a_closed_output_pipe_prints_no_traceback():
    process = start("run", "toy", "--out", "run")
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)
    process.stderr.close()
    assert benchreg.verify("run") == []


def test_two_closures_of_one_module_never_share_results(cli, write):
    write("made.py", "def make(answer): return lambda text: answer\neven, odd = make('even'), make('odd')")
    cli("run", "toy", "--extractor", "made:even", "--out", "run")
    assert "run_folder_taken" in cli("run", "toy", "--extractor", "made:odd", "--out", "run").stderr


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 40)], ids=["lost", "torn"])
@pytest.mark.parametrize(("name", "repeated"), [("report.json", 0), ("cases.jsonl", 6)])
def test_the_same_command_restores_a_damaged_folder_and_other_data_does_not(cli, damage, name, repeated):
    write_cases(7, "other.txt")
    command = [*write_cases(6), "--out", "run"]
    cli(*command)
    before = contents("run")
    damage(Path("run", name))
    assert cli("verify", "run").exit_code == 1
    assert cli(*command).exit_code == 0
    assert contents("run") == before and len(calls()) == 6 + repeated
    damage(Path("run", name))
    assert "run_folder_taken" in cli(*command, "--data", "other.txt").stderr
    assert Path("run/run.json").read_bytes() == before["run.json"]


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 40)], ids=["lost", "torn"])
def test_a_journal_outlives_its_state(cli, failed, damage):
    damage("run/run.json")
    assert cli(*failed).exit_code == 0 and len(calls()) == 5


def test_a_system_that_cannot_be_imported_is_missing_from_a_comparison_until_fixed(cli, write):
    write("mine.py", "import absent_library")
    command = ["run", "toy", "--extractor", "mine:extract", "--label", "mine", "--out", "mine"]
    assert (cli("run", "toy", "--out", "first").exit_code, cli(*command).exit_code) == (0, 3)
    assert [system.state for system in benchreg.compare("first", "mine").systems] == ["finished", "failed"]
    write("mine.py", "def extract(text): return 'odd'")
    assert cli(*command).exit_code == 0 and benchreg.verify("mine") == []


@pytest.mark.parametrize(
    "edit", [lambda text: text[:200], lambda text: text.replace("{", '{"device": "gpu",', 1)], ids=["cut", "repeated"]
)
def test_a_report_edited_into_bad_json_fails_verification(cli, write, edit):
    write("report.json", edit(benchreg.run("toy").to_json()))
    assert cli("verify", "report.json").exit_code == 1


def test_a_report_in_memory_is_verified_and_is_no_run():
    report = benchreg.run("toy")
    assert benchreg.verify(report) == [] and benchreg.verify(report.to_dict() | {"fixture_count": 9})
    with pytest.raises(benchreg.UsageError, match="evaluate"):
        benchreg.compare(report, report)
