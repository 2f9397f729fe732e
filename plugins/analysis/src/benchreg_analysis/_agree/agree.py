"""Reading each annotator's reference as a run reads its gold, and handing them to the task's `agreement` part."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias
from unicodedata import normalize

from attrs import evolve

from benchreg import Options, Refusal, ResolvedSuite, UsageError, as_path, format_count, show_suite
from benchreg.tools import CaseReader, Request, part_member
from benchreg_analysis._agree.agreement import Agreement
from benchreg_analysis._arguments import PathChoice, RegistryChoice

log = logging.getLogger("benchreg")

DataChoice: TypeAlias = PathChoice | Iterable[Any]

#: Every pair of annotators is scored, so the work grows with the square of their number.
MAX_ANNOTATORS = 50


def agree(
    suite: str,
    *,
    data: DataChoice | Iterable[DataChoice] | Mapping[str, DataChoice],
    options: Options | None = None,
    details: bool = False,
    max_cases: int | None = None,
    debug: bool = False,
    registry: RegistryChoice = None,
) -> Agreement:
    """Measure annotators against each other, as `benchreg agree` does.

    `data` has a reference for each annotator, in a list or by their names, or is one export that has several.
    """
    resolved = show_suite(suite, registry=registry)
    task = resolved.task
    pair_up = part_member(task, "agreement", "pair_cases")
    measure = part_member(task, "agreement", "agreement")
    if not (pair_up and measure):
        raise UsageError(f"The task {task.name} does not measure agreement. Score one reference as --predictions.")
    declared = {option.name for option in resolved.declared_options}
    for option in (*task.system_options, *task.prediction_options):
        if (options or {}).get(option.name) is not None and option.name not in declared:
            raise UsageError(f"The option {option.name} is for predictions, and agree reads none. Leave it out.")
    request = Request(options=options, max_cases=max_cases, debug=debug)
    readers = {name: CaseReader(resolved, own) for name, own in _requests(resolved, request, data).items()}
    for reader in readers.values():
        # A reader may decide how to read one reference with the others in view.
        reader.source.shared["references"] = [one.source for one in readers.values()]
    references = {name: _read(resolved, reader, name) for name, reader in readers.items()}
    first = next(iter(readers.values()))

    with first.masking_failures("agreement"):
        cases = list(pair_up(references))
        shared = [case for case in cases if len(case) > 1]
        if not shared:
            fix = "give a case the same id, or exactly the same text, in each; line ends count too"
            raise Refusal("no_shared_cases", f"no two annotators have a {task.case_noun} in common", fix)
        metrics, disputes = measure(shared, [*references], first.source.options)
        pairs = []
        for names in combinations(references, 2):
            pair_cases = _cases_of_pair(shared, *names)
            if not pair_cases:
                continue
            figures = metrics
            if len(references) > 2:
                figures, _ = measure(pair_cases, names, first.source.options)
            pairs.append({"annotators": list(names), "cases": len(pair_cases), "overall": figures["overall"]})
        # Figures that are not JSON data fail here, where the failure is reported as the task's.
        json.dumps([metrics, pairs], allow_nan=False)
    unshared = len(cases) - len(shared)
    if unshared:
        log.warning(f"Left out: {format_count(unshared, task.case_noun)} that only one annotator has.")
    if details:
        log.warning("The disputes hold source text. Keep them as you keep the data.")
    return Agreement(
        suite=resolved.name,
        annotators=[*references],
        options=first.recorded_options(),
        cases=len(shared),
        unshared_cases=unshared,
        metrics=metrics,
        pairs=pairs,
        disputes=len(disputes.rows),
        details=disputes if details else None,
    )


def _cases_of_pair(cases: Sequence[Mapping[str, Any]], first: str, second: str) -> list[dict[str, Any]]:
    """The cases that both annotators have, without the other annotators' versions."""
    return [{first: case[first], second: case[second]} for case in cases if first in case and second in case]


def _by_name(data: Any) -> dict[str, Any]:
    """Each reference in the argument `data`, with a name."""
    if isinstance(data, Mapping):
        return {str(name): reference for name, reference in data.items()}
    if isinstance(data, str | os.PathLike) or hasattr(data, "columns"):
        references = [data]
    else:
        references = list(data)
    # Records are one export, where a list of lists is several.
    if references and isinstance(references[0], Mapping):
        references = [references]
    return dict(zip(_names(references), references, strict=True))


def _requests(suite: ResolvedSuite, request: Request, data: Any) -> dict[str, Request]:
    """How to read each annotator's reference, by the annotator's name."""
    named = _by_name(data)
    paths = [os.path.realpath(as_path(own, "--data")) for own in named.values() if isinstance(own, str | os.PathLike)]
    if len(set(paths)) < len(paths):
        log.warning("--data names one reference twice, and it agrees with itself. Give each annotator's own.")
    requests = {name: evolve(request, data=own) for name, own in named.items()}
    if len(requests) == 1 and any(option.name == "annotator" for option in suite.declared_options):
        (lone,) = requests.values()
        if (lone.options or {}).get("annotator"):
            raise UsageError("With one export, agree takes all of its annotators. Leave out --set annotator.")
        names = _annotators(suite, CaseReader(suite, lone))
        requests = {name: evolve(lone, options={**(lone.options or {}), "annotator": name}) for name in names}
    if len(requests) < 2:
        raise UsageError("It takes two annotators or more. Give --data for each, or one export that names several.")
    if len(requests) > MAX_ANNOTATORS:
        cause = f"there are more than {MAX_ANNOTATORS} annotators"
        raise Refusal("too_many_annotators", cause, "check what names them, or measure them in smaller groups")
    return requests


def _names(given: Sequence[Any]) -> list[str]:
    """The files' names if they tell them apart, or else their folders', or else numbers."""
    if all(isinstance(one, str | os.PathLike) for one in given):
        paths = [Path(os.path.abspath(one)) for one in given]
        stems = [path.stem for path in paths]
        file_names = [path.name for path in paths]
        folder_names = [path.parent.name for path in paths]
        for names in (stems, file_names, folder_names):
            if len(set(names)) == len(names):
                return names
    return [f"annotator {number}" for number in range(1, len(given) + 1)]


def _annotators(suite: ResolvedSuite, reader: CaseReader) -> list[str]:
    """The names of the annotators in one export."""
    # A reader that finds this set in `shared` adds each annotator's name to it, and need yield no case.
    names: set[str] = reader.source.shared.setdefault("annotators", set())
    try:
        reader.read()
    except Refusal as refusal:
        if refusal.code != suite.task.code("no_cases"):
            raise suite.task.refusal(refusal.code, refusal.cause, refusal.mend) from None
    if len({_letters_and_digits(name) for name in names}) < len(names):
        cause = "two annotators' names differ only in capitals, width or punctuation"
        raise Refusal("annotators_ambiguous", cause, "spell each annotator's name in one way")
    return sorted(names)


def _letters_and_digits(name: str) -> str:
    folded = normalize("NFKC", name).casefold()
    return "".join(filter(str.isalnum, folded))


def _read(suite: ResolvedSuite, reader: CaseReader, name: str) -> list[Any]:
    try:
        cases = reader.read()
    except Refusal as refusal:
        failure = suite.task.refusal(refusal.code, f"{name}: {refusal.cause}", refusal.mend)
    else:
        reader.log_reading(name)
        return cases
    raise failure
