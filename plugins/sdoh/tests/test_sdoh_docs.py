"""The Python and JSON that the SDOH pages show. tests/test_docs.py runs their commands."""

import re
from pathlib import Path

import pytest

import benchreg_sdoh

ROOT = Path(__file__).parents[3]
DOCS = Path(__file__).parents[1] / "docs"


def block(page, language):
    return re.search(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)[1]


@pytest.mark.parametrize(("page", "printed"), [("sdoh.md", 1 / 7), ("n2c2.md", 2), ("migrating.md", 0)])
def test_the_python_of_a_page_runs(page, printed, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(block(page, "python"), {})
    assert float(capsys.readouterr().out) == printed


def test_the_export_that_the_page_shows_reads(corpus):
    (case,) = benchreg_sdoh.load_shac(corpus({"n.json": block("sdoh.md", "json")}))
    assert case.rows == (("tobacco", "past", 5, 11),)


def test_every_public_name_exists_and_is_documented():
    page = (DOCS / "sdoh.md").read_text()
    assert [name for name in benchreg_sdoh.__all__ if f"`{name}" not in page or not getattr(benchreg_sdoh, name)] == []
