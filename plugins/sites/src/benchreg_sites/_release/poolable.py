"""Refusing to pool releases that can be seen not to belong together."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchreg import ComparisonKey, Refusal, Task, digest
from benchreg_sites._release.format import MAX_FIGURES, Release, ReleasedSystem
from benchreg_sites._release.released_options import hidden_alike

MAX_SITES = 200
NOT_POOLABLE = "releases_not_poolable"


def require_one_study(releases: Sequence[Release], paths: Sequence[Path]) -> None:
    """Refuse releases that are not comparable, and a run or a site that is given twice."""
    options = hidden_alike([each.options for each in releases])
    keys = [ComparisonKey(each.task, each.task_version, own) for each, own in zip(releases, options, strict=True)]
    systems = {system.name for release in releases for system in release.systems}
    figures = {(f.system, f.metric) for release in releases for f in release.figures if f.counts}
    if len(systems) > MAX_SITES or len(figures) > MAX_FIGURES:
        cause = f"together they name more than {MAX_SITES} systems or {MAX_FIGURES:,} figures"
        raise Refusal(NOT_POOLABLE, cause, "have every site use the same labels and groups")
    seen: dict[str, int] = {}
    for place, (release, path) in enumerate(zip(releases, paths, strict=True)):
        changes = keys[0].changes(keys[place])
        if changes:
            cause = f"{path} cannot be pooled with {paths[0]}: {'; '.join(changes.values())}"
            mend = "have every site run the same suite with the same options; --set map renames labels that differ"
            raise Refusal(NOT_POOLABLE, cause, mend)
        marks = {system.commitment: "hold the same run" for system in release.systems}
        if release.site:
            marks[f"site {release.site.strip().casefold()}"] = "name the same site"
        for mark, words in marks.items():
            if seen.setdefault(mark, place) != place:
                cause = f"{paths[seen[mark]]} and {path} {words}, so its cases would count twice"
                raise Refusal("release_repeated", cause, "give one release for each site, each with its own --site")


def require_same_systems(releases: Mapping[str, Release], task: Task | None) -> None:
    """Refuse a name that stands for different systems at different sites, or that nothing but a position backs."""
    by_name = systems_by_name(releases)
    if all(len(ran) == 1 for ran in by_name.values()):
        fix = "give each system the same --label at every site, and release its runs again"
        raise Refusal(NOT_POOLABLE, "no system has the same name in two releases, so there is nothing to pool", fix)
    for name, ran in by_name.items():
        if len(ran) > 1 and is_positional(name) and not _code_tells_apart(ran, releases):
            cause = f"{name} is named only by its place in each release, so it may be another system at each site"
            raise Refusal(NOT_POOLABLE, cause, "give each run a --label, the same at every site, and release again")
        aspects = {
            "code": disagreement({site: system.code for site, system in ran.items() if system.code}),
            "version": disagreement({site: system.version for site, system in ran.items() if system.version}),
        }
        # Recorded predictions do not show the options of the code that made them.
        for has_code in (True, False):
            alike = {site: system for site, system in ran.items() if bool(system.code) == has_code}
            settings = {site: _settings(system, task) for site, system in alike.items()}
            for option in sorted({option for own in settings.values() for option in own}):
                sides = disagreement({site: own.get(option) for site, own in settings.items()})
                if sides:
                    aspects[f"option {option}"] = sides
        for aspect, sides in aspects.items():
            if sides:
                fix = (
                    "have every site run the same code, settings and version of benchreg, or give each its own --label"
                )
                raise Refusal(NOT_POOLABLE, f"the {aspect} of {name} differs between sites: {sides}", fix)


def is_positional(name: str) -> bool:
    """Whether a system was named by its place among others of the same name."""
    return re.search(r"\(run \d+\)$", name) is not None


def systems_by_name(releases: Mapping[str, Release]) -> dict[str, dict[str, ReleasedSystem]]:
    """Each system, as each site that ran it describes it."""
    found: dict[str, dict[str, ReleasedSystem]] = {}
    for site, release in releases.items():
        for system in release.systems:
            found.setdefault(system.name, {})[site] = system
    return found


def disagreement(values: Mapping[str, Any]) -> str:
    """The sites, grouped by their values, or "" where all agree."""
    grouped: dict[str, list[str]] = {}
    for name, value in values.items():
        grouped.setdefault(digest(value), []).append(name)
    if len(grouped) < 2:
        return ""
    return " against ".join(", ".join(names) for names in grouped.values())


def _code_tells_apart(ran: Mapping[str, ReleasedSystem], releases: Mapping[str, Release]) -> bool:
    for site, system in ran.items():
        codes = Counter(other.code for other in releases[site].systems)
        if system.code is None or codes[system.code] > 1:
            return False
    return True


def _settings(system: ReleasedSystem, task: Task | None) -> dict[str, Any]:
    """The options that make a system what it is. Those that say how a site's files are read may differ."""
    if task is None:
        return dict(system.options) if system.code else {}
    of_files = {"prediction_rows", *(option.name for option in task.prediction_options)}
    # A number, such as a threshold, changes what the system is taken to say.
    of_files |= {option.name for option in task.system_options if option.kind != "number"}
    return {name: value for name, value in system.options.items() if name not in of_files}
