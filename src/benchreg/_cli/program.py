"""The `benchreg` program: the host's commands and the plugins', and how each way of ending gets its exit code."""

from __future__ import annotations

import builtins
import gc
import sys
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

import click

from benchreg._cli.names import HOST_COMMANDS
from benchreg._cli.shell import (
    discard_output,
    reporting_warnings,
    seal_output,
    tell,
    tell_failure,
)
from benchreg._errors import Refusal, Unavailable, UsageError, builtin_kind, suggest, traceback_text
from benchreg._io.progress import showing_progress
from benchreg._version import __version__


def _help_lines() -> dict[str, tuple[str, str]]:
    """Each command's heading and summary. The host's come first, and the first to declare a name keeps it."""
    from benchreg._discovery.commands import plugin_commands

    lines = dict(HOST_COMMANDS)
    for command in plugin_commands():
        lines.setdefault(command.name, (command.group, command.summary))
    return lines


def _plugin_command(name: str) -> click.Command | None:
    from benchreg._discovery.commands import find_command

    declared = find_command(name)
    if declared is None:
        return None
    try:
        command = resolve_name(declared.call)
    except Exception as error:
        cause = f"the command {name} cannot be imported from {declared.call}: {builtin_kind(error)}"
        raise Refusal("plugin_failed", cause, "fix or reinstall its plugin") from None
    if not isinstance(command, click.Command):
        raise Refusal("plugin_failed", f"{declared.call} is not a click command", "fix or reinstall its plugin")
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> builtins.list[str]:
        return [*_help_lines()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in HOST_COMMANDS:
            own: click.Command = import_module(f"benchreg._cli.{cmd_name}").command
            return own
        command = _plugin_command(cmd_name)
        if command is None and not (ctx.resilient_parsing or cmd_name.startswith("-")):
            from benchreg._discovery.plugins import installed

            hint = suggest(cmd_name, _help_lines()) + installed().failure_hint()
            ctx.fail(f"There is no command {cmd_name!r}. {hint}")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from benchreg._render.formats import plain

        lines = _help_lines()
        width = max(map(len, lines))
        groups: dict[str, list[tuple[str, str]]] = {}
        for name, (group, summary) in lines.items():
            groups.setdefault(plain(group), []).append((plain(name).ljust(width), plain(summary)))
        for group, rows in groups.items():
            with formatter.section(group):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with reporting_warnings(), showing_progress():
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
    if registry is not None and ctx.invoked_subcommand:
        ctx.default_map = {ctx.invoked_subcommand: {"registry": registry}}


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
