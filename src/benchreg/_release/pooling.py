"""Pooling the releases of several sites."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import NormalDist
from typing import Any

from attrs import asdict, evolve, frozen

from benchreg._contract.declarations import Card
from benchreg._contract.task import Task
from benchreg._errors import Refusal, UsageError, log
from benchreg._io.files import PathChoice, as_path, flattened
from benchreg._release.bounds import declared_bounds, scoring_task
from benchreg._release.caveats import pool_notes, pool_warnings
from benchreg._release.format import MAX_FIGURES, Figure, Release, ratio
from benchreg._release.random_effects import RandomEffects, random_effects
from benchreg._release.verification import open_release
from benchreg._render.comparison_key import ComparisonKey

FORMAT_VERSION = 1
MAX_SITES = 200
_Z = NormalDist().inv_cdf(0.975)


@frozen(kw_only=True)
class Site:
    """One release. `signer` is None unless its signature was checked."""

    name: str
    cases: int | None
    min_cell: int
    rounded_to: int
    cluster: str | None
    signer: str | None
    release_digest: str


@frozen(kw_only=True)
class SiteFigure:
    """What one site gave, with its 95% interval. `weight` is its share of the random-effects estimate."""

    site: str
    value: float | None = None
    numerator: float | None = None
    denominator: float | None = None
    standard_error: float | None = None
    low: float | None = None
    high: float | None = None
    weight: float | None = None
    withheld: bool = False


@frozen(kw_only=True)
class Pooled:
    """A figure over the sites that gave it, from their summed counts. With a `reference`, it is a difference."""

    system: str
    reference: str | None = None
    metric: str
    slice: str
    label: str
    value: float | None
    numerator: float | None = None
    denominator: float | None = None
    sites: list[SiteFigure]
    withheld_by: list[str]
    random_effects: RandomEffects | None = None


@frozen(kw_only=True)
class Pool:
    """The pooled figures and differences of some releases, and what a reader must know before trusting them."""

    task: str
    task_version: int
    options: dict[str, Any]
    card: Card
    sites: list[Site]
    pooled: list[Pooled]
    differences: list[Pooled]
    warnings: list[str]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain JSON data."""
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    def to_json(self) -> str:
        """What `pool --json` prints, without the final newline."""
        return json.dumps(self.to_dict(), sort_keys=True, indent=2, allow_nan=False)

    def to_rows(self) -> list[dict[str, Any]]:
        """Tidy records for `pandas.DataFrame`: for each figure, one a site, and one with no site for the pool."""
        rows = []
        for each in (*self.pooled, *self.differences):
            named = {key: getattr(each, key) for key in ("system", "reference", "slice", "metric")}
            effects = {key: getattr(each.random_effects, key, None) for key in ("estimate", "low", "high", "i2")}
            whole = SiteFigure(site="", value=each.value, numerator=each.numerator, denominator=each.denominator)
            rows += [named | asdict(site) | {"estimate": None, "i2": None} for site in each.sites]
            rows.append(named | asdict(whole) | effects)
        return rows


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
    _require_poolable(given, paths)
    by_site = dict(zip(_site_names(given, paths), given, strict=True))
    sites = [
        Site(name=name, signer=signer, **{key: getattr(release, key) for key in _SITE_KEYS})
        for name, (release, signer) in zip(by_site, opened, strict=True)
    ]
    figures = {name: {(f.system, f.metric): f for f in release.figures} for name, release in by_site.items()}
    pooled = [*_pooled_figures(by_site, figures)]
    first = given[0]
    task = scoring_task(first.task, first.task_version)
    found = Pool(
        task=first.task,
        task_version=first.task_version,
        options=first.options,
        card=first.card,
        sites=sites,
        pooled=[_with_intervals(each, task) for each in pooled],
        differences=[_with_intervals(each, task) for each in _pooled_differences(by_site, pooled)],
        warnings=[*pool_warnings(by_site, pooled)],
        notes=[*pool_notes(by_site, pooled)],
    )
    for warning in found.warnings:
        log.warning(warning)
    return found


_SITE_KEYS = ("cases", "min_cell", "rounded_to", "cluster", "release_digest")
_Figures = Mapping[str, Mapping[tuple[str, str], Figure]]


def _require_poolable(releases: Sequence[Release], paths: Sequence[Path]) -> None:
    keys = [ComparisonKey(each.task, each.task_version, each.options) for each in releases]
    systems = {system.name for release in releases for system in release.systems}
    figures = {(f.system, f.metric) for release in releases for f in release.figures if f.numerator is not None}
    if len(systems) > MAX_SITES or len(figures) > MAX_FIGURES:
        cause = f"together they name more than {MAX_SITES} systems or {MAX_FIGURES:,} figures"
        raise Refusal("releases_not_poolable", cause, "have every site use the same labels and groups")
    seen: dict[str, int] = {}
    for place, (release, path) in enumerate(zip(releases, paths, strict=True)):
        if changes := keys[0].changes(keys[place]):
            cause = f"{path} cannot be pooled with {paths[0]}: {'; '.join(changes.values())}"
            raise Refusal("releases_not_poolable", cause, "have every site run the same suite with the same options")
        marks = {system.commitment: "hold the same run" for system in release.systems}
        for mark, words in (marks | ({f"site {release.site}": "name the same site"} if release.site else {})).items():
            if seen.setdefault(mark, place) != place:
                cause = f"{paths[seen[mark]]} and {path} {words}, so its cases would count twice"
                raise Refusal("release_repeated", cause, "give one release for each site, each with its own --site")


