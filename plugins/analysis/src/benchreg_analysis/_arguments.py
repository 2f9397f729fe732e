"""What the tools' Python functions take."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Literal, TypeAlias, TypeVar

T = TypeVar("T")

PathChoice: TypeAlias = str | os.PathLike[str]
#: A team's registry.toml, None for that of the working directory, or False for none.
RegistryChoice: TypeAlias = PathChoice | Literal[False] | None


def flattened(choices: Iterable[T | Iterable[T]]) -> list[T]:
    """Paths, names or runs that the caller gave singly or in lists, as one list."""
    flat: list[T] = []
    for choice in choices:
        if isinstance(choice, Iterable) and not isinstance(choice, str | bytes):
            flat.extend(choice)
        else:
            flat.append(choice)
    return flat
