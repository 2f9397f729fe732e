"""The plugin's hooks. Every command imports this module, so readers and rules are imported only when they are used."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from benchreg import Extractor, find_task, hookimpl
from benchreg.llm import llm_extractor
from benchreg_sdoh import _openmed

if TYPE_CHECKING:
    from benchreg import Options, Source, Tally

#: Raise this whenever the results of the bundled rules change. Reports of version 1 record none.
_RULES_VERSION = "2"

_task = cache(find_task)


@hookimpl
def provide_cases(suite: str, source: Source) -> Iterable[Any]:
    if suite == "n2c2-sdoh":
        from benchreg_sdoh._n2c2.reading import load_notes

        return load_notes(source)
    if suite == "shac-sdoh-extraction":
        from benchreg_sdoh._triggers.lane import load_lane

        return load_lane(source)
    from benchreg_sdoh._triggers.cases import load_windows

    return load_windows(source)


@hookimpl
def score(task: str, case: Any, prediction: Any, options: Options) -> Tally:
    return _task(task).score(case, prediction, options)


def _rules_extractor(task: str, summary: str) -> Extractor:
    return Extractor(
        "extract_sdoh",
        task,
        "benchreg_sdoh._rules:extract_sdoh",
        version=_RULES_VERSION,
        summary=summary,
        batch_size=64,
        timed_singly=True,
    )


@hookimpl
def provide_extractor() -> list[Extractor]:
    return [
        _rules_extractor("sdoh", "The bundled rules"),
        _rules_extractor("spans", "The bundled rules for social determinants"),
        Extractor(
            "extract_events",
            "n2c2-sdoh",
            "benchreg_sdoh._rules:extract_events",
            version=_RULES_VERSION,
            summary="The bundled rules, as events with arguments",
        ),
        Extractor(
            "sdoh_statements",
            "labels",
            "benchreg_sdoh._statements:extract_statements",
            summary="The bundled SDOH rules, mapped to the statements of sdoh-nli",
            version=_RULES_VERSION,
        ),
        Extractor(
            "openmed",
            "sdoh",
            load=_openmed.load,
            version=_openmed.version,
            summary="The rules of the openmed package (needs benchreg[openmed])",
        ),
        llm_extractor(
            "sdoh",
            prompt="benchreg_sdoh._llm:PROMPT",
            load="benchreg_sdoh._llm:load",
            summary="Ask a language model for quotes (needs benchreg[llm])",
            version="2",
            guidelines=True,
        ),
    ]
