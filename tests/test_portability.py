"""Files and shells, where Windows differs from POSIX. `make test-windows` runs these under Wine."""

import errno
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from processes import finish, is_private, start, windows_only, write_cases

from benchreg import Refusal, write_file
from benchreg._io.files import not_writable

pytestmark = pytest.mark.usefixtures("toy")

JSON = '{"stop": ["é", "%PATH%", "$HOME"],\n "store": false}'


@pytest.fixture
def echo(write):
    """The start of a command whose report records the text option `body`."""
    write(
        "echo.py",
        """
        from benchreg import Extractor, Option
        system = Extractor("echo", "parity", load=lambda options: lambda text: "odd", options=[Option("body", "Text.")])
        """,
    )
    return ["run", "toy", "--extractor", "echo:system", "--json"]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_a_value_from_a_file_gives_the_report_of_the_typed_one(cli, echo, encoding, line_end):
    Path("body.json").write_text(JSON + "\n", encoding, newline=line_end)
    read = cli(*echo, "--set-file", "body=body.json")
    assert json.dumps(JSON, ensure_ascii=False) in read.stdout
    assert read.stdout == cli(*echo, "--set", f"body={JSON}").stdout
    assert ("Windows-1252" in read.stderr) == (encoding == "cp1252")


def test_a_typed_value_never_names_a_file(cli, echo, write):
    write("body.json", JSON)
    assert '"@body.json"' in cli(*echo, "--set", "body=@body.json").stdout


@pytest.mark.parametrize("command", ["run", "validate"])
@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["weight"], "KEY=FILE"),
        (["weight="], "needs a path"),
        (["weight=sk-secret"], "cannot be read"),
        (["weight=."], "cannot be read"),
        (["weight=large"], "1 MiB"),
        (["weight=empty"], "is empty"),
        (["weight=binary"], "not text"),
        (["weight=two", "--set", "weight=3"], "two values"),
    ],
)
def test_a_file_that_gives_no_value_is_a_usage_error(cli, command, flags, said):
    files = {"large": b"1" * (2**20 + 1), "empty": b"\r\n", "binary": b"\x81\x8d\xff", "two": b"2"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    result = cli(command, "toy", "--set-file", *flags)
    assert result.exit_code == 2 and said in result.stderr and "secret" not in result.stderr


def test_files_with_source_text_are_private(cli):
    command = [*write_cases(3), "--out", "run", "--details", "--save-predictions", "saved.json"]
    Path("on case 2").write_text("1 / 0")
    assert cli(*command).exit_code == 3
    assert [is_private(journal) for journal in Path("run").glob("journal-*")] == [True]
    Path("on case 2").unlink()
    Path("saved.json").touch()
    assert cli(*command).exit_code == cli("view", "run", "--html", "page.html").exit_code == 0
    assert all(map(is_private, ["run/details.json", "run/sources.json", "saved.json", "page.html"]))


@windows_only
def test_other_files_take_their_folders_permissions():
    write_file("report.json", b"{}")
    assert not is_private("report.json")


@windows_only
def test_a_file_that_stays_open_is_kept_and_the_advice_is_to_close_it():
    write_file("page.html", b"old")
    with open("page.html"), pytest.raises(Refusal, match="output_not_writable") as caught:
        write_file("page.html", b"new")
    assert "close any program" in caught.value.mend and "space" not in caught.value.mend
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


def test_a_file_that_is_open_for_a_moment_is_replaced():
    write_file("page.html", b"old")
    with open("page.html") as reader:
        threading.Timer(0.1, reader.close).start()
        write_file("page.html", b"new")
    assert Path("page.html").read_bytes() == b"new"


@windows_only
def test_a_journal_that_is_open_elsewhere_is_a_refusal_until_it_is_closed(cli):
    command = [*write_cases(3), "--out", "run"]
    Path("on case 2").write_text("1 / 0")
    cli(*command)
    Path("on case 2").unlink()
    with next(Path("run").glob("journal-*")).open():
        held = cli(*command)
    assert held.exit_code == 3 and "close any program" in held.stderr
    assert cli(*command).exit_code == cli("verify", "run").exit_code == 0


def test_only_a_full_disk_is_met_with_advice_to_free_space():
    numbers = (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.ENOTDIR)
    assert [number for number in numbers if "space" in not_writable("a", OSError(number, "")).mend] == [errno.ENOSPC]


def as_the_shell_reads(words):
    Path("words.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    return json.loads(subprocess.check_output(f'"{sys.executable}" words.py {words}', shell=True))


@pytest.mark.parametrize("into", [".", "Ward's R&D (new)"])
def test_the_commands_that_new_plugin_prints_suit_the_shell(cli, into):
    Path(into).mkdir(exist_ok=True)
    printed = cli("new-plugin", "ward-rules", "--into", into).stdout.splitlines()
    for line in (printed[1], printed[3]):
        assert Path(as_the_shell_reads(line)[-1]).samefile(Path(into, "ward-rules"))


def test_a_closed_pipe_has_its_exit_code():
    with start("run", "toy") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == ("", 141)


def test_an_extractor_is_named_by_its_full_path_and_known_by_its_own_code_alone(write):
    file = write("my rules/mine.py", "import sqlite3, unicodedata\ndef extract(text): return 'odd'")
    assert finish("run", "toy", "--extractor", f"{file}:extract", "--out", "run").returncode == 0
    sources = json.loads(Path("run/sources.json").read_text())["sources"]
    assert "mine" in sources and not {"sqlite3", "_sqlite3", "unicodedata"} & {*sources}


def test_an_edit_to_a_module_that_a_worker_loaded_late_stops_the_reuse_of_results(write):
    write("mine.py", "def extract(text):\n    from lib import helper\n    return helper.A")
    write("lib/helper.py", "A = 'odd'")
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run", "--timeout", "60"]
    assert finish(*command).returncode == 0 and "was not run again" in finish(*command).stderr
    write("lib/helper.py", "A = 'even'")
    assert "run_folder_taken" in finish(*command).stderr


def test_a_failed_check_keeps_its_exit_code(write):
    write("registry.toml", '[suites.mine]\nextends = "toy"\nbaseline = "missing.json"')
    assert finish("check").returncode == 1
