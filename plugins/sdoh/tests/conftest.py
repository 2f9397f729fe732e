"""Fixtures for the SDOH suites."""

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
def real_notes(outside_data):
    """The arguments that select the real notes' substance events."""
    return {"data": outside_data / "uw-social-history" / "train", "options": {"categories": "tobacco,alcohol,drug"}}
