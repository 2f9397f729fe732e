"""A fixture that writes small corpora."""

import itertools
import json

import pytest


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
