import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from processes import LOGGING_EXTRACTOR, WINDOWS, calls, finish, is_running, posix_only, start, wait_until, write_cases

import benchreg
from benchreg import Extractor, Refusal, UsageError

pytestmark = pytest.mark.usefixtures("toy")

# Files are slow under Wine, and each case writes to one.
CASES = 70 if WINDOWS else 700


@pytest.fixture
def threaded():
    """A second thread, which makes workers start afresh instead of being forked."""
    done = threading.Event()
    threading.Thread(target=done.wait).start()
    yield
    done.set()


@pytest.mark.parametrize("mode", [["--workers", "3"], ["--timeout", "60"], ["--workers", "2", "--timeout", "60"]])
def test_forked_workers_give_the_same_bytes_and_do_each_case_once(cli, mode):
    command = [*write_cases(CASES), "--max-cases", "700"]
    parallel = finish(*command, *mode)
    assert len(calls()) == CASES and not any(is_running(pid) for pid in dict(calls()))
    assert parallel.stdout == cli(*command).stdout


def test_fresh_workers_take_a_closure_and_load_it_once_each(threaded):
    log = Path("loads.log").absolute()

    def load(options):
        with log.open("a") as file:
            print(os.getpid(), file=file)
        return lambda texts: ["odd"] * len(texts)

    arguments = {"data": [("odd", f"{n}") for n in range(300)], "details": True}
    extractor = Extractor("batched", "parity", load=load, batch_size=7)
    parallel = benchreg.evaluate("toy", extractor=extractor, workers=2, **arguments)
    loads = log.read_text().split()
    assert len(loads) == len(set(loads)) == 2 and str(os.getpid()) not in loads
    alone = benchreg.evaluate("toy", extractor=extractor, **arguments)
    assert (parallel.report, parallel.details) == (alone.report, alone.details)


def test_an_extractor_that_cannot_travel_is_a_usage_error(threaded):
    lock = threading.Lock()
    with pytest.raises(UsageError, match="MODULE:CALLABLE"):
        benchreg.run("toy", extractor=lambda text: lock.locked(), workers=2)


def test_a_failure_to_load_in_a_worker_is_a_refusal(threaded):
    with pytest.raises(Refusal, match="parity_extractor_contract_failed") as caught:
        benchreg.run("toy", extractor=Extractor("broken", "parity", load=lambda options: 1 / 0), workers=2)
    assert "ZeroDivisionError (while it was being loaded)" in caught.value.cause


STARTS_A_PROGRAM = (
    "import subprocess, sys; "
    "subprocess.Popen([sys.executable, '-c', 'import os, time; print(os.getpid(), flush=True); time.sleep(600)'], "
    "stdout=open(HERE / 'child', 'w'))\n"
    "while not (HERE / 'child').read_text(): time.sleep(0.01)\n"
)
FORKS = "child = os.fork() or time.sleep(600); (HERE / 'child').write_text(str(child)); "
HOLDS_THE_PIPE = STARTS_A_PROGRAM if WINDOWS else FORKS
C_LIBRARY = "import ctypes; " + ("ctypes.cdll.ucrtbase" if WINDOWS else "ctypes.CDLL(None)")


@pytest.mark.parametrize(
    ("deed", "mode", "code"),
    [
        ("raise ValueError(text)", ["--workers", "2"], "parity_extractor_contract_failed"),
        ("os._exit(0)", ["--workers", "2"], "worker_died"),
        ("os._exit(0)", [], "worker_died"),
        (C_LIBRARY + ".exit(0)", [], "worker_died"),
        (HOLDS_THE_PIPE + "os.kill(os.getpid(), 9)", ["--workers", "2"], "worker_died"),
        (HOLDS_THE_PIPE + "time.sleep(600)", ["--timeout", "2"], "extractor_timed_out"),
        ("import re; re.match('(a+)+$', 'a' * 99 + '!')", ["--timeout", "2", "--workers", "2"], "extractor_timed_out"),
    ],
    ids=["raises", "exits", "exits alone", "exits natively", "is killed", "sleeps", "spins"],
)
def test_a_failing_worker_gives_a_fixed_code_keeps_the_work_and_leaves_no_process(cli, deed, mode, code):
    command = [*write_cases(40), "--out", "run"]
    Path("on case 30").write_text(deed)
    result = finish(*command, *mode)
    assert result.returncode == 3 and code in result.stderr
    assert "case 30" not in result.stderr and "Traceback" not in result.stderr
    pids = [*dict(calls()), *(path.read_text() for path in Path().glob("child"))]
    wait_until(lambda: not any(map(is_running, pids)))
    Path("on case 30").unlink()
    resumed = cli(*command)
    assert "Resumed" in resumed.stderr and resumed.stdout == cli(*command[:-2]).stdout


