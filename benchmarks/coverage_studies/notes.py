"""Studies of notes, patients and groups."""

from functools import partial

import numpy as np

import benchreg
from coverage_studies.runs import BETTER_RECALL, RECALL, chances, judged, notes_run


def independent_notes(size, mean, random):
    gold = random.poisson(2, size)
    return judged(*(notes_run(random.binomial(gold, chances(random, size, 0.2, mean)), gold) for _ in range(2)))


def paired_difference(size, random):
    """The second system loses a few of the first one's findings, and gains enough of its misses to be better."""
    gold, loses = random.poisson(2, size), 0.05
    found = random.binomial(gold, chances(random, size, 0.2))
    gains = (BETTER_RECALL - RECALL * (1 - loses)) / (1 - RECALL)
    later = found - random.binomial(found, loses) + random.binomial(gold - found, gains)
    (paired,) = benchreg.compare(notes_run(found, gold), notes_run(later, gold)).comparisons
    return paired.difference, paired.low, paired.high, None


def patients(random, *, copied=False, clustered=True, size=40):
    gold = np.repeat(1 + random.poisson(1, size), 5) if copied else 1 + random.poisson(1, size * 5)
    clusters = np.repeat(np.arange(size), 5).tolist() if clustered else None

    def system():
        found = random.binomial(gold, np.repeat(chances(random, size, 0.2), 5))
        return notes_run(np.repeat(found[::5], 5) if copied else found, gold, clusters=clusters)

    return judged(system(), system())


def right_or_wrong(size, chance, random):
    return judged(*(notes_run(random.binomial(1, chance, size), np.ones(size, dtype=int)) for _ in range(2)))


def equal_groups(small, mean, is_mixed, random):
    """The gap of a group of so many patients among 100. If they are mixed, those patients have notes on both sides."""
    gold, patient = 1 + random.poisson(1, 400), np.repeat(np.arange(100), 4)
    found = random.binomial(gold, chances(random, 100, 0.2, mean)[patient])
    sites = np.where((patient < small) & ((np.arange(400) % 2 == 0) | (not is_mixed)), "A", "B").tolist()
    run = notes_run(found, gold, clusters=patient.tolist(), groups=sites)
    group = next(found for found in benchreg.intervals(run) if found.slice == "groups.site.A")
    return group.gap, group.gap_low, group.gap_high, group.p_value is not None and group.p_value < 0.05


SITUATIONS = {
    "200 notes": (partial(independent_notes, 200, RECALL), RECALL),
    "20 notes": (partial(independent_notes, 20, RECALL), RECALL),
    "100 notes with a true score of 0.97": (partial(independent_notes, 100, 0.97), 0.97),
    "20 units with a true score of 0.95": (partial(right_or_wrong, 20, 0.95), 0.95),
    "A paired difference, 200 notes": (partial(paired_difference, 200), BETTER_RECALL - RECALL),
    "A paired difference, 20 notes": (partial(paired_difference, 20), BETTER_RECALL - RECALL),
    "Five notes a patient, correlation 0.2": (patients, RECALL),
    "Five notes a patient, 12 patients": (partial(patients, size=12), RECALL),
    "(Five notes a patient, without `--cluster`)": (partial(patients, clustered=False), RECALL),
    "Text copied forward five times": (partial(patients, copied=True), RECALL),
    "(Text copied forward, without `--cluster`)": (partial(patients, copied=True, clustered=False), RECALL),
    "The gap of 15 patients among 100, true score 0.95": (partial(equal_groups, 15, 0.95, False), 0),
    "The gap of half of each patient's notes": (partial(equal_groups, 100, RECALL, True), 0),
}