def _site_names(releases: Sequence[Release], paths: Sequence[Path]) -> list[str]:
    names = [release.site or path.stem for release, path in zip(releases, paths, strict=True)]
    while (times := Counter(names)).total() > len(times):
        names = [f"{name} ({place})" if times[name] > 1 else name for place, name in enumerate(names, 1)]
    return names


def _pooled_figures(releases: Mapping[str, Release], figures: _Figures) -> Iterator[Pooled]:
    counted: dict[tuple[str, str], Figure] = {}
    systems = {name: {system.name for system in release.systems} for name, release in releases.items()}
    for own in figures.values():
        for key, given in own.items():
            if given.numerator is not None:
                counted.setdefault(key, given)
    for (system, metric), example in counted.items():
        sites = []
        for name in (name for name in releases if system in systems[name]):
            figure = figures[name].get((system, metric))
            if figure and figure.numerator is not None:
                if (figure.denominator is None) != (example.denominator is None) and figure.numerator:
                    raise Refusal("releases_not_poolable", f"{metric} is a total at one site and a ratio at another")
                numbers = ("value", "numerator", "denominator", "standard_error")
                sites.append(SiteFigure(site=name, **{key: getattr(figure, key) for key in numbers}))
            else:
                # An exact release has no value only where its data has nothing to count.
                is_withheld = releases[name].min_cell > 0 or (figure is not None and figure.value is not None)
                sites.append(SiteFigure(site=name, withheld=is_withheld))
        above, below = _sums(sites)
        yield Pooled(
            system=system,
            metric=metric,
            slice=example.slice,
            label=example.label,
            value=ratio(above, below),
            numerator=above,
            denominator=below,
            sites=sites,
            withheld_by=[site.site for site in sites if site.withheld],
        )


def _pooled_differences(releases: Mapping[str, Release], pooled: list[Pooled]) -> Iterator[Pooled]:
    """A site that named two systems in the other order gives the same difference, with its sign turned."""
    order = {name: place for place, name in enumerate(dict.fromkeys(each.system for each in pooled))}
    by_key = {(each.system, each.metric): each for each in pooled}
    errors: dict[tuple[str, str, str], dict[str, float | None]] = {}
    for name, release in releases.items():
        for each in release.differences:
            if (each.system, each.metric) in by_key and (each.reference, each.metric) in by_key:
                reference, system = sorted((each.reference, each.system), key=order.__getitem__)
                errors.setdefault((reference, system, each.metric), {})[name] = each.standard_error
    for (reference, system, metric), own in errors.items():
        before, after = ({site.site: site for site in by_key[name, metric].sites} for name in (reference, system))
        pairs = [(before[name], after[name]) for name in before if name in after]
        # A slice that one system never predicted has no difference, and its counts still belong in the sums.
        given = [pair for pair in pairs if not (pair[0].withheld or pair[1].withheld)]
        sites = [
            SiteFigure(
                site=one.site,
                value=_less(other.value, one.value),
                denominator=other.denominator,
                standard_error=own.get(one.site),
                withheld=one.withheld or other.withheld,
            )
            for one, other in pairs
        ]
        first, later = (ratio(*_sums([pair[side] for pair in given])) if given else None for side in (0, 1))
        found = evolve(by_key[system, metric], reference=reference, numerator=None, denominator=None, sites=sites)
        withheld_by = [site.site for site in sites if site.withheld]
        yield evolve(found, value=_less(later, first), withheld_by=withheld_by)


def _less(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one - other


def _sums(sites: Sequence[SiteFigure]) -> tuple[float, float | None]:
    def total(counts: list[float]) -> float:
        return sum(counts) if all(type(count) is int for count in counts) else math.fsum(counts)

    below = [site.denominator for site in sites if site.denominator is not None]
    return total([site.numerator or 0 for site in sites]), total(below) if below else None


def _with_intervals(pooled: Pooled, task: Task | None) -> Pooled:
    """Each site's interval and the random-effects estimate, cut off at the bounds that the task gives the figure.

    A total has no such estimate, as it follows the size of its site. A standard error of 0, as of a perfect score,
    would take all the weight. It counts as that of a single miss.
    """
    least, most = declared_bounds(task, pooled.metric)
    if pooled.reference is not None:
        least, most = least - most, most - least

    def cut(low: float, high: float) -> dict[str, Any]:
        return {"low": float(max(least, low)), "high": float(min(most, high))}

    used = {
        site.site: (site.value, site.standard_error or 1 / site.denominator)
        for site in pooled.sites
        if site.value is not None and site.standard_error is not None and site.denominator
    }
    effects = random_effects(*zip(*used.values(), strict=True)) if len(used) > 1 else None
    weights = dict(zip(used, effects.weights, strict=True)) if effects else {}
    sites = []
    for site in pooled.sites:
        reach = _Z * (site.standard_error or 0)
        ends = cut(site.value - reach, site.value + reach) if site.value is not None and reach else {}
        sites.append(evolve(site, weight=weights.get(site.site), **ends))
    return evolve(pooled, sites=sites, random_effects=effects and evolve(effects, **cut(effects.low, effects.high)))
