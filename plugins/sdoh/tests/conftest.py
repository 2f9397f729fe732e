"""Fixtures that write small corpora."""

import itertools
import json
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def no_shac_path(monkeypatch):
    monkeypatch.delenv("BENCHREG_SHAC_PATH", raising=False)
    monkeypatch.delenv("OPENMED_SHAC_PATH", raising=False)


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parent / "data"


@pytest.fixture
def corpus(tmp_path):
    """Write files into a new folder. Bytes and text are written as they are, a list as JSON Lines, a dict as JSON."""
    numbers = itertools.count()

    def write(files):
        folder = tmp_path / f"corpus{next(numbers)}"
        folder.mkdir()
        for name, content in files.items():
            if isinstance(content, list):
                content = "".join(json.dumps(record) + "\n" for record in content)
            elif isinstance(content, dict):
                content = json.dumps(content)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture
def real_notes(outside_data):
    """The arguments that select the real notes' substance events."""
    return {"data": outside_data / "uw-social-history" / "train", "options": {"categories": "tobacco,alcohol,drug"}}
