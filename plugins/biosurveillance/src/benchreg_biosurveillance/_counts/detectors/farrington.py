"""The method of Farrington et al. (1996), and its revision by Noufaily et al. (2013)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from benchreg import ContractBreach, Options
from benchreg.tools import student_critical_value
from benchreg_biosurveillance._counts.calendar import PERIOD, WEEK
from benchreg_biosurveillance._counts.declaration import HALF_WINDOW, code
from benchreg_biosurveillance._counts.detectors.distributions import count_quantile
from benchreg_biosurveillance._counts.detectors.history import require_history
from benchreg_biosurveillance._counts.detectors.poisson import Fit, Flags, Panel, fit
from benchreg_biosurveillance._counts.view import Assessment, Floats, Integers, Postponed, SeriesView

_FEWEST_CASES, _RECENT_WEEKS = 5, 4
_SEASONAL_LEVELS = 9
_WEEKS_LEFT_OUT = 26
_FEWEST_YEARS_FOR_TREND = 3


class _Design(NamedTuple):
    """How many weeks back each reference week lies, level by level, and how many weeks each level has."""

    lags: Integers
    level_sizes: Integers


class _Problem(NamedTuple):
    observed: int
    reference: Integers
    design: _Design


class _Model(NamedTuple):
    """For each week: the expected count, the dispersion, the variance of the first, and whether the model may serve."""

    expected: Floats
    dispersion: Floats
    variance: Floats
    is_usable: Flags


def load(options: Options) -> Farrington:
    """The detector for these options."""
    return Farrington(options["variant"], options["years"], options["alpha"])


class Farrington:
    """Takes each week's reference counts from its view, and fits many weeks' models together."""

    def __init__(self, variant: str, years: int, alpha: float) -> None:
        self._is_original = variant == "original"
        self._years = years
        self._alpha = alpha
        self._z = NormalDist().inv_cdf(1 - alpha)

    def __call__(self, view: SeriesView) -> Assessment | Postponed:
        if view.unit not in (WEEK, PERIOD):
            cause = f"farrington needs weekly counts, and these are by the {view.unit}"
            raise ContractBreach(cause, "add up daily counts with --set unit=week", code=code("not_weekly"))
        anniversaries = _anniversaries(view.date, self._years)
        require_history(view, anniversaries[-1] + HALF_WINDOW)
        recent = view.counts[-_RECENT_WEEKS:].tolist()
        if sum(recent) < _FEWEST_CASES:
            return Assessment()
        design = _design(anniversaries, has_seasons=not self._is_original)
        return Postponed(self._solve, _Problem(recent[-1], view.counts[::-1][design.lags], design))

    def _solve(self, problems: Sequence[_Problem]) -> list[Assessment]:
        panel = Panel(
            counts=np.concatenate([problem.reference for problem in problems]).astype(float),
            times=-np.concatenate([problem.design.lags for problem in problems]).astype(float),
            level_sizes=np.concatenate([problem.design.level_sizes for problem in problems]),
            level_counts=np.array([len(problem.design.level_sizes) for problem in problems]),
        )
        has_trend = self._years >= _FEWEST_YEARS_FOR_TREND
        # A model that overflows does not converge, and is not used.
        with np.errstate(all="ignore"):
            model = self._model(panel, has_trend=has_trend)
            is_refitted = ~model.is_usable
            if has_trend and is_refitted.any():
                flat = self._model(panel.only(is_refitted), has_trend=False)
                for values, replacements in zip(model, flat, strict=True):
                    values[is_refitted] = replacements
        columns = [values.tolist() for values in model]
        return [self._assess(problem.observed, *row) for problem, *row in zip(problems, *columns, strict=True)]

    def _model(self, panel: Panel, *, has_trend: bool) -> _Model:
        degrees = panel.sizes - panel.level_counts - has_trend
        first = fit(panel, np.ones_like(panel.counts), has_trend=has_trend)
        weights = self._outlier_weights(panel, first, _dispersion(panel, first, degrees))
        second = fit(panel, weights, has_trend=has_trend)
        # R scales the trend's test and the prediction's variance by this, where the papers have the dispersion.
        scale = panel.sums(weights * (panel.counts / second.means - 1) ** 2) / degrees
        is_usable = first.has_converged & second.has_converged
        if has_trend:
            is_usable &= second.prediction <= np.maximum.reduceat(panel.counts, panel.starts)
        if has_trend and self._is_original:
            statistics = second.slope / np.sqrt(scale * second.slope_variance)
            # The trend is kept if its two-sided p-value is under 0.05.
            is_usable &= np.abs(statistics) > np.array(list(map(student_critical_value, degrees.tolist())))
        variance = scale * second.prediction_variance * second.prediction**2
        return _Model(second.prediction, _dispersion(panel, second, degrees), variance, is_usable)

    def _outlier_weights(self, panel: Panel, first: Fit, dispersion: Floats) -> Floats:
        """Weights with a mean of 1, which are lower for the weeks that look like past outbreaks."""
        roots = np.sqrt(first.means)
        residuals = 1.5 * (np.cbrt(panel.counts**2 / roots) - roots)
        residuals /= np.sqrt(dispersion.repeat(panel.sizes) * (1 - first.leverages))
        limit = 1 if self._is_original else 2.58
        weights = np.where(residuals > limit, 1 / residuals**2, 1)
        return weights * (panel.sizes / panel.sums(weights)).repeat(panel.sizes)

    def _assess(self, count: int, expected: float, dispersion: float, variance: float, is_usable: bool) -> Assessment:
        if not is_usable:
            return Assessment()
        if self._is_original:
            spread = math.sqrt(4 / 9 * expected ** (1 / 3) * (dispersion + variance / expected))
            bound = (expected ** (2 / 3) + self._z * spread) ** 1.5
        else:
            bound = float(count_quantile(1 - self._alpha, expected, dispersion))
        if not count:
            return Assessment(bound)
        # The score passes 1 where the count passes the bound, even if that is no higher than the expected count.
        if bound <= expected:
            return Assessment(bound, 1 + count - bound)
        return Assessment(bound, (count - expected) / (bound - expected))


def _dispersion(panel: Panel, fitted: Fit, degrees: Integers) -> Floats:
    """Pearson's, and at least 1."""
    return np.maximum(1, panel.sums(fitted.weights * (panel.counts / fitted.means - 1) ** 2) / degrees)


