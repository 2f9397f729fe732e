"""The commands. Each lives in a module of its name, and is imported only when it is called."""

from __future__ import annotations

import builtins
import gc
import sys
from importlib import import_module
from typing import Any

import click

from benchreg._cli.shell import (
    discard_output,
    reporting_warnings,
    seal_output,
    tell,
    tell_failure,
)
from benchreg._errors import Refusal, Unavailable, UsageError, builtin_kind, suggest, traceback_text
from benchreg._version import __version__

_COMMANDS_BY_JOB = {
    "Find a suite": {
        "list": "List the suites, extractors, templates and failed plugins.",
        "show": "Show a suite's card, options and data formats.",
        "fetch": "Download a public suite's files.",
    },
    "Score a system": {
        "run": "Score a system on a suite.",
        "validate": "List every fault in a suite's data or predictions.",
        "agree": "Measure annotators against each other.",
    },
    "Compare systems": {
        "compare": "Compare runs, with paired tests.",
        "view": "Write runs as one HTML page.",
        "check": "Hold suites to their baselines and gates.",
    },
    "Share results": {
        "release": "Write runs as one file that is made to be sent.",
        "verify": "Check that a result is intact, signed or reproduced.",
        "pool": "Pool the releases of several sites.",
    },
    "Extend benchreg": {"new-plugin": "Write a new plugin that installs and passes its tests."},
}
_COMMANDS = [name for group in _COMMANDS_BY_JOB.values() for name in group]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> builtins.list[str]:
        return [*_COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing or cmd_name.startswith("-"):
                return None
            ctx.fail(f"There is no command {cmd_name!r}. {suggest(cmd_name, _COMMANDS)}")
        command: click.Command = import_module(f"benchreg._cli.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for job, group in _COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in group.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with reporting_warnings():
                return super().invoke(ctx)
        except UsageError as error:
            tell(f"Error: {error}")
            ctx.exit(2)
        except (Refusal, Unavailable) as error:
            tell_failure(error)
            ctx.exit(3 if isinstance(error, Refusal) else 4)
        except KeyboardInterrupt:
            tell("Interrupted. A run with --out resumes when you give the same command again.")
            ctx.exit(130)
        except BrokenPipeError:
            discard_output()
            ctx.exit(141)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 done, 1 a gate or a verification failed, 2 wrong usage, 3 refused, 4 unavailable.",
)
@click.version_option(__version__, prog_name="benchreg", message="%(prog)s %(version)s")
@click.option("--registry", hidden=True)
@click.pass_context
def commands(ctx: click.Context, registry: str | None) -> None:
    """Benchmark clinical and public-health extractors on data that stays where it is."""
    # The flag belongs to the commands, and is also understood before one.
    ctx.default_map = {name: {"registry": registry} for name in _COMMANDS if registry is not None}


def program() -> int:
    """Run the command that the arguments name, and return its exit code."""
    try:
        commands(prog_name="benchreg")
    except SystemExit as ended:
        return ended.code if isinstance(ended.code, int) else 3
    except Exception as error:
        if "--debug" in sys.argv:
            tell(traceback_text())
        _tell_of_fault(error)
    finally:
        seal_output()
        gc.freeze()
    return 3


def _tell_of_fault(error: Exception) -> None:
    """Name the place of an exception that nothing foresaw. Its message may hold source text."""
    from traceback import extract_tb

    from benchreg._io.files import not_writable

    frame = extract_tb(error.__traceback__)[-1]
    if isinstance(error, OSError) and frame.name == "echo":
        # Click writes help and the version itself.
        discard_output()
        tell_failure(not_writable("standard output", error))
        return
    cause = f"{builtin_kind(error)} in {frame.name}, at {frame.filename}:{frame.lineno}"
    tell_failure(Refusal("internal_error", cause, "this is a fault in benchreg or in a plugin: please report it"))
