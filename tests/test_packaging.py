"""Each way of installing gives a `benchreg` that works outside the checkout, and takes an author's plugins."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

import benchreg

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.installs


def call(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))}
    done = subprocess.run([*map(str, command)], cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source") / "benchreg"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv*", ".*_cache", "__pycache__", "runs"))
    return copy


def install(scripts, *arguments, cwd):
    call(sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--no-compile", *arguments, cwd=cwd)


def package_data():
    """The files besides code that an installed copy needs: the registry, templates, stubs and the like."""
    files = ["benchreg/registry.toml"]
    for package in [ROOT / "src" / "benchreg", *ROOT.glob("plugins/*/src/benchreg_*")]:
        files.append(f"{package.name}/py.typed")
        for path in package.rglob("*"):
            if path.is_file() and path.suffix not in (".py", ".pyc") and "__pycache__" not in path.parts:
                files.append(path.relative_to(package.parent))
    return files


def new_environment(folder):
    call(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    return folder / "env" / "bin"


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    """The scripts of an environment that gets the dependencies for real, to prove the list of them."""
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=checkout)
    install(scripts := new_environment(folder), *folder.glob("*.whl"), cwd=folder)
    return scripts


def borrowing(origin, folder):
    """The scripts of an environment that borrows this one's dependencies, to save minutes."""
    install(scripts := new_environment(folder), "--no-deps", origin, cwd=folder)
    [packages] = folder.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return scripts


@pytest.fixture
def git_url(checkout, tmp_path):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        call("git", *arguments, cwd=checkout)
    return borrowing(f"git+{checkout.as_uri()}", tmp_path)


@pytest.fixture
def folder(checkout, tmp_path):
    return borrowing(checkout, tmp_path)


@pytest.mark.parametrize("origin", ["wheel", "git_url", "folder"])
def test_an_installed_copy_runs_every_bundled_suite(origin, request, tmp_path):
    scripts = request.getfixturevalue(origin)
    home, program = scripts.parent, scripts / "benchreg"
    assert str(home) in call(scripts / "python", "-c", "import benchreg; print(benchreg.__file__)", cwd=tmp_path)
    assert call(program, "--version", cwd=tmp_path) == f"benchreg {benchreg.__version__}\n"
    [packages] = home.glob("lib/*/site-packages")
    assert [file for file in package_data() if not (packages / file).is_file()] == []
    assert "failed" not in call(program, "list", cwd=tmp_path)
    call(program, "check", cwd=tmp_path)
    examples = sorted(path.name for path in (ROOT / "examples").iterdir())
    assert call(program, "example", cwd=tmp_path).split() == examples
    call(program, "example", "social-history", cwd=tmp_path)
    call(program, "validate", "sdoh-extraction", "--data", "social-history/gold", cwd=tmp_path)


def test_an_install_without_extras_compares_and_draws_and_names_the_extra_that_it_lacks(wheel, tmp_path):
    program = wheel / "benchreg"
    call(program, "run", "sdoh-extraction", "--intervals", "--out", "run", "--workers", "2", cwd=tmp_path)
    call(program, "compare", "run", "run", cwd=tmp_path)
    call(program, "view", "run", "--html", "page.html", cwd=tmp_path)
    bare = subprocess.run([program, "run", "sdoh-extraction", "--extractor", "openmed"], capture_output=True)
    assert bare.returncode == 4 and b'pip install "openmed<' in bare.stderr


def test_new_plugins_install_run_by_name_and_pass_their_tests(wheel, tmp_path):
    """It adds to the wheel's environment, so it comes last."""
    scripts = wheel

    def command(*arguments):
        return call(scripts / "benchreg", *arguments, cwd=tmp_path)

    def follow(readme, cwd):
        commands = re.findall(r"^benchreg (?!example)(.*)", readme.read_text(encoding="utf-8"), re.MULTILINE)
        assert len(commands) >= 3
        for line in commands:
            call(scripts / "benchreg", *line.split(), cwd=cwd)

    command("new-plugin", "ward-rules")
    command("new-plugin", "ward-policy", "--kind", "policy")
    command("new-plugin", "ward-suite", "--kind", "suite")
    command("example", "ticket-topics")
    example = tmp_path / "ticket-topics"
    install(scripts, "./ward-rules", "-e", "./ward-policy[test]", "./ward-suite", example, cwd=tmp_path)

    listed = json.loads(command("list", "--json"))
    assert listed["failures"] == []
    plugins = {entry["name"]: entry["plugin"] for entry in (*listed["suites"], *listed["extractors"])}
    assert all(plugins[name] == name for name in ("ward-rules", "ward-policy", "ward-suite", "ticket-topics"))

    for arguments, name, metric in [
        (["sdoh-extraction", "--extractor", "ward-rules"], "ward-rules", "status_f1"),
        (["event-review", "--policy", "ward-policy"], "ward-policy", "event_recall"),
        (["ward-suite"], "ward-suite-baseline", "f1"),
        (["ticket-topics"], "keywords", "accuracy"),
    ]:
        report = json.loads(command("run", *arguments, "--json"))
        assert report["model_name"] == name and report["metrics"]["overall"][metric] > 0

    for name in ("ward-rules", "ward-policy", "ward-suite"):
        assert "passed" in call(scripts / "pytest", "-q", name, cwd=tmp_path)
        follow(tmp_path / name / "README.md", cwd=tmp_path / name)
    follow(example / "README.md", cwd=tmp_path)
