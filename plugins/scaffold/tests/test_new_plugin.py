import errno
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import benchreg

KINDS = ["extractor", "policy", "suite"]
PROJECT_SETTINGS = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text(encoding="utf-8"))


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_command_writes_what_python_writes_and_says_what_to_do_next(cli, tmp_path):
    result = cli("new-plugin", "ward-rules")
    assert result.exit_code == 0 and "pip install -e ./ward-rules" in result.stdout
    written = files(tmp_path / "ward-rules")
    assert {"README.md", "pyproject.toml", "src/ward_rules/rules.py", "tests/test_ward_rules.py"} < written.keys()
    assert files(benchreg.new_plugin("ward-rules", into=tmp_path / "new" / "folder")) == written


@pytest.mark.parametrize("kind", KINDS)
def test_the_project_has_an_entry_point_and_asks_no_index_for_benchreg(kind, tmp_path):
    folder = benchreg.new_plugin("ward_rules-2", kind=kind, into=tmp_path)
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert project["entry-points"] == {"benchreg": {"ward_rules-2": "ward_rules_2.plugin"}}
    assert project["dependencies"] == [] and "benchreg" not in str(project["optional-dependencies"])


@pytest.mark.parametrize("kind", KINDS)
def test_its_own_tests_pass_before_it_is_installed(kind, tmp_path):
    folder = benchreg.new_plugin("ward-rules", kind=kind, into=tmp_path)
    command = [sys.executable, "-m", "pytest", "-q", "-W", "error::UserWarning"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("name", ["q", "w" * 40])
@pytest.mark.parametrize("kind", KINDS)
def test_the_code_passes_ruff_with_the_shortest_name_and_the_longest(kind, name, tmp_path):
    pytest.importorskip("ruff")
    folder = benchreg.new_plugin(name, kind=kind, into=tmp_path)
    rules = ",".join(PROJECT_SETTINGS["tool"]["ruff"]["lint"]["select"])
    for arguments in (["check", "--select", rules], ["format", "--diff"]):
        done = subprocess.run([sys.executable, "-m", "ruff", *arguments], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Ward-Rules", "Try ward-rules."),
        ("ward.rules", "Try ward-rules."),
        ("ward rules", "Try ward-rules."),
        ("ward--rules-", "Try ward-rules."),
        ("ward-rules\n", "Try ward-rules."),
        ("règles", "Try regles."),
        ("2nd-opinion", "Try my-2nd-opinion."),
        ("", "starts with a letter"),
        ("..", "starts with a letter"),
        ("w" * 5000, "at most 40"),
        ("../ward-rules", "--into. Try ward-rules."),
        ("plugins\\ward", "that is a path"),
        ("class", "keyword"),
        ("tests", "reserve"),
        ("nul", "reserve"),
        ("json", "the module json. Try my-json."),
        ("winreg", "the module winreg"),
        ("numpy", "the module numpy"),
        ("benchreg", "the module benchreg"),
        ("benchreg-sdoh", "the module benchreg_sdoh"),
        ("python-dateutil", "replace the installed package"),
        ("sdoh-extraction", "has the suite sdoh-extraction"),
        ("sdoh", "has the task sdoh"),
        ("extract-sdoh", "has the extractor extract_sdoh"),
        ("biosurveillance", "an installed plugin has that name"),
    ],
    ids=lambda value: value[:20],
)
def test_a_name_that_cannot_serve_is_explained_and_nothing_is_written(name, words, cli, tmp_path):
    result = cli("new-plugin", name)
    assert result.exit_code == 2 and words in result.stderr and len(result.stderr) < 300
    assert os.listdir(tmp_path) == []


def test_a_plugin_that_is_installed_may_be_started_anew_with_a_warning(cli, write, monkeypatch, tmp_path):
    benchreg.new_plugin("ward-rules", into=tmp_path / "old")
    site = "old/ward-rules/src"
    write(f"{site}/ward_rules-1.dist-info/METADATA", "Name: ward-rules\nVersion: 1\n")
    write(f"{site}/ward_rules-1.dist-info/entry_points.txt", "[benchreg]\nward-rules = ward_rules.plugin\n")
    monkeypatch.syspath_prepend(tmp_path / site)
    result = cli("new-plugin", "ward-rules")
    assert result.exit_code == 0 and "Installing this one replaces it" in result.stderr


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("nowhere")])
def test_whatever_is_already_there_is_left_alone(make, cli, tmp_path):
    make(tmp_path / "ward-rules")
    result = cli("new-plugin", "ward-rules")
    assert result.exit_code == 2 and "already there" in result.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["ward-rules"]


def test_a_full_disk_leaves_no_part_of_the_folder(cli, tmp_path, monkeypatch):
    write_bytes, written = Path.write_bytes, []

    def fill_up(path, *arguments, **keywords):
        if len(written) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        written.append(write_bytes(path, *arguments, **keywords))

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    result = cli("new-plugin", "ward-rules")
    assert result.exit_code == 3 and "No space left" in result.stderr
    assert os.listdir(tmp_path) == []


def test_a_file_in_place_of_the_parent_folder_is_refused(cli, write):
    write("notes", "")
    result = cli("new-plugin", "ward-rules", "--into", "notes")
    assert result.exit_code == 3 and "output_not_writable" in result.stderr


def test_list_shows_the_kinds_and_a_wrong_one_gets_the_nearest(cli):
    assert all(f"\n{kind} " in cli("list").stdout.partition("Templates")[2] for kind in KINDS)
    result = cli("new-plugin", "ward-rules", "--kind", "polcy")
    assert result.exit_code == 2 and "Did you mean policy?" in result.stderr


def test_a_teams_registry_may_not_have_templates(cli, write):
    write("registry.toml", '[templates]\nmine = { summary = "", folder = "a:b" }\n')
    assert "only a plugin's registry" in cli("list").stderr