@cache
def _anniversaries(day: date | None, years: int) -> tuple[int, ...]:
    """How many weeks back the same week lies in each earlier year. With dates, it is the nearest to the same date."""
    if day is None:
        return tuple(range(52, 52 * years + 1, 52))
    lags = []
    for back in range(1, years + 1):
        # Counting from the first of the month turns 29 February into 1 March.
        earlier = date(day.year - back, day.month, 1) + timedelta(days=day.day - 1)
        lags.append(round((day - earlier).days / 7))
    return tuple(lags)


@cache
def _design(anniversaries: tuple[int, ...], *, has_seasons: bool) -> _Design:
    levels: list[list[int]] = [[] for _ in range(1 + _SEASONAL_LEVELS)]
    for later, earlier in pairwise((0, *anniversaries)):
        levels[0] += range(earlier - HALF_WINDOW, earlier + HALF_WINDOW + 1)
        if has_seasons:
            between = np.arange(earlier - HALF_WINDOW - 1, later + HALF_WINDOW, -1)
            for level, lags in enumerate(np.array_split(between, _SEASONAL_LEVELS), 1):
                levels[level] += lags[lags > _WEEKS_LEFT_OUT].tolist()
    filled = [level for level in levels if level]
    return _Design(np.concatenate(filled), np.array([len(level) for level in filled]))
