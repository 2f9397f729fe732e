"""Studies of systems that are run several times."""

from functools import partial

import numpy as np
from attrs import evolve

import benchreg
from coverage_studies.runs import notes_run, only
from coverage_studies.samples import Flags, weighted_run


def repeated(counts, shift, random, *, size=200, notes=1, is_enriched=False, of_mean=False):
    """Two equal systems, each run so many times. They disagree on which notes are hard, and some answers waver.

    `shift` is the standard deviation, in log-odds, of what moves a whole run, as a seed of fine-tuning does.
    """
    unit = np.repeat(np.arange(size // notes), notes)
    hardness = random.normal(1.5, 1.5, size // notes)[unit]
    clusters = unit.tolist() if notes > 1 else None
    strata = (unit % 2).astype(int)
    gold = np.ones(size, dtype=bool)
    runs = []
    for name, times in zip("AB", counts, strict=True):
        odds = 2 * (hardness + random.normal(0, 0.5, size // notes)[unit])
        for _ in range(times):
            said = odds + random.normal(0, shift) + random.logistic(size=size) > 0
            if is_enriched:
                run = weighted_run(only(Flags(), "Sensitivity"), gold, said, 1.0 + 9 * strata, strata, clusters)
            else:
                run = notes_run(said.astype(int), gold.astype(int), clusters=clusters)
            runs.append(evolve(run, report=evolve(run.report, model_name=name)))
    comparison = benchreg.compare(runs, repeats=True)
    if of_mean:
        score = comparison.scores()[0]
        return score.value, score.low, score.high, None
    (found,) = comparison.comparisons
    return found.difference, found.low, found.high, found.reading in ("better", "worse")


SITUATIONS = {
    "Five repeats, in which single answers waver": (partial(repeated, (5, 5), 0), 0),
    "Five repeats, which also move as a whole": (partial(repeated, (5, 5), 0.7), 0),
    "Three repeats, which also move as a whole": (partial(repeated, (3, 3), 0.7), 0),
    "Two repeats, which also move as a whole": (partial(repeated, (2, 2), 0.7), 0),
    "Five repeats against one run": (partial(repeated, (5, 1), 0.7), 0),
    "Three repeats, five notes a patient": (partial(repeated, (3, 3), 0.7, notes=5), 0),
    "The mean of three repeats": (partial(repeated, (3, 3), 0.7, of_mean=True), None),
    "Three repeats of a weighted sample": (partial(repeated, (3, 3), 0.7, is_enriched=True), 0),
}
