"""Runs the ```console blocks of the docs, page by page, in a scratch folder.

The README and the guides start with nothing, as someone does who has only installed benchreg. Other pages start with a
copy of examples/, as in a clone.

A line that starts with `$ ` is a shell command. The lines below it are its output, with white space folded and `...`
for any lines; without any, the output is not checked. A last line `[exit N]` is its exit code. The page's
```python blocks then run there too, as one program.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MANUAL = [*ROOT.glob("docs/**/*.md"), *ROOT.glob("plugins/*/docs/*.md")]
PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL, *ROOT.glob("plugins/*/README.md")])
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
PYTHON = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
TESTED_ELSEWHERE = {"plugin-projects.md"}
SAVED = re.compile(r"Save this one as `(\S+)`:\n\n```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def name(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    return page.read_text(encoding="utf-8")


def folded(text):
    return [re.sub("─+", "─", " ".join(line.split())) for line in text.splitlines() if line.strip()]


def fits(expected, printed):
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n" for line in expected)
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in printed)) is not None


def save_files(page, folder):
    for file, content in SAVED.findall(read(page)):
        (folder / file).write_text(content, encoding="utf-8")


def test_a_line_of_dots_skips_lines_and_nothing_else_does():
    assert fits(["a", "...", "d"], ["a", "b", "c", "d"])
    assert not fits(["a", "d"], ["a", "b", "d"]) and not fits(["...", "c"], ["c", "d"])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(read(page)) or PYTHON.search(read(page))], ids=name
)
def test_the_commands_of_a_page_print_what_it_shows(page, tmp_path):
    if "$ ssh-keygen" in read(page) and not shutil.which("ssh-keygen"):
        pytest.skip("needs ssh-keygen")
    if page != ROOT / "README.md" and page.parent.name != "guides":
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    folder = tmp_path
    save_files(page, folder)
    environment = os.environ | {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    for command, shown in COMMAND.findall("".join(BLOCK.findall(read(page)))):
        if re.fullmatch(r"cd \S+", command):
            folder = folder / command.removeprefix("cd ")
            save_files(page, folder)
            continue
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
        expected = folded(shown)
        exit_code = int(expected.pop()[6:-1]) if expected and expected[-1].startswith("[exit ") else 0
        assert done.returncode == exit_code, f"$ {command}\n{done.stdout}{done.stderr}"
        assert not expected or fits(expected, folded(done.stdout)), f"$ {command}\n{done.stdout}"
    if page.name not in TESTED_ELSEWHERE:
        subprocess.run([sys.executable, "-c", "\n".join(PYTHON.findall(read(page)))], cwd=folder, check=True)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_of_a_page_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", read(page), flags=re.MULTILINE | re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [name(page) for page in MANUAL if f"({name(page)})" not in read(ROOT / "README.md")] == []
