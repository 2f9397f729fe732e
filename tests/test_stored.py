"""What benchreg 0.1.0 wrote, from invented data, still opens: run folders, baselines, predictions and model replies."""

import json
import shutil
from pathlib import Path

import pytest

import benchreg

STORED = Path(__file__).parent / "stored" / "0.1.0"


def test_the_commands_of_the_release_work_on_its_files(cli, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    commands = (STORED / "commands.txt").read_text().splitlines()
    assert {command: cli(*command.split()).exit_code for command in commands} == dict.fromkeys(commands, 0)


@pytest.mark.parametrize("folder", sorted(STORED.glob("runs/*")), ids=lambda folder: folder.name)
def test_a_run_folder_opens_whole(folder):
    run = benchreg.open_run(folder)
    assert run.report.to_dict() == json.loads((folder / "report.json").read_text(encoding="utf-8"))
    assert len(run.cases) == run.report.fixture_count
    assert (run.details is not None) == (folder / "details.json").exists()


def test_a_finished_folder_takes_the_same_command_again_and_keeps_its_report(cli, tmp_path):
    shutil.copytree(STORED / "runs" / "corroborated", tmp_path / "run")
    stored = (tmp_path / "run" / "report.json").read_text(encoding="utf-8")
    command = ["run", "event-review", "--out", "run", "--json"]
    assert cli(*command).stdout == stored
    assert "was not run again" in cli(*command).stderr
