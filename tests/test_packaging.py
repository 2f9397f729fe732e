"""Each way of installing gives a `benchreg` that works outside the checkout."""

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
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source") / "benchreg"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", ".venv*", ".*_cache", "__pycache__", "runs"))
    return copy


def wheel(checkout, folder):
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=checkout)
    return next(folder.glob("*.whl"))


def git_url(checkout, folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        call("git", *arguments, cwd=checkout)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url, lambda checkout, folder: checkout], ids=["wheel", "git", "folder"])
def test_an_installed_copy_runs_every_bundled_suite(origin, checkout, tmp_path):
    call(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    python, program = tmp_path / "env/bin/python", tmp_path / "env/bin/benchreg"
    # The wheel gets its dependencies for real, to prove the list of them. The others borrow these, to save minutes.
    flags = ["--no-compile"] if origin is wheel else ["--no-deps"]
    call(sys.executable, "-m", "pip", "--python", python, "install", *flags, origin(checkout, tmp_path), cwd=tmp_path)
    if origin is not wheel:
        [packages] = tmp_path.glob("env/lib/*/site-packages")
        (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    assert str(tmp_path) in call(python, "-c", "import benchreg; print(benchreg.__file__)", cwd=tmp_path)
    assert call(program, "--version", cwd=tmp_path) == f"benchreg {benchreg.__version__}\n"
    assert len(list(tmp_path.glob("env/lib/*/site-packages/benchreg*/py.typed"))) == 4
    assert "failed" not in call(program, "list", cwd=tmp_path)
    call(program, "check", cwd=tmp_path)
    if origin is wheel:
        call(program, "run", "sdoh-extraction", "--intervals", "--out", "run", "--workers", "2", cwd=tmp_path)
        call(program, "compare", "run", "run", cwd=tmp_path)
        call(program, "view", "run", "--html", "page.html", cwd=tmp_path)
        bare = subprocess.run([program, "run", "sdoh-extraction", "--extractor", "openmed"], capture_output=True)
        assert bare.returncode == 4 and b'pip install ".[openmed]"' in bare.stderr
