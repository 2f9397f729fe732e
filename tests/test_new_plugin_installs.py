"""An author's first five minutes, for real: a wheel of this project, a new environment, and pip."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.installs
def test_new_plugins_install_run_by_name_and_pass_their_tests_in_a_clean_environment(tmp_path):
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))}

    def call(program, *arguments, cwd=tmp_path):
        done = subprocess.run([program, *arguments], cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def benchreg(*arguments):
        return call(scripts / "benchreg", *arguments)

    def follow(readme, cwd):
        commands = re.findall(r"^benchreg (.*)", readme.read_text(encoding="utf-8"), re.MULTILINE)
        assert len(commands) >= 3
        for command in commands:
            call(scripts / "benchreg", *command.split(), cwd=cwd)

    call(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path / "dist", cwd=ROOT)
    venv.create(tmp_path / "env", with_pip=True)
    call(scripts / "pip", "install", "--no-compile", *(tmp_path / "dist").glob("*.whl"), "pytest")

    benchreg("new-plugin", "ward-rules")
    benchreg("new-plugin", "ward-policy", "--kind", "policy")
    benchreg("new-plugin", "ward-suite", "--kind", "suite")
    example = shutil.copytree(ROOT / "examples" / "ticket-topics", tmp_path / "examples" / "ticket-topics")
    call(scripts / "pip", "install", "./ward-rules", "-e", "./ward-policy[test]", "./ward-suite", example)

    listed = json.loads(benchreg("list", "--json"))
    assert listed["failures"] == []
    plugins = {entry["name"]: entry["plugin"] for entry in (*listed["suites"], *listed["extractors"])}
    assert all(plugins[name] == name for name in ("ward-rules", "ward-policy", "ward-suite", "ticket-topics"))

    for arguments, name, metric in [
        (["sdoh-extraction", "--extractor", "ward-rules"], "ward-rules", "status_f1"),
        (["event-review", "--policy", "ward-policy"], "ward-policy", "event_recall"),
        (["ward-suite"], "ward-suite-baseline", "f1"),
        (["ticket-topics"], "keywords", "accuracy"),
    ]:
        report = json.loads(benchreg("run", *arguments, "--json"))
        assert report["model_name"] == name and report["metrics"]["overall"][metric] > 0

    for name in ("ward-rules", "ward-policy", "ward-suite"):
        assert "passed" in call(scripts / "pytest", "-q", name)
        follow(tmp_path / name / "README.md", cwd=tmp_path / name)
    follow(example / "README.md", cwd=tmp_path)
