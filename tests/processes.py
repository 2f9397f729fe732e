"""Running benchreg as a real process, and watching what it leaves behind."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

WINDOWS = sys.platform == "win32"
posix_only = pytest.mark.skipif(WINDOWS, reason="needs what only POSIX has")
windows_only = pytest.mark.skipif(not WINDOWS, reason="needs Windows: see make test-windows")

# Logs each call as "pid text", then does whatever a file named after the text says, once or always.
LOGGING_EXTRACTOR = """
import contextlib, os, pathlib, time
HERE = pathlib.Path(__file__).parent
# On Windows, two processes that append at once write over each other.
turn = (lambda: __import__("filelock").FileLock(HERE / "calls.lock")) if os.name == "nt" else contextlib.nullcontext

def extract(text):
    with turn(), open(HERE / "calls.log", "a") as log:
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


def is_private(path):
    """Whether ordinary users other than the file's owner are kept out."""
    if not WINDOWS:
        return not Path(path).stat().st_mode & 0o077
    import ctypes

    security, access_list = ctypes.WinDLL("advapi32"), 4
    descriptor, size, text = ctypes.create_string_buffer(4096), ctypes.c_ulong(), ctypes.c_wchar_p()
    assert security.GetFileSecurityW(str(path), access_list, descriptor, len(descriptor), ctypes.byref(size))
    security.ConvertSecurityDescriptorToStringSecurityDescriptorW(descriptor, 1, access_list, ctypes.byref(text), None)
    admitted = {entry.rpartition(";")[2].rstrip(")") for entry in text.value.split("(")[1:]}
    # Wine spells the owner out, as the one account that it has.
    return bool(admitted) and admitted <= {"OW", "SY", "BA", "S-1-5-21-0-0-0-1000"}


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
