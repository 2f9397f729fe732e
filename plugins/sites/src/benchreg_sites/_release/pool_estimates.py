"""The confidence intervals of a pool: each site's own, and that of the random-effects estimate."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from statistics import fmean

from attrs import evolve, frozen

from benchreg_analysis import Z, clopper_pearson
from benchreg_sites._release.mixed_model import mixed_model
from benchreg_sites._release.pool_format import Pooled, SiteFigure
from benchreg_sites._release.random_effects import RandomEffects, random_effects
from benchreg_sites._release.ranges import Range

#: A variance that rests on fewer events than this is too unsure, and too bound up with the figure, to weigh a site by.
_FEW_EVENTS = 20


@frozen(kw_only=True)
class Evidence:
    """What one site says of a figure. `interval` is the one that its run gave, if its release has that."""

    figure: Range
    denominator: Range | None
    standard_error: float | None
    design_effect: float | None = None
    interval: Range | None = None


def with_intervals(pooled: Pooled, evidence: Mapping[str, Evidence], bounds: Range) -> Pooled:
    """The figure with each site's interval and the random-effects estimate, cut off at its bounds.

    A total has no such estimate, as it follows the size of its site.
    """
    is_proportion = pooled.kind == "proportion" and pooled.reference is None
    used = {}
    for site, own in evidence.items():
        spread = own.design_effect if is_proportion else own.standard_error
        if own.denominator and own.denominator.high and spread is not None:
            used[site] = own
    effects = None
    if len(used) > 1:
        effects = _over_ranges([*used.values()], _proportions if is_proportion else _amounts)
        effects = evolve(effects, low=float(max(bounds.low, effects.low)), high=float(min(bounds.high, effects.high)))
    weights = dict(zip(used, effects.weights, strict=True)) if effects else {}
    sites: list[SiteFigure] = []
    for given in pooled.sites:
        interval = _site_interval(evidence[given.site], is_proportion=is_proportion) if given.site in evidence else None
        if interval:
            low, high = float(max(bounds.low, interval.low)), float(min(bounds.high, interval.high))
            sites.append(evolve(given, weight=weights.get(given.site), low=low, high=high))
        elif given.site in weights:
            sites.append(evolve(given, weight=weights[given.site]))
        else:
            sites.append(given)
    return evolve(pooled, sites=sites, random_effects=effects)


def _site_interval(own: Evidence, *, is_proportion: bool) -> Range | None:
    """The run's own interval would give away its counts, so a protected figure's spans those of its range's ends."""
    if own.interval or own.standard_error is None:
        return own.interval
    if is_proportion and own.design_effect:
        return _exact_interval(own.figure, _trials(own))
    reach = Z * own.standard_error
    return Range(own.figure.low - reach, own.figure.high + reach) if reach else None


@lru_cache(maxsize=1024)
def _exact_interval(figure: Range, trials: float) -> Range:
    return Range(clopper_pearson(figure.low, trials)[0], clopper_pearson(figure.high, trials)[1])


_Method = Callable[[Sequence[float], Sequence[Evidence]], RandomEffects]


def _over_ranges(sites: Sequence[Evidence], method: _Method) -> RandomEffects:
    """Every site may be at the low end of its range, or at the high one. The interval allows for both."""
    middle = method([site.figure.middle for site in sites], sites)
    if all(site.figure.low == site.figure.high for site in sites):
        return evolve(middle, range_low=middle.estimate, range_high=middle.estimate)
    lowest = method([site.figure.low for site in sites], sites)
    highest = method([site.figure.high for site in sites], sites)
    estimates = [fit.estimate or 0.0 for fit in (lowest, middle, highest)]
    found = Range(min(estimates), max(estimates))
    return evolve(
        middle,
        estimate=found.value(),
        range_low=found.low,
        range_high=found.high,
        low=min(lowest.low, middle.low, found.low),
        high=max(highest.high, middle.high, found.high),
    )


def _size(site: Evidence) -> float:
    return site.denominator.middle if site.denominator else 1


def _trials(site: Evidence) -> float:
    return _size(site) / (site.design_effect or 1)


def _proportions(values: Sequence[float], sites: Sequence[Evidence]) -> RandomEffects:
    return mixed_model(tuple(values), tuple(_trials(site) for site in sites))


def _amounts(values: Sequence[float], sites: Sequence[Evidence]) -> RandomEffects:
    """A site with few events, such as cases on which two systems differ, takes the sites' mean variance for its size.

    Where no site has any spread, each counts as having that of a single miss.
    """
    shared = fmean((site.standard_error or 0) ** 2 * _size(site) for site in sites)
    errors = []
    for site in sites:
        error = site.standard_error or 0
        if (error * _size(site)) ** 2 < _FEW_EVENTS:
            error = math.sqrt(shared / _size(site))
        errors.append(error or 1 / _size(site))
    return random_effects(values, errors)
