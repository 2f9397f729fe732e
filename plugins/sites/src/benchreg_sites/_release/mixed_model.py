"""Pooling proportions by a binomial mixed model: each site has log-odds of its own, drawn from a normal distribution.

A site's weight comes from the fitted model, and not from its own misses, so a lucky site gains none.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from benchreg.tools import student_critical_value
from benchreg_analysis import Floats, clopper_pearson
from benchreg_sites._release.random_effects import RandomEffects

METHOD = "binomial mixed model, t interval"
#: The variances between sites that are tried, on the logit scale. Their square roots are 4% apart.
_VARIANCES = np.r_[0, np.geomspace(0.02, 5, 140) ** 2][:, np.newaxis]
_MOST_STEPS = 60
#: Small sites fix that variance poorly, so the interval takes the largest within half a standard error of the best.
_DOUBT = 0.5**2 / 2


# Rare labels often have the same counts, and the slices of protected releases the same classes.
@lru_cache(maxsize=16_384)
def mixed_model(shares: tuple[float, ...], sizes: tuple[float, ...]) -> RandomEffects:
    """Combine two or more proportions. `sizes` are the numbers of independent trials that each is worth."""
    trials = np.array(sizes, dtype=float)
    hits = np.array(shares, dtype=float) * trials
    overall = float(hits.sum() / trials.sum())
    if not 1e-12 < overall < 1 - 1e-12:
        low, high = clopper_pearson(overall, float(trials.sum()))
        weights = (trials / trials.sum()).tolist()
        return RandomEffects(
            estimate=overall, standard_error=0.0, low=low, high=high, tau2=0.0, i2=0.0, weights=weights, method=METHOD
        )
    mean, error, variance, precisions = _fit(hits, trials)
    freedom = len(trials) - 1
    reach = student_critical_value(freedom) * error
    estimate, low, high = _expit(np.array([mean, mean - reach, mean + reach])).tolist()
    q = float(((hits - trials * overall) ** 2 / (trials * overall * (1 - overall))).sum())
    return RandomEffects(
        estimate=estimate,
        standard_error=error * estimate * (1 - estimate),
        low=low,
        high=high,
        tau2=variance,
        i2=1 - freedom / q if q > freedom else 0.0,
        weights=(precisions / precisions.sum()).tolist(),
        method=METHOD,
    )


def _fit(hits: Floats, trials: Floats) -> tuple[float, float, float, Floats]:
    """The mean log-odds, its standard error, the variance between sites, and each site's precision.

    Laplace's approximation gives the restricted likelihood. Newton's steps run for every variance at once, a row each.
    """
    odds = np.tile(np.log((hits + 0.5) / (trials - hits + 0.5)), (len(_VARIANCES), 1))
    for _ in range(_MOST_STEPS):
        chance = _expit(odds)
        information = np.maximum(trials * chance * (1 - chance), 1e-12)
        working = odds + (hits - trials * chance) / information
        shrinking = 1 + _VARIANCES * information
        precisions = information / shrinking
        # The slope of Laplace's term, without which the mean is drawn toward a half.
        slope = _VARIANCES * information * (chance - 0.5) / shrinking**2
        mean = (precisions * working + slope).sum(axis=1, keepdims=True) / precisions.sum(axis=1, keepdims=True)
        pull = precisions * (working - mean)
        move = mean + _VARIANCES * pull - odds
        odds += np.clip(move, -1, 1)
        if np.abs(move).max() < 1e-5:
            break
    fits = hits * odds - trials * np.logaddexp(0, odds) - (_VARIANCES * pull**2 + np.log(shrinking)) / 2
    likelihoods = fits.sum(axis=1) - np.log(precisions.sum(axis=1)) / 2
    best = int(np.argmax(likelihoods))
    # With few sites, Student's t allows for most of that doubt already.
    doubt = _DOUBT * min(1, len(trials) / 20) ** 2
    plausible = precisions[likelihoods >= likelihoods[best] - doubt]
    error = 1 / math.sqrt(plausible.sum(axis=1).min())
    return float(mean[best, 0]), error, float(_VARIANCES[best, 0]), precisions[best]


def _expit(odds: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(np.minimum(-odds, 700)))
    return chance
