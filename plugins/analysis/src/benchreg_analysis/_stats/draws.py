"""Drawing whole units at random. One draw serves every figure that is a function of sums over those units."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from benchreg_analysis._stats.resampling import Floats, Weights, batches, seeded


def bootstrap(
    figures: Callable[[Weights], Floats], times: Weights, draws: int, strata: Weights | None = None
) -> Floats:
    """What `figures` makes of so many resamples of units that occur so many `times`.

    With `strata`, each is resampled on its own, and the spread is widened for the strata's means that this takes.
    """
    random = seeded()
    steps = batches(draws, len(times))
    if strata is None:
        return np.concatenate([figures(_drawn(random, times, len(rows))) for rows in steps])
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    found = []
    for rows in steps:
        weights = np.zeros((len(rows), len(times)), dtype=np.int64)
        for inside in members:
            weights[:, inside] = _drawn(random, times[inside], len(rows))
        found.append(figures(weights))
    units = int(times.sum())
    factor = math.sqrt(units / max(1, units - len(members)))
    values = figures(times[np.newaxis])
    widened: Floats = values + (np.concatenate(found) - values) * factor
    return widened


def tossed(random: np.random.RandomState, times: Weights, draws: int) -> Weights:
    """How many copies of each distinct unit change sides, in each of so many permutations."""
    if not _mostly_distinct(times):
        return random.binomial(times, 0.5, (draws, len(times)))
    coins = random.randint(2, size=(draws, int(times.sum())), dtype=np.bool_)
    if coins.shape[1] == len(times):
        return coins.astype(np.int64)
    return np.add.reduceat(coins, np.cumsum(times) - times, axis=1, dtype=np.int64)


def _drawn(random: np.random.RandomState, times: Weights, draws: int) -> Weights:
    """How often each distinct unit is in each of so many resamples."""
    size = int(times.sum())
    if not _mostly_distinct(times):
        return random.multinomial(size, times / size, draws)
    units = np.repeat(np.arange(len(times)), times)
    picks = random.randint(size, size=(draws, size), dtype=np.int32)
    weights = np.empty((draws, len(times)), dtype=np.int64)
    for row, own in enumerate(picks):
        weights[row] = np.bincount(units.take(own), minlength=len(times))
    return weights


def _mostly_distinct(times: Weights) -> bool:
    """Then it is several times quicker to draw each copy than to draw how many of each unit."""
    return bool(len(times) > 500 and times.sum() < 4 * len(times))
