"""`benchreg new-plugin` and `benchreg example`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

import click

from benchreg.tools import emit, plain
from benchreg_scaffold import copy_example, example_names, new_plugin

_INTO = click.option(
    "--into", metavar="DIR", default=".", help="Where to put the folder. By default, the working directory."
)


@click.command("new-plugin")
@click.argument("name")
@click.option("--kind", metavar="KIND", help="extractor (the default), suite, or any that `benchreg list` shows.")
@_INTO
def command(name: str, kind: str | None, into: str) -> None:
    """Write the folder NAME: an installable plugin that works as it is, with a README and passing tests."""
    path = _for_shell(new_plugin(name, kind=kind, into=into))
    emit(f"Wrote {path}. Its README.md says what to change. Next, with pytest installed:")
    emit(f"  pip install -e {path}\n  benchreg list\n  pytest {path}")


@click.command("example")
@click.argument("name", required=False)
@_INTO
def example_command(name: str | None, into: str) -> None:
    """Write the folder NAME, with the invented files that a guide uses. Without NAME, list the examples."""
    if name is None:
        emit("\n".join(example_names()))
        return
    path = _for_shell(copy_example(name, into=into))
    emit(f"The example is in {path}")


def _for_shell(folder: Path) -> str:
    # pip takes a bare name for a package on an index, so the path must show that it is one.
    path = os.path.join(os.curdir, folder)
    # cmd.exe keeps single quotes. It and PowerShell both take double ones, which no path there can hold.
    return plain(f'"{path}"' if os.name == "nt" else shlex.quote(path))
