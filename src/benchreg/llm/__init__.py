"""Language models as systems under test, behind any endpoint that speaks the chat completions protocol.

A plugin owns its `Prompt` and its parser, declares its extractor with `llm_extractor`, and asks through a `Client`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from benchreg.llm._declaration import llm_extractor

if TYPE_CHECKING:
    from benchreg.llm._client import Client
    from benchreg.llm._outcomes import Failure
    from benchreg.llm._request import Prompt, object_schema

# Every command imports this package to list extractors, so the rest waits until a model is asked.
_HOMES = {"Client": "_client", "Failure": "_outcomes", "Prompt": "_request", "object_schema": "_request"}

__all__ = ["Client", "Failure", "Prompt", "llm_extractor", "object_schema"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'benchreg.llm' has no attribute {name!r}")
        return getattr(import_module(f"benchreg.llm.{_HOMES[name]}"), name)
