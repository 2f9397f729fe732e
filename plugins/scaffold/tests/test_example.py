from pathlib import Path

import pytest

import benchreg

EXAMPLES = Path(__file__).parents[3] / "examples"


def contents(folder):
    files = [file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
    return {file.relative_to(folder): file.read_bytes() for file in files}


def test_without_a_name_the_examples_are_listed(cli):
    assert cli("example").stdout.split() == sorted(path.name for path in EXAMPLES.iterdir())


def test_every_example_is_copied_byte_for_byte(tmp_path):
    for name in benchreg.example_names():
        assert benchreg.copy_example(name, into=tmp_path / "examples") == tmp_path / "examples" / name
    assert contents(tmp_path / "examples") == contents(EXAMPLES)


def test_a_folder_that_is_there_is_left_as_it_is(cli, write):
    mine = write("redcap/export.csv", "my own export")
    result = cli("example", "redcap")
    assert result.exit_code == 2 and "already there" in result.stderr
    assert contents(mine.parent) == {Path("export.csv"): b"my own export"}


def test_an_example_that_two_guides_share_can_be_asked_for_twice(cli, write):
    cli("example", "label-studio")
    mine = write("label-studio/errors.html", "my page")
    assert cli("example", "label-studio").exit_code == 0
    assert mine.read_text() == "my page"


@pytest.mark.parametrize("name", ["redcp", "..", "redcap/..", ""])
def test_only_the_name_of_an_example_is_taken(name, cli, tmp_path):
    result = cli("example", name)
    assert result.exit_code == 2 and "There is no example" in result.stderr
    assert list(tmp_path.iterdir()) == []
