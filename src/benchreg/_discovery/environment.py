"""The environment variables on which an extractor's results may rest.

Native code, libraries and subprocesses read them unseen. A finished run is therefore reused only in the same
environment. An unfinished one must also resume in a new job or with a new key, so it is held only to the variables
that the extractor's files name.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from benchreg._discovery.code import Sources
from benchreg._io.digest import digest

#: Among a run's sources, these are the name of the whole environment and the start of the name of one variable.
ENVIRONMENT, VARIABLE = "its environment variables", "the variable "

#: What shells and terminals set for themselves.
_SESSION = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|DISPLAY|WINDOWID|STY|SECURITYSESSIONID|SESSIONNAME|JPY_\w+"
    r"|(COLOR|I)?TERM(_\w+)?|TMUX\w*|(SSH|XDG_SESSION|DBUS|GNOME|KONSOLE|VSCODE|WT)_\w+"
)
_SECRET = re.compile(r"(\w*_)?(API_?KEY|(ACCESS|SECRET|OPENAI)_KEY(_ID)?|TOKEN|SECRET|PASSWORD|PASSWD)")
#: A name in quotation marks, or as a shell writes it.
_NAME = re.compile(rb"""(?<=["'${%])[A-Za-z_]\w*+""")
_MAX_SEARCHED_BYTES = 1024 * 1024


def present_variables() -> dict[str, str]:
    """This process's variables, less those that differ from one terminal to the next."""
    return {name: value for name, value in os.environ.items() if not _SESSION.fullmatch(name)}


def environment_version(variables: Mapping[str, str]) -> str:
    """One digest of all the names and values."""
    return digest(ascii(sorted(variables.items())))


def named_variables(files: Iterable[str], variables: Mapping[str, str]) -> Sources:
    """Those of the `variables` that these files name, each with a digest of its value. Secrets are left out."""
    names: set[bytes] = set()
    for path in files:
        with suppress(OSError):
            if os.path.isfile(path) and os.path.getsize(path) <= _MAX_SEARCHED_BYTES:
                with open(path, "rb") as file:
                    names.update(_NAME.findall(file.read()))
    found: Sources = {}
    for written in names:
        name = written.decode().upper() if os.name == "nt" else written.decode()
        if name in variables and not _SECRET.fullmatch(name):
            found[VARIABLE + name] = "", digest(ascii(variables[name]))
    return found
