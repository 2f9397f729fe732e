"""Studies of validation samples, which have weights and strata."""

from collections import Counter
from functools import cache, partial

import numpy as np
from attrs import evolve

from benchreg import Metric, Tally, Task
from coverage_studies.runs import as_run, chances, judged, only


class Flags(Task):
    """A yes-or-no question. Sensitivity is there twice, so that figures without terms are tried too."""

    name = "simulated-flags"
    metrics = (
        Metric("overall.recall", "Sensitivity", terms=lambda counts: (counts["11"], counts["11"] + counts["10"])),
        Metric("overall.precision", "PPV", terms=lambda counts: (counts["11"], counts["11"] + counts["01"])),
        Metric("overall.specificity", "Specificity", terms=lambda counts: (counts["00"], counts["00"] + counts["01"])),
        Metric("overall.misses_per_hit", "Misses per hit", "lower", lambda counts: (counts["10"], counts["11"])),
        Metric("overall.no_terms", "Sensitivity without terms"),
    )

    def summarise(self, total, options):
        hits, misses, extras = (total.counts[name] for name in ("11", "10", "01"))
        recall = hits / (hits + misses) if hits + misses else None
        overall = {"recall": recall, "no_terms": recall, "precision": hits / ((hits + extras) or 1)}
        overall["misses_per_hit"] = misses / (hits or 1)
        return {"overall": overall | {"specificity": 1 - extras / (extras + total.counts["00"] or 1)}}


@cache
def verdict(gold, said):
    return Tally({f"{gold:d}{said:d}": 1})


def weighted_run(task, gold, said, weights, strata, clusters):
    tallies = list(map(verdict, gold.tolist(), said.tolist()))
    weighted = Counter()
    for tally, weight in zip(tallies, weights.tolist(), strict=True):
        weighted.update(dict.fromkeys(tally.counts, weight))
    run = as_run(task, tallies, clusters=clusters)
    metadata = run.report.metadata | {"weights": {"column": "weight", "digest": "the same"}}
    report = evolve(run.report, metrics=task.summarise(Tally(weighted), {}), metadata=metadata)
    design = zip(run.cases, weights.tolist(), strata.tolist(), strict=True)
    cases = [evolve(case, weight=weight, stratum=stratum) for case, weight, stratum in design]
    return evolve(run, report=report, cases=cases, strata="stratum")


def enriched(name, patients, sensitivity, random, *, notes=1, drawn_by="note"):
    """A tenth of a cohort's notes are positive. Up to 100 flagged units are reviewed, and 100 of the others.

    The rival is just as good, and makes errors of its own, so it is the better one among the unflagged notes. A
    patient's notes share a chance of being positive, and of being found.
    """
    patient = np.repeat(np.arange(patients), notes)
    gold = random.random_sample(len(patient)) < chances(random, patients, 0.3, 0.1)[patient]

    def system():
        found = chances(random, patients, 0.3, sensitivity)[patient]
        return random.random_sample(len(patient)) < np.where(gold, found, 0.02)

    said, rival = system(), system()
    unit = patient if drawn_by == "patient" else np.arange(len(patient))
    is_flagged = np.bincount(unit, said) > 0
    unit_weights = np.zeros(len(is_flagged))
    for stratum in (np.flatnonzero(is_flagged), np.flatnonzero(~is_flagged)):
        drawn = random.permutation(stratum)[:100]
        unit_weights[drawn] = len(stratum) / len(drawn)
    kept = unit_weights[unit] > 0
    design = unit_weights[unit][kept], is_flagged[unit][kept].astype(int), patient[kept].tolist() if notes > 1 else None
    first, second = (weighted_run(only(Flags(), name), gold[kept], own[kept], *design) for own in (said, rival))
    return judged(first, second, name)


SENSITIVITY = partial(enriched, "Sensitivity")
SITUATIONS = {
    "Enriched, 600 notes, sensitivity 0.67": (partial(SENSITIVITY, 600, 0.67), 0.67),
    "Enriched, 2,000 notes, sensitivity 0.7": (partial(SENSITIVITY, 2_000, 0.7), 0.7),
    "Enriched, 2,000 notes, sensitivity 0.9: about one miss is drawn": (partial(SENSITIVITY, 2_000, 0.9), 0.9),
    "Enriched, 10,000 notes, sensitivity 0.8": (partial(SENSITIVITY, 10_000, 0.8), 0.8),
    "Enriched, 2,000 notes: PPV": (partial(enriched, "PPV", 2_000, 0.8), 0.08 / (0.08 + 0.9 * 0.02)),
    "Enriched, 2,000 notes: specificity": (partial(enriched, "Specificity", 2_000, 0.8), 0.98),
    "Enriched, 2,000 notes: a ratio that is no share": (partial(enriched, "Misses per hit", 2_000, 0.8), 0.25),
    "Enriched, 2,000 notes: a metric without terms": (partial(enriched, "Sensitivity without terms", 2_000, 0.8), 0.8),
    "Enriched by patient, four notes each, sensitivity 0.7": (
        partial(SENSITIVITY, 1_000, 0.7, notes=4, drawn_by="patient"),
        0.7,
    ),
    "Enriched by patient, four notes each, sensitivity 0.95": (
        partial(SENSITIVITY, 1_000, 0.95, notes=4, drawn_by="patient"),
        0.95,
    ),
    "Enriched by note, with patients in both strata": (partial(SENSITIVITY, 200, 0.7, notes=4), 0.7),
}
