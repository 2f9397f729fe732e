"""Pooling the releases of several sites, by adding the ends of their counts."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from attrs import evolve

from benchreg import Refusal, Task, UsageError, as_path
from benchreg_analysis import PathChoice, flattened
from benchreg_sites._release.bounds import declared_bounds, scoring_task
from benchreg_sites._release.caveats import pool_notes, pool_warnings
from benchreg_sites._release.format import Figure, PairedDifference, Release, count_fields, range_fields, with_counts
from benchreg_sites._release.format_1 import as_ranges
from benchreg_sites._release.pool_estimates import Evidence, with_intervals
from benchreg_sites._release.pool_format import Pool, Pooled, Site, SiteFigure
from benchreg_sites._release.poolable import MAX_SITES, NOT_POOLABLE, require_one_study, require_same_systems
from benchreg_sites._release.ranges import Counts, Range
from benchreg_sites._release.verification import open_release

log = logging.getLogger("benchreg")

_SITE_KEYS = ("cases", "cases_range", "min_cell", "rounded_to", "cluster", "release_digest")
#: For each system and metric, the figure of each site that ran the system.
_Figures = dict[tuple[str, str], dict[str, Figure]]


def pool(*releases: PathChoice | Iterable[PathChoice], signers: PathChoice | None = None) -> Pool:
    """Pool releases of one task and options, made on different data. Warnings also go to the logger "benchreg".

    With `signers`, a file of allowed signers, any release that none of them signed is the refusal `signature_failed`.
    """
    files: list[PathChoice] = flattened(releases)
    if any(isinstance(each, Release) for each in files):
        raise UsageError("pool takes the files that `benchreg release` wrote.")
    paths = [as_path(each, "pool") for each in files]
    if not 2 <= len(paths) <= MAX_SITES:
        raise UsageError(f"It takes 2 to {MAX_SITES} releases to pool, one for each site.")
    opened = [open_release(path, signers) for path in paths]
    given = [release for release, _ in opened]
    require_one_study(given, paths)
    first = given[0]
    task = scoring_task(first.task, first.task_version)
    by_site = {}
    sites = []
    for name, (release, signer) in zip(_site_names(given, paths), opened, strict=True):
        by_site[name] = as_ranges(release, task)
        sites.append(Site(name=name, signer=signer, **{key: getattr(by_site[name], key) for key in _SITE_KEYS}))
    require_same_systems(by_site, task)
    figures = _figures(by_site)
    pooled = [_pooled_figure(own, task) for own in figures.values()]
    found = Pool(
        task=first.task,
        task_version=first.task_version,
        options=first.options,
        card=first.card,
        sites=sites,
        pooled=pooled,
        differences=[*_pooled_differences(by_site, figures, pooled, task)],
        warnings=[*pool_warnings(by_site, pooled)],
        notes=[*pool_notes(by_site, pooled)],
    )
    for warning in found.warnings:
        log.warning(warning)
    return found


def _site_names(releases: Sequence[Release], paths: Sequence[Path]) -> list[str]:
    names = [release.site or path.stem for release, path in zip(releases, paths, strict=True)]
    while len(set(names)) < len(names):
        times = Counter(names)
        names = [f"{name} ({place})" if times[name] > 1 else name for place, name in enumerate(names, 1)]
    return names


def _figures(releases: Mapping[str, Release]) -> _Figures:
    """The figures that any site gives counts for."""
    examples: dict[tuple[str, str], Figure] = {}
    for release in releases.values():
        for figure in release.figures:
            key = figure.system, figure.metric
            if figure.counts and (key not in examples or figure.per_other_case):
                examples[key] = figure
    found: _Figures = {key: {} for key in examples}
    for site, release in releases.items():
        systems = {system.name for system in release.systems}
        own = {(figure.system, figure.metric): figure for figure in release.figures}
        for key, example in examples.items():
            if example.system in systems:
                found[key][site] = _site_figure(own.get(key), example, release)
    return found


def _site_figure(figure: Figure | None, example: Figure, release: Release) -> Figure:
    if figure and figure.counts:
        return figure
    blank = Figure(system=example.system, metric=example.metric, slice=example.slice, label=example.label)
    # An exact release has no value only where its data has nothing to count.
    if release.min_cell or (figure and figure.value is not None):
        return evolve(blank, withheld=True)
    if figure is None and example.per_other_case and release.cases:
        size = release.total_weight or release.cases
        above, below = (size * term for term in example.per_other_case)
        counted = with_counts(blank, Counts.exact(above, below, is_proportion=example.is_proportion))
        return evolve(counted, design_effect=size / release.cases)
    return blank


def _summed(figures: Iterable[Figure]) -> Counts:
    counted = [(figure.metric, figure.counts) for figure in figures if figure.counts]
    # A ratio over no rows at all was released in format 1 as a total of 0.
    if any(counts.denominator for _, counts in counted):
        counted = [(metric, counts) for metric, counts in counted if counts != Counts(Range(0, 0))]
        for metric, counts in counted:
            if counts.denominator is None:
                raise Refusal(NOT_POOLABLE, f"{metric} is a total at one site and a ratio at another")
    return Counts.added([counts for _, counts in counted])


def _pooled_figure(figures: Mapping[str, Figure], task: Task | None) -> Pooled:
    example = next(figure for figure in figures.values() if figure.counts)
    counts = _summed(figures.values())
    kind: Literal["proportion", "ratio", "total"] = "ratio" if counts.denominator else "total"
    if counts.remainder:
        kind = "proportion"
    sites = []
    evidence = {}
    for site, figure in figures.items():
        given = _site(site, figure.range, figure.standard_error, is_withheld=figure.withheld)
        sites.append(evolve(given, numerator=figure.numerator, denominator=figure.denominator))
        if figure.range and figure.counts:
            evidence[site] = Evidence(
                figure=figure.range,
                denominator=figure.counts.denominator,
                standard_error=figure.standard_error,
                design_effect=figure.design_effect,
                interval=_interval(figure),
            )
    pooled = Pooled(
        system=example.system,
        metric=example.metric,
        slice=example.slice,
        label=example.label,
        kind=kind,
        sites=sites,
        withheld_by=[site.site for site in sites if site.withheld],
        **count_fields(counts),
        **range_fields(counts.figure()),
    )
    return with_intervals(pooled, evidence, _bounds(pooled, task))


def _site(name: str, figure: Range | None, error: float | None, *, is_withheld: bool) -> SiteFigure:
    if figure is None:
        return SiteFigure(site=name, withheld=is_withheld)
    low, high = figure
    return SiteFigure(site=name, value=figure.value(), range_low=low, range_high=high, standard_error=error)


def _interval(entry: Figure | PairedDifference) -> Range | None:
    if entry.confidence_low is None or entry.confidence_high is None:
        return None
    return Range(entry.confidence_low, entry.confidence_high)


def _bounds(pooled: Pooled, task: Task | None) -> Range:
    least, most = declared_bounds(task, pooled.metric)
    if pooled.kind == "proportion":
        least, most = max(least, 0), min(most, 1)
    if pooled.reference is None:
        return Range(least, most)
    reach = most - least if most > least else math.inf
    return Range(-reach, reach)


def _pooled_differences(
    releases: Mapping[str, Release], figures: _Figures, pooled: Sequence[Pooled], task: Task | None
) -> Iterator[Pooled]:
    """A site that named two systems in the other order gives the same difference, with its sign turned."""
    systems = dict.fromkeys(each.system for each in pooled)
    order = {name: place for place, name in enumerate(systems)}
    by_key = {(each.system, each.metric): each for each in pooled}
    released: dict[tuple[str, str, str], dict[str, PairedDifference]] = {}
    for site, release in releases.items():
        for each in release.differences:
            if (each.system, each.metric) in by_key and (each.reference, each.metric) in by_key:
                reference, system = sorted((each.reference, each.system), key=order.__getitem__)
                released.setdefault((reference, system, each.metric), {})[site] = each
    for (reference, system, metric), paired in released.items():
        later = by_key[system, metric]
        blank = Pooled(
            system=system,
            reference=reference,
            metric=metric,
            slice=later.slice,
            label=later.label,
            kind=later.kind if later.kind == by_key[reference, metric].kind else "ratio",
            value=None,
            sites=[],
            withheld_by=[],
        )
        yield _difference(blank, figures[reference, metric], figures[system, metric], paired, task)


def _difference(
    blank: Pooled,
    before: Mapping[str, Figure],
    after: Mapping[str, Figure],
    paired: Mapping[str, PairedDifference],
    task: Task | None,
) -> Pooled:
    sites = []
    evidence = {}
    for site in (site for site in before if site in after):
        one, other, given = before[site], after[site], paired.get(site)
        figure = _less(other.range, one.range)
        error = given.standard_error if given else None
        shown = _site(site, figure, error, is_withheld=one.withheld or other.withheld)
        sites.append(evolve(shown, denominator=other.denominator))
        if figure and other.counts and given:
            interval = _interval(given)
            if interval and given.reference != blank.reference:
                interval = Range(0, 0).minus(interval)
            denominator = other.counts.denominator
            evidence[site] = Evidence(figure=figure, denominator=denominator, standard_error=error, interval=interval)
    # A slice that one system never predicted has no difference, and its counts still belong in the sums.
    summed = []
    for side in (before, after):
        counted = [side[site.site] for site in sites if not site.withheld and side[site.site].counts]
        summed.append(_summed(counted).figure() if counted else None)
    withheld_by = [site.site for site in sites if site.withheld]
    pooled = evolve(blank, sites=sites, withheld_by=withheld_by, **range_fields(_less(summed[1], summed[0])))
    return with_intervals(pooled, evidence, _bounds(pooled, task))


def _less(one: Range | None, other: Range | None) -> Range | None:
    return None if one is None or other is None else one.minus(other)
