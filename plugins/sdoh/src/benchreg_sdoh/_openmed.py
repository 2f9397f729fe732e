"""openmed's rules as a system under test."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from benchreg import Options, import_extra


def load(options: Options) -> Callable[[str], Any]:
    """openmed's extractor, given the window and no entities, as its own benchmark gives them."""
    extract = import_extra("openmed.clinical.sdoh", "openmed").extract_sdoh
    return lambda text: extract(text, [])


def version(options: Options) -> str:
    """The installed version, which decides what the rules find."""
    return str(import_extra("openmed", "openmed").__version__)
