"""The code that is scored is the code that is named, and results of two versions never meet."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from processes import finish, write_cases

pytestmark = pytest.mark.usefixtures("toy")

REFUSED = -1
# The bundled toy cases have one even answer and two odd ones.
START = """
import benchreg, importlib, pathlib, sys
def right(extractor, **others):
    try:
        print(benchreg.run("toy", extractor=extractor, **others).metrics["overall"]["right"])
    except benchreg.UsageError as error:
        assert "out of date in memory" in str(error)
        print(-1)
def reload(name):
    importlib.reload(sys.modules[name])
"""


def notebook(cells, first=""):
    done = subprocess.run([sys.executable, "-B", "-c", first + START + cells], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [int(line) for line in done.stdout.split()], done.stderr


@pytest.mark.parametrize(
    "source",
    [
        "from helper import A\ndef extract(text): return A",
        "def extract(text):\n    import helper\n    return helper.A",
    ],
)
def test_a_module_that_the_caller_imported_never_stands_in_for_another_folders(write, source):
    for folder, answer in ((".", "even"), ("v2", "odd")):
        write(f"{folder}/rules.py", source)
        write(f"{folder}/helper.py", f"A = {answer!r}")
    cells = "import rules\nV2 = 'v2/rules.py:extract'\nfor e in [V2, rules.extract, V2, 'rules:extract']: right(e)"
    assert notebook(cells)[0] == [2, 1, 2, 1]


def test_two_folders_that_add_their_own_library_to_the_path_each_get_their_own(write):
    for answer in ("even", "odd"):
        write(f"{answer}/rules.py", "import sys\nsys.path.append(__file__[:-8] + 'lib')\nfrom helper import extract")
        write(f"{answer}/lib/helper.py", f"def extract(text): return {answer!r}")
    assert notebook("for each in ['even', 'odd', 'even']: right(each + '/rules.py:extract')")[0] == [1, 2, 1]


@pytest.mark.parametrize("first", ["", "import rules"])
def test_a_module_that_was_edited_after_the_caller_imported_it_is_refused_until_it_is_reloaded(write, first):
    write("rules.py", "A = 'even'\ndef extract(text): return A")
    edit = "file = pathlib.Path('rules.py'); file.write_text(file.read_text().replace('even', 'odd'))"
    cells = f"import rules\n{edit}\nright('rules:extract')\nreload('rules')\nright('rules:extract')"
    assert notebook(cells, first=first)[0] == [REFUSED, 2]


def test_a_module_that_the_caller_has_only_configured_is_scored_as_it_is(write):
    write("rules.py", "A = 'even'\ndef extract(text): return A")
    assert notebook("import rules\nrules.A = 'odd'\nright('rules:extract')") == ([2], "")


def test_results_of_a_stale_function_are_not_given_to_a_later_process(write):
    write("rules.py", "A = 'even'\ndef extract(text): return A")
    edit = "file = pathlib.Path('rules.py'); file.write_text(file.read_text().replace('even', 'odd'))"
    assert notebook(f"import rules\n{edit}\nright(rules.extract, out='run')")[0] == [1]
    with pytest.raises(AssertionError, match="run_folder_taken"):
        notebook("import rules\nright(rules.extract, out='run')")


WAYS = {
    "package": ("pack/__init__.py", "from pack import A"),
    "importlib": ("helper.py", "import importlib; A = importlib.import_module('hel' + 'per').A"),
    "path": ("../lib/helper.py", "import sys; sys.path.insert(0, '../lib'); from helper import A"),
    "script": ("../lib/helper.py", "import runpy; A = runpy.run_path('../lib/helper.py')['A']"),
    "spec": (
        "helper.py",
        "import importlib.util as u; s = u.spec_from_file_location('h', 'helper.py'); m = u.module_from_spec(s);"
        " s.loader.exec_module(m); A = m.A",
    ),
}


@pytest.mark.parametrize(("late", "mode"), [(False, []), (True, []), (True, ["--workers", "2"])])
@pytest.mark.parametrize("way", WAYS)
def test_an_edit_to_any_code_that_was_loaded_stops_the_reuse_of_results(write, monkeypatch, tmp_path, way, late, mode):
    file, loading = WAYS[way]
    stop = "assert text != 'case 5' or not os.path.exists('stop')"
    body = f"def extract(text):\n    {loading * late}\n    {stop}\n    return A"
    write("work/mine.py", f"import os\n{loading * (not late)}\n{body}")
    write(f"work/{file}", "A = 'even'")
    monkeypatch.chdir(tmp_path / "work")
    command = [*write_cases(6), "--extractor", "mine:extract", "--out", "run", *mode]
    Path("stop").touch()
    assert finish(*command).returncode == 3
    Path("stop").unlink()
    write(f"work/{file}", "A = 'odd'")
    assert json.loads(finish(*command).stdout)["metrics"]["overall"]["right"] == 2
    assert "was not run again" in finish(*command).stderr
    write(f"work/{file}", "A = 'even' ")
    assert "run_folder_taken" in finish(*command).stderr


def test_a_helper_of_the_same_name_from_another_place_stops_the_reuse_of_results(write, toy):
    write("work/mine.py", "def extract(text):\n    import helper\n    return helper.A")
    for answer in ("even", "odd"):
        write(f"{answer}/helper.py", f"A = {answer!r}")
    command = ["run", "toy", "--extractor", "work/mine.py:extract", "--out", "run"]
    codes = [
        finish(*command, env=os.environ | {"PYTHONPATH": f"{toy}:{place}"}).returncode for place in ("even", "odd")
    ]
    assert codes == [0, 3]


def test_a_module_that_a_library_writes_to_a_temporary_folder_stops_no_reuse(write):
    making = "with tempfile.NamedTemporaryFile(suffix='.py') as made: runpy.run_path(made.name)"
    write("mine.py", f"import runpy, tempfile\n{making}\nextract = lambda text: 'odd'")
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run"]
    assert finish(*command).returncode == 0 and "was not run again" in finish(*command).stderr


def test_code_that_changes_in_the_middle_of_a_run_is_refused(write):
    write("helper.py", "A = 'even'")
    body = "answer = runpy.run_path('helper.py')['A']; open('helper.py', 'a').write('#'); return answer"
    write("mine.py", f"import runpy\ndef extract(text): {body}")
    result = finish("run", "toy", "--extractor", "mine:extract")
    assert result.returncode == 3 and "extractor_changed" in result.stderr


def test_a_file_that_a_package_beside_it_hides_is_refused(cli, write):
    write("rules.py", "def extract(text): return 'odd'")
    write("rules/__init__.py", "def extract(text): return 'even'")
    result = cli("run", "toy", "--extractor", "rules.py:extract")
    assert result.exit_code == 2 and "hides it" in result.stderr


EDIT = "file = pathlib.Path('helper.py'); file.write_text(file.read_text().replace('even', 'odd'))"


def test_reloading_a_helper_alone_leaves_no_old_value_in_the_named_module(write):
    write("rules.py", "from helper import A\ndef extract(text): return A")
    write("helper.py", "A = 'even'")
    run = "right('rules:extract')"
    cells = [run, EDIT, run, "reload('helper')", run, "reload('rules')", run]
    assert notebook("\n".join(cells))[0] == [1, REFUSED, REFUSED, 2]


def test_a_function_that_is_behind_its_file_is_scored_with_a_warning(write):
    write("helper.py", "def extract(text): return 'even'")
    scores, said = notebook(f"import helper\n{EDIT}\nright(helper.extract)")
    assert scores == [1] and "the version that is in memory" in said


def test_a_module_that_is_written_in_the_notebook_keeps_its_settings_and_its_results():
    writing = "pathlib.Path('rules.py').write_text('A = 0\\ndef extract(text): return A')"
    cells = f"{writing}\nimport rules\nrules.A = 'odd'\nright('rules:extract', out='run')"
    assert notebook(cells) == ([2], "")
    again = "import logging; logging.basicConfig(level=20); right('rules:extract', out='run')"
    assert "not run again" in notebook(f"{cells}\n{again}")[1]


def test_two_extractors_of_one_folder_each_get_the_helper_on_their_own_path(write):
    for answer in ("even", "odd"):
        write(f"say_{answer}.py", f"import sys\nsys.path.insert(0, {answer!r})\nfrom helper import extract")
        write(f"{answer}/helper.py", f"def extract(text): return {answer!r}")
    assert notebook("for each in ['even', 'odd', 'even']: right(f'say_{each}:extract')")[0] == [1, 2, 1]


def test_a_loop_over_extractors_repeats_no_finished_work(write):
    for name in "ab":
        write(f"{name}.py", "def extract(text): return 'odd'")
    cells = "import logging; logging.basicConfig(level=20)\nfor each in 'abab': right(each + ':extract', out=each)"
    assert notebook(cells)[1].count("not run again") == 2


@pytest.mark.parametrize("file", ["rules/a.py", "rules/b.py"], ids=["edited", "added"])
def test_a_copied_project_is_held_to_its_own_rule_files(write, tmp_path, file):
    loading = "[runpy.run_path(file)['A'] for file in sorted(glob.glob('rules/*.py'))][-1]"
    write("my-packages/one/mine.py", f"import glob, runpy\ndef extract(text): return {loading}")
    write("my-packages/one/rules/a.py", "A = 'even'")
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run"]
    assert finish(*command, cwd="my-packages/one").returncode == 0
    copy = shutil.copytree("my-packages/one", "my-packages/two")
    assert "not run again" in finish(*command, cwd=copy).stderr
    write(f"{copy}/{file}", "A = 'odd'")
    assert "run_folder_taken" in finish(*command, cwd=copy).stderr


READERS = {
    "import": "A = open('word.txt').read()\ndef extract(text): return A",
    "case": "def extract(text): return open('wo' + 'rd.txt').read()",
    "once": "import functools\nread = functools.cache(lambda: open('word.txt').read())\nextract = lambda text: read()",
    "writable": "def extract(text): file = open('word.txt', 'a+'); file.seek(0); return file.read()",
    "subprocess": "import subprocess\nextract = lambda text: subprocess.getoutput('cat word.txt')",
}


@pytest.mark.parametrize(
    ("reader", "mode"), [*((reader, []) for reader in READERS), ("case", ["--workers", "2"])], ids=str
)
def test_an_edit_to_a_file_that_the_extractor_reads_stops_the_reuse_of_results(cli, write, reader, mode):
    write("mine.py", READERS[reader])
    write("word.txt", "even")
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run", *mode]
    assert cli(*command).exit_code == 0 and "not run again" in cli(*command).stderr
    write("word.txt", "odd")
    assert "run_folder_taken" in cli(*command).stderr


@pytest.mark.parametrize(
    "source",
    [
        "import os\nA = os.environ['WORD']\ndef extract(text): return A",
        "import os\ndef extract(text): return os.getenv('word'.upper())",
        "import subprocess\nextract = lambda text: subprocess.getoutput('printenv WORD')",
    ],
)
def test_a_changed_environment_variable_stops_the_reuse_of_results(cli, write, monkeypatch, source):
    write("mine.py", source)
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run"]
    monkeypatch.setenv("WORD", "even")
    assert cli(*command).exit_code == 0
    monkeypatch.setenv("SSH_TTY", "another")
    assert "not run again" in cli(*command).stderr
    monkeypatch.setenv("unread".upper(), "1")
    repeated = cli(*command)
    assert repeated.exit_code == 0 and "environment variables" in repeated.stderr
    monkeypatch.setenv("WORD", "odd")
    assert "run_folder_taken" in cli(*command).stderr


@pytest.mark.parametrize(
    ("before", "after", "resumes"),
    [
        ({"word": "odd"}, {"word": "even"}, False),
        ({}, {"word": "even"}, False),
        ({"word": "even", "job": "1", "my_api_key": "a"}, {"job": "2", "my_api_key": "b"}, True),
    ],
)
def test_a_run_resumes_unless_a_variable_that_it_names_has_changed(cli, write, monkeypatch, before, after, resumes):
    write("late.py", "import os\nKEY = os.getenv('MY_API_KEY')\nA = os.getenv('WORD', 'odd')")
    source = """
        import os
        calls = []
        def extract(text):
            import late
            calls.append(text)
            assert len(calls) < 3 or os.getenv("mended".upper())
            return late.A
    """
    write("mine.py", source)
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run", "--json"]
    for variables, exit_code in ((before, 3), (after | {"mended": "1"}, 0)):
        for name, value in variables.items():
            # This file is loaded code too, so it must not spell the names.
            monkeypatch.setenv(name.upper(), value)
        result = cli(*command)
        assert result.exit_code == exit_code
    assert ("Resumed" in result.stderr) == resumes
    assert json.loads(result.stdout)["metrics"]["overall"]["right"] == 1


def test_an_extractor_that_may_ask_any_server_is_run_again(cli, write):
    write("mine.py", "def extract(text):\n    print('asked')\n    return 'odd'")
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run", "--allow-network"]
    assert [cli(*command).stderr.count("asked") for _ in range(2)] == [3, 3]


def test_a_word_list_that_is_added_to_a_folder_stops_the_reuse_of_results(cli, write):
    write("mine.py", "import os\nextract = lambda text: max(os.listdir('li' + 'sts'))")
    write("lists/even", "")
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run"]
    assert cli(*command).exit_code == 0
    write("lists/odd", "")
    assert "run_folder_taken" in cli(*command).stderr


@pytest.mark.parametrize(
    "logging",
    [
        "open('mine.txt', 'a').write('called')",
        "path = pathlib.Path('mine.txt'); path.write_text(path.read_text() + 'called')",
        "os.system('echo called >> mine.txt'); open('mine.txt').read()",
    ],
)
def test_the_extractors_own_log_is_no_edit(cli, write, logging):
    write("mine.py", f"import os, pathlib\ndef extract(text): {logging}; return 'odd'")
    write("mine.txt", "begun")
    command = ["run", "toy", "--extractor", "mine:extract", "--out", "run"]
    assert cli(*command).exit_code == 0
    write("mine.txt", "cleared")
    assert "not run again" in cli(*command).stderr


def test_a_script_that_imports_its_extractor_before_the_run_is_held_to_its_word_list(write):
    write("mine.py", READERS["import"])
    write("word.txt", "even")
    cells = "import mine, logging; logging.basicConfig(level=20); right(mine.extract, out='run')"
    assert notebook(cells)[0] == [1] and "not run again" in notebook(cells)[1]
    write("word.txt", "odd")
    with pytest.raises(AssertionError, match="run_folder_taken"):
        notebook(cells)


@pytest.mark.parametrize(
    ("reader", "first", "second"),
    [("import", "", REFUSED), ("import", "import mine", REFUSED), ("once", "", REFUSED), ("case", "", 2)],
)
def test_a_word_list_that_a_module_still_holds_is_not_scored_after_an_edit(write, reader, first, second):
    write("mine.py", READERS[reader])
    write("word.txt", "even")
    run = "right('mine:extract')"
    cells = [run, "pathlib.Path('word.txt').write_text('odd')", run, "reload('mine')", run]
    assert notebook("\n".join(cells), first=first)[0] == [1, second, 2]


def test_the_code_digest_covers_the_word_list(cli, write):
    write("mine.py", READERS["import"])
    for folder, word in (("a", "even"), ("b", "even"), ("c", "odd")):
        write("word.txt", word)
        cli("run", "toy", "--extractor", "mine:extract", "--out", folder)
    a, b, c = (json.loads(Path(folder, "run.json").read_text())["code"] for folder in "abc")
    assert a == b != c
