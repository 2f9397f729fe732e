"""Studies of the size that --detect gives."""

from functools import partial

import numpy as np

import benchreg
from coverage_studies.runs import RECALL, notes_run


def power(differing, size, each, random):
    """A pilot of 400 patients says how many to take, and a study of that many then has the true difference."""

    def study(units, gain):
        shape = units, 1 + each // 2
        turn = np.repeat(random.random_sample(shape), 2, axis=1)[:, :each].ravel()
        first = np.where(turn < differing, turn >= (differing + gain) / 2, random.random_sample(len(turn)) < RECALL)
        later = np.where(turn < differing, ~first, first)
        clusters = np.repeat(np.arange(units), each).tolist() if each > 1 else None
        return [
            notes_run(found.astype(int), np.ones(len(turn), dtype=int), clusters=clusters) for found in (first, later)
        ]

    needed = benchreg.compare(*study(400, size / 2), detect=size).comparisons[0].units_needed
    return benchreg.compare(*study(needed, size)).comparisons[0].reading == "better"


POWERS = {
    "Detect 0.02 where 10% of notes differ": partial(power, 0.1, 0.02, 1),
    "Detect 0.05 where 10% of notes differ": partial(power, 0.1, 0.05, 1),
    "Detect 0.05 where 20% differ, five notes a patient": partial(power, 0.2, 0.05, 5),
}
