"""Commands that a stranger's plugin adds. The plugin is the one that docs/reference/tools.md shows."""

import re
import subprocess
import sys
from pathlib import Path

import click
import pytest
from hypothesis import given, strategies as st

import benchreg
import benchreg.tools
from benchreg._contract import hooks
from benchreg._discovery.plugins import installed
from benchreg.testing import plugged_in

PAGE = Path(__file__).parent.parent / "docs" / "reference" / "tools.md"
GREETER = re.search(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture
def greeter(write, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    with plugged_in("greeter"):
        yield lambda source: write("greeter.py", source)
    sys.modules.pop("greeter", None)


def test_a_strangers_command_runs_and_is_in_the_help(greeter, cli):
    greeter(GREETER)
    assert cli("greet", "ward 4").stdout == "Hello, ward 4\n"
    assert re.search(r"Other commands:\n +greet +Greet somebody\.", cli("--help").stdout)


def test_its_function_is_found_in_benchreg(greeter):
    greeter(GREETER)
    assert benchreg.greeting("ward 4") == "Hello, ward 4"
    assert not hasattr(benchreg, "farewell")


@pytest.mark.parametrize("fault", ["raise SystemExit(0)", "1 / 0", GREETER.replace("return Command(", "return (")])
def test_a_broken_plugin_breaks_neither_the_help_nor_another_command(greeter, cli, fault):
    greeter(fault)
    assert "validate" in cli("--help").stdout
    assert cli("compare", "--help").exit_code == 0
    unknown = cli("greet")
    assert unknown.exit_code == 2 and "Not everything loaded from greeter" in unknown.stderr


def test_a_command_whose_code_is_missing_is_refused_when_it_is_called(greeter, cli):
    greeter(GREETER.replace("greeter:command", "greeter:gone"))
    assert "greet" in cli("--help").stdout
    done = cli("greet", "ward 4")
    assert done.exit_code == 3 and "cannot be imported from greeter:gone" in done.stderr


def test_a_stranger_cannot_take_a_bundled_command(greeter, cli):
    greeter(GREETER.replace('"greet"', '"compare"'))
    assert "Hello" not in cli("compare", "ward 4").stdout


def test_a_plugin_may_import_a_tools_function_as_it_loads(greeter, tmp_path):
    greeter(f"from benchreg import compare\n{GREETER}")
    program = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path}; import benchreg._cli as c; c.main()"]
    assert subprocess.run([*program, "greet", "all"], capture_output=True, text=True).stdout == "Hello, all\n"


def test_a_strangers_suite_runs_with_every_bundled_plugin_disabled(toy, monkeypatch):
    bundled = [name for name, package in installed().packages.items() if package == "benchreg"]
    monkeypatch.setenv("BENCHREG_DISABLED_PLUGINS", ",".join(bundled))
    program = (
        "import sys; from benchreg._cli.program import commands; "
        "lines = ('list', 'run toy --out a', 'run toy --format csv'); "
        "[commands(line.split(), standalone_mode=False) for line in lines]; "
        "print('imported:', *[name for name in sys.modules if name.startswith('benchreg_')])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "toy: " in done.stdout and "spans" not in done.stdout and done.stdout.endswith("imported:\n")


@pytest.mark.parametrize("name", benchreg.tools.__all__)
def test_the_page_of_tools_names_each_public_name(name):
    assert getattr(benchreg.tools, name)
    assert re.search(rf"`{name}[`(]", PAGE.read_text("utf-8"))


@pytest.mark.parametrize("name", [name for name, hook in vars(hooks).items() if hasattr(hook, "benchreg_spec")])
def test_the_page_of_hooks_names_each_hook(name):
    assert f"`{name}(" in PAGE.with_name("hooks.md").read_text("utf-8")


def test_shared_flags_reach_a_command_as_plain_arguments():
    @click.command()
    @benchreg.tools.shared_flags("--set", "--format", "--max-cases")
    def command(**arguments):
        return arguments

    arguments = command.main(["--set", "a=1", "--json", "--max-cases", "5"], standalone_mode=False)
    assert arguments == {"options": {"a": "1"}, "output_format": "json", "max_cases": 5}


def test_csv_is_rendered_for_one_table_alone():
    table = benchreg.Table("", ["name"], [["=1"]])
    assert benchreg.tools.render([table], "csv") == "name\n'=1"
    with pytest.raises(ValueError, match="one table"):
        benchreg.tools.render([table, table], "csv")


def test_a_formula_is_guarded_wherever_a_cell_could_start():
    assert benchreg.guard_formulas("=a; +b;\"@c\n-d, -e;'=f") == "'=a;' +b;'\"@c\n'-d, -e;''=f"


@given(st.text("'\"=; \n\ra", max_size=8))
def test_a_guard_against_formulas_comes_off_again(text):
    assert benchreg.unguard_formulas(benchreg.guard_formulas(text)) == text