@pytest.mark.parametrize("sent", ["terminate", "kill"][WINDOWS:])
@pytest.mark.parametrize("start_up", ["", "import threading; threading.Thread(target=time.sleep, args=[600]).start()"])
def test_a_killed_run_takes_its_extractors_subprocesses_with_it(sent, start_up):
    command = write_cases(4)
    # A thread in the parent makes the workers start afresh instead of being forked.
    Path("logged.py").write_text(Path("logged.py").read_text() + start_up)
    Path("on case 0").write_text(HOLDS_THE_PIPE + "time.sleep(600)")
    process = start(*command, "--workers", "2")
    wait_until(lambda: Path("child").exists() and Path("child").read_text())
    getattr(process, sent)()
    process.communicate(timeout=60)
    wait_until(lambda: not any(map(is_running, [*dict(calls()), Path("child").read_text()])))


@pytest.mark.parametrize("deed", ["time.sleep(600)", "import re; re.match('(a+)+$', 'a' * 99 + '!')"])
def test_a_killed_run_without_workers_ends_the_extractor_and_resumes(cli, deed):
    command = [*write_cases(4), "--out", "run"]
    Path("on case 2").write_text(deed)
    process = start(*command)
    wait_until(lambda: len(calls()) == 3)
    process.kill()
    process.communicate(timeout=60)
    wait_until(lambda: not any(map(is_running, dict(calls()))))
    Path("on case 2").unlink()
    resumed = finish(*command)
    assert [text for _, text in calls()[3:]] == ["case 2", "case 3"]
    assert resumed.stdout == cli(*command[:-2]).stdout


def test_the_guard_holds_inside_workers():
    command = write_cases(4)
    with socket.create_server(("127.0.0.1", 0)) as server:
        Path("on case 2").write_text(f"import socket; socket.create_connection({server.getsockname()})")
        blocked = finish(*command, "--workers", "2")
        assert blocked.returncode == 3 and "network" in blocked.stderr
        assert finish(*command, "--workers", "2", "--allow-network").returncode == 0


@posix_only
@pytest.mark.parametrize("mode", [[], ["--workers", "2"]])
def test_a_long_run_shows_progress_on_a_terminal(mode):
    import pty

    command = write_cases(8)
    Path("on case 7").write_text("while not (HERE / 'seen').exists(): time.sleep(0.01)")
    screen, terminal = pty.openpty()
    process = start(*command, *mode, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    os.set_blocking(screen, False)
    shown = bytearray()

    def shows_a_count():
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 65536))
        return b"/8" in shown

    try:
        wait_until(shows_a_count)
    finally:
        Path("seen").touch()
        stdout = process.communicate(timeout=60)[0]
        os.close(screen)
    assert stdout.startswith("{")


@posix_only
def test_no_more_workers_start_than_there_are_cases():
    command = write_cases(1)
    Path("logged.py").write_text(LOGGING_EXTRACTOR + "os.register_at_fork(before=lambda: print('forked', flush=True))")
    assert finish(*command, "--workers", "4").stderr.count("forked") == 1


def test_a_case_that_cannot_be_pickled_is_refused_without_its_text():
    class Case(tuple):
        def __reduce__(self):
            raise TypeError(self[1])

    with pytest.raises(UsageError, match="cannot be sent to a worker") as raised:
        benchreg.run("toy", data=[Case(("odd", "confidential"))], workers=2)
    assert "confidential" not in str(raised.value) and raised.value.__context__ is None


def test_a_time_out_is_for_each_case_of_many_that_are_sent_together_and_keeps_the_others(cli):
    command = [*write_cases(300), "--out", "run", "--timeout", "1.5"]
    for number in (200, 201):
        Path(f"on case {number}").write_text("time.sleep(0.8)")
    Path("on case 290").write_text("order.unlink(); time.sleep(60)")
    assert "over case 291," in cli(*command).stderr
    assert cli(*command).exit_code == 0
    assert len(calls()) == 301


def test_a_time_out_blames_no_single_case_of_a_batch():
    extractor = Extractor("stuck", "parity", lambda texts: time.sleep(60), batch_size=2)
    with pytest.raises(Refusal, match="extractor_timed_out") as raised:
        benchreg.run("toy", extractor=extractor, timeout=0.05)
    assert "over the batch from case 1," in raised.value.cause
