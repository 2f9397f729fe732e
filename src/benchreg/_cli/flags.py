"""The flags that several commands share."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import click

from benchreg._errors import ShapeError, UsageError, log

F = TypeVar("F", bound=Callable[..., Any])

_MAX_VALUE_BYTES = 1 << 20


def _set_flags(command: F) -> F:
    """Add --set and --set-file, which reach the command as the one argument `options`."""

    @wraps(command)
    def with_options(*arguments: Any, settings: tuple[str, ...], setting_files: tuple[str, ...], **others: Any) -> Any:
        given = [_split(setting, "--set takes KEY=VALUE") for setting in settings]
        for setting in setting_files:
            key, file = _split(setting, "--set-file takes KEY=FILE")
            given.append((key, _read_value(key, file)))
        options: dict[str, str] = {}
        for key, value in given:
            if options.setdefault(key, value) != value:
                raise UsageError(f"--set gives {key!r} two values. Separate the items of a list with commas.")
        return command(*arguments, options=options, **others)

    typed = "Set an option of the suite or of the extractor. Repeat it for more."
    read = "Set an option to a file's text, such as JSON whose quotes a shell would change."
    set_file = click.option("--set-file", "setting_files", multiple=True, metavar="KEY=FILE", help=read)
    set_value = click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help=typed)
    decorated: Any = set_value(set_file(with_options))
    return decorated  # type: ignore[no-any-return]


def _split(setting: str, usage: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals or not key.strip():
        raise UsageError(f"{usage}, with no blank outside quotes.")
    return key.strip(), value


def _read_value(key: str, file: str) -> str:
    """A file's text, the same whichever system saved it. Errors leave out its name, which may be a mistyped secret."""
    from benchreg._io.files import as_path
    from benchreg._io.text import decode_text

    flag = f"--set-file {key}"
    try:
        with as_path(file, flag).open("rb") as stream:
            content = stream.read(_MAX_VALUE_BYTES + 1)
        if len(content) > _MAX_VALUE_BYTES:
            raise UsageError(f"The file of {flag} is larger than 1 MiB. If the option takes a path, use --set.")
        text = decode_text(content, warn=lambda cause, fix: log.warning(f"{flag}: {cause}; {fix}."))
    except OSError as error:
        raise UsageError(f"The file of {flag} cannot be read: {error.strerror}. Check its path.") from None
    except ShapeError:
        raise UsageError(f"The file of {flag} is not text. Save it as UTF-8.") from None
    if not text.strip():
        raise UsageError(f"The file of {flag} is empty. Save the value in it.")
    return re.sub(r"\r\n?", "\n", text).rstrip("\n")


def _format_flags(command: F) -> F:
    """Add --format and --json, which reach the command as the one argument `output_format`."""

    @wraps(command)
    def with_format(*, output_format: str | None, as_json: bool, **others: Any) -> Any:
        if as_json and output_format not in (None, "json"):
            raise UsageError(f"Give --json or --format {output_format}, and not both.")
        return command(output_format="json" if as_json else output_format or "table", **others)

    formats = click.Choice(["table", "json", "csv", "markdown", "latex"], case_sensitive=False)
    as_json = click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
    chosen = click.option("--format", "output_format", type=formats, help="The output format. By default, table.")
    decorated: Any = chosen(as_json(with_format))
    return decorated  # type: ignore[no-any-return]


_FLAGS: dict[str, Callable[[Any], Any]] = {
    "--registry": click.option(
        "--registry", metavar="FILE", help="A team's registry.toml. By default, the working directory's."
    ),
    "--data": click.option("--data", metavar="PATH", help="Your gold. `benchreg show SUITE` lists the formats."),
    "--predictions": click.option("--predictions", metavar="PATH", help="A file or folder with the system's output."),
    "--set": _set_flags,
    "--format": _format_flags,
    "--full": click.option("--full", is_flag=True, help="Print everything, even if that is more than a screen."),
    "--cluster": click.option(
        "--cluster", metavar="NAME", help="The column that identifies a person or other cluster, or none."
    ),
    "--by": click.option(
        "--by", multiple=True, metavar="NAME", help="Add results for each value of this column. Repeat it for more."
    ),
    "--weights": click.option("--weights", metavar="COLUMN", help="The column of sampling weights, or none."),
    "--strata": click.option("--strata", metavar="COLUMN", help="The column of sampling strata, or none."),
    "--attributes": click.option(
        "--attributes", metavar="TABLE", help="Further columns for the cases, such as sex, with a row for each id."
    ),
    "--max-cases": click.option("--max-cases", type=int, metavar="N", help="Raise the limit on the number of cases."),
    "--debug": click.option(
        "--debug", is_flag=True, help="Show the traceback behind a refusal. It may hold source text."
    ),
}


def shared_flags(*names: str) -> Callable[[F], F]:
    """A decorator that gives a click command the flags of `benchreg run` with these `names`, such as "--debug".

    "--set" brings --set-file, and both reach the command as `options`. "--format" brings --json, and both reach it as
    `output_format`.
    """

    def decorate(command: F) -> F:
        for name in reversed(names):
            command = _FLAGS[name](command)
        return command

    return decorate
