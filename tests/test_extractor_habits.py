"""What ordinary scripts do, by the way, that must not change a result or let text out."""

import importlib
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from processes import finish, posix_only, write_cases

import benchreg

pytestmark = pytest.mark.usefixtures("toy")

MODES = pytest.mark.parametrize("mode", [[], ["--workers", "2"]], ids=["alone", "workers"])


@pytest.fixture(autouse=True)
def forget_modules(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("mine", "helper"):
        sys.modules.pop(name, None)


def right(extractor):
    """The bundled toy cases have one even answer and two odd ones."""
    return benchreg.run("toy", extractor=extractor).metrics["overall"]["right"]


@MODES
@pytest.mark.parametrize(
    ("action", "told"),
    [
        ("import warnings; warnings.warn(text)", "warned with UserWarning"),
        ("import threading as t; h = t.Thread(target=int, args=[text]); h.start(); h.join()", "raised ValueError in"),
        ("import functools; type('A', (), {'__del__': functools.partial(int, text)})()", "raised ValueError in"),
    ],
    ids=["warning", "thread", "finaliser"],
)
def test_what_python_prints_by_itself_is_told_once_without_its_message(action, told, mode):
    command = [*write_cases(4), *mode]
    for number in range(4):
        Path(f"on case {number}").write_text(action)
    result = finish(*command)
    assert result.returncode == 0 and result.stderr.count(told) == 1 and "case" not in result.stderr
    assert "case 1" in finish(*command, "--debug").stderr


def test_the_callers_own_warnings_are_shown_again_after_a_run():
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        right(lambda text: warnings.warn(text, stacklevel=1) or "odd")
        warnings.warn("mine", stacklevel=1)
    assert [str(warning.message) for warning in shown] == ["mine"]


def test_an_unavailable_whose_reason_is_no_code_is_masked():
    def extract(text):
        raise benchreg.Unavailable(text)

    with pytest.raises(benchreg.Refusal, match="contract_failed"):
        right(extract)


def test_an_extractor_that_changes_directory_moves_nothing(cli, write, tmp_path):
    write("sub/mine.py", "import os\nos.chdir(os.path.dirname(__file__))\ndef extract(text): return 'odd'")
    result = cli(*write_cases(4), "--extractor", "sub/mine.py:extract", "--out", "run", "--save-predictions", "p.json")
    assert result.exit_code == 0 and Path.cwd() == tmp_path
    assert benchreg.verify("run") == [] and len(json.loads(Path("p.json").read_text())) == 4


def test_two_folders_modules_of_one_name_are_two_extractors(write):
    for answer in ("even", "odd"):
        write(f"{answer}/mine.py", "from helper import ANSWER\ndef extract(text): return ANSWER")
        write(f"{answer}/helper.py", f"ANSWER = {answer!r}")
    assert [right(f"{answer}/mine.py:extract") for answer in ("even", "odd", "even")] == [1, 2, 1]


@pytest.mark.parametrize(
    "source", ["import helper\ndef extract(text): return helper.A", "extract = lambda text: __import__('helper').A"]
)
def test_a_helper_that_is_edited_between_runs_of_one_process_is_refused(write, source):
    write("mine.py", source)
    write("helper.py", "A = 'even'")
    assert right("mine:extract") == 1
    module = sys.modules["mine"]
    assert right("mine:extract") == 1 and sys.modules["mine"] is module
    write("helper.py", "A = 'odd'")
    with pytest.raises(benchreg.UsageError, match="helper, or a file that it uses, was edited"):
        right("mine:extract")


@pytest.mark.parametrize(
    ("name", "source", "code", "words"),
    [
        ("mine", "import absent_library", 3, "imports absent_library, which is not installed"),
        ("mine", "\n#\ndef (", 3, "mine.py has a SyntaxError on line 2"),
        ("queue", "def extract(text): return 'odd'", 2, "name of one of Python's own"),
    ],
)
def test_a_module_that_cannot_be_imported_is_told_why(cli, write, name, source, code, words):
    write(f"{name}.py", source)
    result = cli("run", "toy", "--extractor", f"{name}:extract")
    assert result.exit_code == code and words in result.stderr


@pytest.mark.parametrize(
    "habit",
    ["sys.stdout = io.TextIOWrapper(sys.stdout.buffer)", "sys.stdout.close()", "atexit.register(print, 'goodbye')"],
)
def test_meddling_with_standard_output_spoils_neither_report_nor_refusal(write, habit):
    write("mine.py", f"import atexit, io, sys\n{habit}\nsound = lambda text: 'odd'\nbroken = lambda text: None")
    assert json.loads(finish("run", "toy", "--json", "--extractor", "mine:sound").stdout)["fixture_count"] == 3
    refused = finish("run", "toy", "--extractor", "mine:broken", "--workers", "2")
    assert refused.returncode == 3 and "contract_failed" in refused.stderr


@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_a_run_with_a_closed_standard_stream_still_fills_its_folder(descriptor):
    assert finish("run", "toy", "--out", "run", preexec_fn=lambda: os.close(descriptor)).returncode == 0
    assert benchreg.verify("run") == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--help"], ["run", "toy"]])
def test_a_full_standard_output_is_a_refusal(arguments):
    with open("/dev/full", "w") as full:
        result = finish(*arguments, stdout=full)
    assert result.returncode == 3 and "output_not_writable" in result.stderr


def test_results_of_a_function_that_was_not_reloaded_are_not_given_to_its_edited_self(write, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    write("mine.py", "A = 'even'\ndef extract(text): return A")
    module = importlib.import_module("mine")
    benchreg.run("toy", extractor=module.extract)
    write("mine.py", "A = 'odd'\ndef extract(text): return A")
    benchreg.run("toy", extractor=module.extract, out="run")
    with pytest.raises(benchreg.Refusal, match="run_folder_taken"):
        benchreg.run("toy", extractor=importlib.reload(module).extract, out="run")


@pytest.mark.parametrize(("file", "words"), [("sub/min.py", "Did you mean mine.py"), ("sub/mine.v2.py", "has a dot")])
def test_a_file_that_cannot_be_a_module_is_told_why(cli, write, file, words):
    write("sub/mine.py", "")
    write("sub/mine.v2.py", "")
    assert words in cli("run", "toy", "--extractor", f"{file}:extract").stderr


ECHO = "[sys.executable, '-c', 'import sys; [print(line, file=sys.stderr) for line in sys.stdin]']"
PRINTING = {
    "subprocess": ("", "subprocess.run(ECHO, input=text, text=True, stderr=sys.stderr)"),
    "server": (
        "server = subprocess.Popen(ECHO, stdin=-1, text=True)",
        "server.communicate(text)",
    ),
    "descriptor": ("", "os.write(1, text.encode()); os.write(2, text.encode())"),
    "printf": ("", "ctypes.CDLL(None).printf(text.encode())"),
    "fork": ("", "child = multiprocessing.Process(target=int, args=[text]); child.start(); child.join()"),
    "exit": ("", "atexit.register(os.write, 2, text.encode())"),
}


@posix_only
@pytest.mark.parametrize("way", PRINTING)
def test_what_other_programs_and_native_code_print_is_hidden(write, way):
    loading, printing = PRINTING[way]
    imports = "import atexit, ctypes, logging, multiprocessing, os, subprocess, sys"
    body = f"def extract(text):\n    {printing}\n    print('mine'); logging.error('logged'); return 'odd'"
    write("mine.py", f"{imports}\nECHO = {ECHO}\n{loading}\n{body}")
    write("cases.txt", "odd,MARKER")
    command = ["run", "toy", "--data", "cases.txt", "--extractor", "mine:extract"]
    program = "import benchreg, logging; logging.basicConfig()\n"
    program += "benchreg.run('toy', data='cases.txt', extractor='mine:extract')"
    in_python = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    for result in (finish(*command), finish(*command, "--timeout", "60"), in_python):
        said = result.stdout + result.stderr
        assert result.returncode == 0 and "MARKER" not in said and "mine" in said and "logged" in said
    assert "MARKER" in finish(*command, "--debug").stderr


@pytest.mark.parametrize("habit", ["None", "threading.Timer(1, int).start()"], ids=["tidy", "leaves a thread"])
def test_the_callers_own_errors_are_shown_after_a_run(habit):
    program = f"""
import asyncio, atexit, benchreg, functools, os, threading
atexit.register(int, "early")
benchreg.run("toy", extractor=lambda text: {habit} or atexit.register(int) and "odd")
atexit.register(int, "late")
thread = threading.Thread(target=int, args=["thread"]); thread.start(); thread.join()
type("A", (), dict(__del__=functools.partial(int, "finaliser")))()
async def fail(): int("task")
async def main(): asyncio.create_task(fail()); await asyncio.sleep(0.01)
asyncio.run(main())
os.write(2, b"'native'")
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert all(f"'{word}'" in said for word in ("early", "late", "thread", "finaliser", "task", "native"))


def test_importing_adds_no_audit_hook_and_a_run_puts_the_hooks_back():
    program = """
import logging, sys, threading, warnings
def hooks():
    return (sys.excepthook, sys.unraisablehook, threading.excepthook, warnings.showwarning, logging.raiseExceptions)
before, events = hooks(), []
sys.addaudithook(lambda event, _: events.append(event))
from benchreg import run
assert "sys.addaudithook" not in events
run("toy")
assert hooks() == before and not logging.getLogger("asyncio").filters
"""
    subprocess.run([sys.executable, "-c", program], check=True)
