"""Fixtures for the host's tests and the plugins' alike."""

import gc
import os
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The oracles and extras leave millions of objects in a test process, which the collector would walk again and again.
gc.set_threshold(100_000)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_OUTSIDE_DATA = os.environ.get("BENCHREG_TEST_DATA") and Path(os.environ["BENCHREG_TEST_DATA"]).resolve()


def pytest_collection_modifyitems(items):
    """The tests that build environments take longest, so they start first and no worker idles at the end."""
    items.sort(key=lambda item: item.get_closest_marker("installs") is None)


@pytest.fixture(scope="session")
def outside_data():
    """The folder of real data that may not enter the project."""
    if not _OUTSIDE_DATA:
        pytest.skip("needs real data: BENCHREG_TEST_DATA is not set")
    return _OUTSIDE_DATA


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """An empty cache for each test, in place of the user's own."""
    folder = tmp_path_factory.getbasetemp() / f"cache-{os.urandom(6).hex()}"
    monkeypatch.setenv("BENCHREG_CACHE", str(folder))
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command line in this process, in `tmp_path`. The result has `exit_code`, `stdout` and `stderr`."""
    from click.testing import CliRunner

    from benchreg._cli.program import commands

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def invoke(*arguments):
        try:
            return CliRunner().invoke(commands, [str(argument) for argument in arguments], catch_exceptions=False)
        finally:
            # Each real command starts afresh, so modules that a test wrote must not outlive the call.
            for name, module in list(sys.modules.items()):
                if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
                    del sys.modules[name]

    return invoke


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Install the suite `toy`, here and for subprocesses, and work in `tmp_path`."""
    folder = Path(__file__).parent / "tests" / "toy"
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def write(tmp_path):
    """Write a file under `tmp_path` from an indented string, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(content).lstrip("\n"), encoding="utf-8", newline="\n")
        return path

    return write
