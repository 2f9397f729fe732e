import json
import subprocess
import sys
from pathlib import Path

import pytest

import benchreg

ROOT = Path(__file__).parent.parent
PREAMBLE = "from benchreg import *\n"


@pytest.fixture
def install(toy, write, monkeypatch, tmp_path):
    def install(name, source, entry_point=None):
        monkeypatch.delitem(sys.modules, name, raising=False)
        write(f"site/{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        write(f"site/{name}-1.dist-info/entry_points.txt", f"[benchreg]\n{entry_point or name} = {name}\n")
        write(f"site/{name}.py", PREAMBLE + source)
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    return install


def providing(declaration, hook="provide_extractor"):
    return f"@hookimpl\ndef {hook}():\n    return {declaration}\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_package", "ModuleNotFoundError: No module named 'no_such_package'"),
        ("raise SystemExit(1)", "SystemExit"),
        ("import asyncio\nraise asyncio.CancelledError", "CancelledError"),
        ("def (:", "SyntaxError"),
        (providing("[]", "provide_extractors"), "Did you mean provide_extractor"),
        ("def provide_extractor(): ...", "@benchreg.hookimpl"),
        ("@hookimpl\ndef provide_extractor(nmae): ...", "nmae"),
        (providing("1 / 0"), "ZeroDivisionError"),
        (providing("len"), "must return one or more benchreg.Extractor"),
        (providing("Extractor('mine', 'partiy', len)"), "Did you mean parity?"),
        (providing("Extractor('counter', 'parity', len)"), "the plugin toy has one of that name"),
        (providing("Extractor('mine', 'toy', len)"), "is a suite. Its task is parity."),
        (providing("Extractor('mine', 'parity', len, options=[Option('a', '')])"), "Give load, not call"),
        (providing("Extractor('mine', 'parity', load=len, options={'a': 1})"), "a list or a tuple of Option"),
        (providing("[]") + "def score(): ...", "its score is not marked"),
        ("Option('size', '', int)", "must be one of: text, integer"),
        ("Suite('mine', 'parity', formats='CSV')", "a list or a tuple of str"),
        (
            "class Mine(Task):\n    name = 'mine'\n    given = check = case_digest = len\nSuite('a', Mine())",
            "summarise",
        ),
        (providing("Suite('mine', 'parity')", "describe_suites"), "no provide_cases"),
        ("@hookimpl(wrapper=True)\ndef score():\n    return (yield)", "nothing to wrap"),
        (
            "@hookimpl(specname='provide_cases')\ndef more(): yield\n" + providing("[]", "provide_cases"),
            "none may be a generator",
        ),
        (
            "class A(Task):\n    name = 'mine'\n    given = check = case_digest = summarise = score = len\n"
            + "class B(A): ...\n"
            + providing("[Suite('a', A()), Suite('b', B())]", "describe_suites")
            + providing("[]", "provide_cases"),
            "two tasks named mine",
        ),
        (providing("'absent.toml'", "provide_registry"), "absent.toml: it cannot be read"),
        (providing("Suite('toy', 'parity')", "describe_suites") + providing("[]", "provide_cases"), "its suite toy"),
    ],
)
def test_a_broken_plugin_is_named_and_everything_else_works(cli, install, source, cause):
    install("zealous", source)
    [failure] = json.loads(cli("list", "--json").stdout)["failures"]
    assert failure["plugin"] == "zealous" and cause in failure["cause"]
    listed = cli("list")
    assert listed.exit_code == 0 and "zealous" in listed.stdout
    assert json.loads(cli("run", "toy", "--json").stdout)["metrics"]["overall"]["right"] == 2


def test_a_stranger_cannot_take_a_bundled_name(cli, install):
    install("aardvark", providing("Extractor('extract_sdoh', 'sdoh', len)"))
    result = cli("run", "sdoh-extraction")
    assert result.exit_code == 0 and "aardvark" in result.stderr


@pytest.mark.parametrize(("taken", "owner"), [("sdoh", "benchreg"), ("original", "original")])
def test_an_entry_point_with_a_taken_name_is_named_and_both_plugins_work(cli, install, taken, owner):
    install("original", providing("Extractor('evens', 'parity', lambda text: 'even')"))
    install("a_copy", providing("Extractor('odds', 'parity', lambda text: 'odd')"), entry_point=taken)
    listed = json.loads(cli("list", "--json").stdout)
    [failure] = listed["failures"]
    assert failure["plugin"] == f"{taken} (a_copy)" and f"the package {owner} has" in failure["cause"]
    plugins = {extractor["name"]: extractor["plugin"] for extractor in listed["extractors"]}
    assert (plugins["extract_sdoh"], plugins["evens"], plugins["odds"]) == ("sdoh", "original", failure["plugin"])
    assert cli("run", "toy", "--extractor", "odds").exit_code == 0


