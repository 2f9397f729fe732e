"""Exit 0 comes only with a whole report, no text gets out late, and a failure is laid at the right door."""

import errno
import json
import signal
import subprocess
import sys
import traceback
from pathlib import Path

import pytest
from processes import calls, finish, start, wait_until, write_cases

import benchreg
from benchreg import Extractor, Option, Refusal

pytestmark = pytest.mark.usefixtures("toy")

GATED = '[suites.{0}]\nextends = "toy"\nextractor = "{0}:extract"\ngates = {{ "overall.right" = {{ min = 0 }} }}\n'


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


@pytest.mark.parametrize("action", ["ctypes.CDLL(None).exit(0)", "ctypes.CDLL(None)._exit(0)", "ctypes.string_at(0)"])
@pytest.mark.parametrize("source", ["def extract(text): {}", "{}"], ids=["extracting", "importing"])
def test_native_code_that_exits_or_crashes_is_a_refusal(write, source, action):
    write("mine.py", "import ctypes\n" + source.format(action))
    write("registry.toml", GATED.format("mine"))
    for command in (["run", "mine"], ["check"]):
        result = finish(*command)
        assert result.returncode == 3 and "worker_died" in result.stdout + result.stderr


def test_check_in_python_outlives_a_native_exit_and_goes_on_to_the_next_suite(write):
    write("mine.py", "import ctypes\ndef extract(text): ctypes.CDLL(None).exit(0)")
    write("sound.py", "def extract(text): return 'odd'")
    write("registry.toml", GATED.format("mine") + GATED.format("sound"))
    assert python("import benchreg; print(*[s.status for s in benchreg.check().suites])").stdout == "refused passed\n"


def test_an_exit_handler_cannot_turn_a_refusal_into_a_success(write):
    write("mine.py", "import atexit, os\natexit.register(os._exit, 0)\ndef extract(text): return None")
    assert finish("run", "toy", "--extractor", "mine:extract").returncode == 3


@pytest.mark.parametrize("handling", ["pass", "raise ValueError"])
def test_a_ctrl_c_that_the_extractor_swallows_still_ends_the_run_and_scores_nothing(handling):
    command = [*write_cases(4), "--out", "run"]
    Path("on case 2").write_text(f"try: (HERE / 'waiting').touch(); time.sleep(600)\nexcept: {handling}")
    process = start(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    wait_until(Path("waiting").exists)
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=60)[0], process.returncode) == ("", 130)
    Path("on case 2").unlink()
    assert finish(*command).returncode == 0 and [text for _, text in calls()].count("case 2") == 2


LATE = {
    "thread": "threading.Timer(0.3, int, [text]).start()",
    "thread's thread": "threading.Timer(0.2, threading.Timer(0.2, int, [text]).start).start()",
    "thread's warning": "threading.Timer(0.3, warnings.warn, [text]).start()",
    "task": "asyncio.run(main(text))",
    "exit handler": "atexit.register(int, text)",
    "exit warning": "atexit.register(warnings.warn, text)",
    "finalizer": "weakref.finalize(extract, int, text)",
    "callback": "f = concurrent.futures.Future(); f.add_done_callback(lambda _: int(text)); f.set_result(1)",
}


@pytest.mark.parametrize("action", LATE)
def test_what_fails_after_the_run_is_masked_until_the_process_ends(write, action):
    write(
        "mine.py",
        f"""
        import asyncio, atexit, concurrent.futures, threading, warnings, weakref
        async def fail(text): int(text)
        async def main(text): asyncio.create_task(fail(text)); await asyncio.sleep(0.01)
        def extract(text): {LATE[action]}; return "odd"
        """,
    )
    write("cases.txt", "odd,MARKER")
    by_command = finish("run", "toy", "--data", "cases.txt", "--extractor", "mine:extract")
    in_python = python("import benchreg, mine; benchreg.run('toy', data='cases.txt', extractor=mine.extract)")
    for result in (by_command, in_python):
        assert result.returncode == 0 and "MARKER" not in result.stderr and "--debug shows" in result.stderr


def test_the_callers_own_threads_are_heard_again_after_a_run_that_left_none():
    program = "import benchreg, threading; benchreg.run('toy'); threading.Thread(target=int, args=['mine']).start()"
    assert "'mine'" in python(program).stderr


def test_a_secret_enters_no_stored_file():
    extractor = Extractor(
        "mine", "parity", load=lambda _: lambda text: "odd", version="1", options=[Option("key", "", "secret")]
    )
    for key in ("one", "two"):
        benchreg.run("toy", extractor=extractor, options={"key": key}, out=key)
    # The extractor's times differ from run to run, and so does the seal over them.
    one, two = (
        json.loads(Path(key, "run.json").read_text()) | {"timing": None, "seal": None} for key in ("one", "two")
    )
    assert one == two


def failing(*_):
    raise KeyError("private words")


@pytest.mark.parametrize("member", ["alarms", "tables"])
def test_a_display_that_raises_loses_no_report(cli, monkeypatch, member):
    cli("list")
    monkeypatch.setattr(f"toy_plugin.Parity.{member}", failing)
    result = cli("run", "toy")
    assert result.exit_code == 0 and "accuracy" in result.stdout and "raised KeyError" in result.stderr
    assert benchreg.run("toy").fixture_count == 3 and "private" not in result.output


def test_a_summarise_that_raises_is_the_plugins_fault_and_no_damage(cli, monkeypatch):
    cli("run", "toy", "--out", "run")
    monkeypatch.setattr("toy_plugin.Parity.summarise", failing)
    for command in (["verify", "run"], ["compare", "run", "run"], ["run", "toy", "--out", "run"]):
        result = cli(*command)
        assert "parity_scoring_failed" in result.stderr and "KeyError in summarise" in result.stderr
        assert "damaged" not in result.stderr


def test_a_given_that_raises_is_not_the_extractors_fault(cli, monkeypatch):
    cli("list")
    monkeypatch.setattr("toy_plugin.Parity.given", failing)
    assert "the task's given raised KeyError" in cli("run", "toy").stderr


def test_bad_gold_is_no_failure_of_the_system_and_bad_predictions_are(cli, write):
    write("bad.txt", "neither,a")
    write("none.json", "{}")
    assert cli("run", "toy", "--data", "bad.txt", "--predictions", "none.json", "--out", "gold").exit_code == 3
    assert cli("run", "toy", "--predictions", "none.json", "--out", "system").exit_code == 3
    assert not Path("gold").exists() and json.loads(Path("system/run.json").read_text())["state"] == "failed"


def test_a_full_disk_while_predictions_are_formatted_is_told_as_that(cli, monkeypatch):
    def write_predictions(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    cli("list")
    monkeypatch.setattr("toy_plugin.Parity.write_predictions", write_predictions)
    assert "output_not_writable" in cli("run", "toy", "--save-predictions", "saved.xlsx").stderr


def test_a_traceback_shows_the_cause_and_the_next_step():
    with pytest.raises(Refusal) as caught:
        benchreg.run("toy", extractor=str.upper)
    shown = "".join(traceback.format_exception(caught.value))
    assert "Cause: the answer is not even or odd" in shown and "Next:  answer even or odd" in shown


def test_a_run_works_where_its_caller_ignores_the_ends_of_children():
    assert finish("run", "toy", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)).returncode == 0
