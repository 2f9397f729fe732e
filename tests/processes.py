"""Running benchreg as a real process, and watching what it leaves behind."""

import subprocess
import sys
import time
from pathlib import Path

import psutil

# Logs each call as "pid text", then does whatever a file named after the text says, once or always.
LOGGING_EXTRACTOR = """
import os, pathlib, time
HERE = pathlib.Path(__file__).parent

def extract(text):
    with open(HERE / "calls.log", "a") as log:
        log.write(f"{os.getpid()} {text}\\n")
    order = HERE / f"on {text}"
    if order.exists():
        exec(compile(order.read_text(), order.name, "exec"))
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return ("even", "odd")[len(text) % 2]
"""


def write_cases(count, name="cases.txt"):
    Path(name).write_text("".join(f"{('even', 'odd')[n % 3 == 0]},case {n}\n" for n in range(count)))
    Path("logged.py").write_text(LOGGING_EXTRACTOR)
    return ["run", "toy", "--data", name, "--extractor", "logged:extract", "--json"]


def start(*arguments, **keywords):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "benchreg", *map(str, arguments)], **streams | keywords)


def finish(*arguments, **keywords):
    process = start(*arguments, **keywords)
    try:
        stdout, stderr = process.communicate(timeout=120)
    finally:
        process.kill()
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


def calls():
    """The pid and the text of each call so far."""
    lines = Path("calls.log").read_text().splitlines() if Path("calls.log").exists() else []
    return [(int(pid), text) for pid, _, text in (line.partition(" ") for line in lines)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