def test_a_task_with_a_taken_name_takes_its_suites_and_extractors_with_it(cli, install):
    task = "class Mine(Task):\n    name = 'parity'\n    given = check = case_digest = summarise = len\n"
    install(
        "zealous",
        task
        + providing("[Suite('one', Mine()), Suite('two', Mine())]", "describe_suites")
        + providing("[]", "provide_cases")
        + providing("None", "score")
        + providing("Extractor('mine', 'parity', len)"),
    )
    listed = json.loads(cli("list", "--json").stdout)
    left_out = [failure["cause"].partition(" is left out")[0] for failure in listed["failures"]]
    assert left_out == ["its task parity", "its suite one", "its suite two", "its extractor mine"]
    assert "zealous" not in {each["plugin"] for each in listed["suites"] + listed["extractors"]}


def test_a_plugin_can_add_a_suite_and_an_extractor_to_anothers_task(cli, install):
    install(
        "guest",
        providing("Suite('more', 'parity', extractor='odds')", "describe_suites")
        + providing("[('odd', 'x')]", "provide_cases")
        + providing("Extractor('odds', 'parity', lambda text: 'odd')"),
    )
    assert json.loads(cli("run", "more", "--json").stdout)["metrics"]["overall"]["accuracy"] == 1
    assert json.loads(cli("run", "toy", "--extractor", "odds", "--json").stdout)["model_name"] == "odds"


def test_hooks_go_through_pluggy_with_their_wrappers_and_other_names(cli, install):
    install(
        "guest",
        providing("Suite('more', 'parity', extractor='odds')", "describe_suites")
        + providing("[('odd', 'x')]", "provide_cases")
        + providing("Extractor('odds', 'parity', lambda text: 'odd')")
        + "@hookimpl(specname='provide_extractor')\ndef second(): return Extractor('evens', 'parity', len)\n"
        + "@hookimpl(specname='provide_cases', wrapper=True)\ndef twice(): return 2 * (yield)\n",
    )
    assert {"odds", "evens"} <= {extractor.name for extractor in benchreg.show_suite("more").extractors}
    assert benchreg.run("more").fixture_count == 2


def test_a_strangers_plugin_ships_a_baseline_gates_a_suite_as_data_and_a_template(cli, install, write):
    write("site/guest_files/template/README.md.tmpl", "This is $name, for $5.")
    write(
        "site/guest_files/registry.toml",
        """
        templates.mine = { summary = "one of mine", folder = "template" }
        suites.more = { baseline = "more.json", gates = { "overall.right" = { min = 2 } }, card = { task = "Count." } }
        suites.heavy = { extends = "toy", options = { weight = 5 } }
        """,
    )
    install(
        "guest",
        providing("Suite('more', 'parity', extractor='counter')", "describe_suites")
        + providing("[('odd', 'x')]", "provide_cases")
        + providing("__file__.replace('guest.py', 'guest_files/registry.toml')", "provide_registry"),
    )
    result = cli("check", "more", "--update")
    assert result.exit_code == 1 and "Gate failed: overall.right min = 2" in result.stdout
    assert benchreg.read_report("site/guest_files/more.json").suite == "more"
    assert "more: FAILED" in cli("check").stdout
    assert (benchreg.show_suite("more").card.task, benchreg.list_suites().suites["heavy"].plugin) == ("Count.", "guest")
    assert benchreg.run("heavy").metrics["overall"]["right"] == 10
    assert (benchreg.new_plugin("ward", kind="mine") / "README.md").read_text() == "This is ward, for $5."


def test_a_tasks_parts_are_imported_only_when_they_are_needed(cli, install, write):
    write("site/guest_display.py", "def alarms(report, total): return ['Mind the gap.']")
    install(
        "guest",
        "import toy_plugin\nclass Mine(toy_plugin.Parity):\n    name = 'mine'\n"
        "    parts = Parts(display='guest_display')\n"
        "    def score(self, case, prediction, options): return Tally({'cases': 1})\n"
        + providing("Suite('mine', Mine())", "describe_suites")
        + providing("[('odd', 'x')]", "provide_cases"),
    )
    run = benchreg.evaluate("mine", extractor=lambda text: "odd")
    assert "guest_display" not in sys.modules
    assert run.alarms() == ["Mind the gap."] and run.tables()[0].columns == ["Metric", "Value"]


def imported_by(*arguments):
    program = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from benchreg._cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in done.stdout.splitlines()[-1].split()}


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["run", "--help"], ["new-plugin", "--help"]])
def test_help_and_version_load_no_plugin(install, arguments):
    install("watcher", "")
    assert not imported_by(*arguments) & {"watcher", "benchreg_sdoh", "benchreg_biosurveillance"}


@pytest.mark.parametrize("arguments", [["list"], ["run", "sdoh-extraction"], ["run", "event-review"]])
def test_everyday_commands_import_nothing_heavy(arguments):
    heavy = {"numpy", "matplotlib", "jinja2", "openpyxl", "spacy", "dask", "distributed", "openai", "openmed"}
    assert not imported_by(*arguments) & {*heavy, "cattrs", "chardet", "pooch", "psutil"}


def test_every_public_name_can_be_imported():
    assert [name for name in benchreg.__all__ if not hasattr(benchreg, name)] == []
