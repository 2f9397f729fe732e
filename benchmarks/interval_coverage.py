"""How often the 95% intervals hold the truth, in seeded simulations where the truth is known.

    python benchmarks/interval_coverage.py [--trials 2000] [--cases 200]

Each case has several findings and a difficulty of its own, so errors cluster within cases as they do in real notes.
Runs go through `benchreg.intervals` and `benchreg.compare`. With 200 cases or more, it exits 1 if any coverage is
outside 93 to 97%.
"""

import argparse
import sys
from collections import Counter

import numpy as np

import benchreg
from benchreg import BenchmarkReport, Card, CaseResult, Metric, Run, Tally, Task

MEAN_GOLD, MEAN_EXTRA = 2.0, 0.4
RECALL, BETTER_RECALL = 0.80, 0.85
#: The sum of the beta distribution's parameters. The smaller it is, the more cases differ in difficulty.
CONCENTRATION = 4.0
TRUTH = {
    "recall": RECALL,
    "precision": MEAN_GOLD * RECALL / (MEAN_GOLD * RECALL + MEAN_EXTRA),
    "f1": 2 * MEAN_GOLD * RECALL / (MEAN_GOLD + MEAN_GOLD * RECALL + MEAN_EXTRA),
    "extras per case": MEAN_EXTRA,
    "paired difference in recall": BETTER_RECALL - RECALL,
}
TERMS = {
    "recall": lambda counts: (counts["found"], counts["gold"]),
    "precision": lambda counts: (counts["found"], counts["found"] + counts["extra"]),
    "f1": lambda counts: (2 * counts["found"], counts["gold"] + counts["found"] + counts["extra"]),
    "extras per case": lambda counts: (counts["extra"], counts["cases"]),
}


class Simulated(Task):
    name = "simulated"

    def __init__(self, labels):
        self.metrics = [Metric(f"overall.{label}", label, terms=TERMS[label]) for label in labels]


def as_run(task, gold, found, extra):
    rows = zip(gold.tolist(), found.tolist(), extra.tolist(), strict=True)
    tallies = [Tally({"cases": 1, "gold": g, "found": f, "extra": e}) for g, f, e in rows]
    total = Counter(cases=len(tallies), gold=int(gold.sum()), found=int(found.sum()), extra=int(extra.sum()))
    shares = {label: terms(total) for label, terms in TERMS.items()}
    overall = {label: above / below if below else None for label, (above, below) in shares.items()}
    metadata = {"task": task.name, "task_version": 1, "fixture_digest": benchreg.digest(gold.tolist())}
    report = BenchmarkReport(
        suite=task.name, model_name="system", fixture_count=len(gold), metrics={"overall": overall}, metadata=metadata
    )
    cases = [CaseResult(f"case {index:09}", "", tally) for index, tally in enumerate(tallies)]
    return Run(report=report, task=task, card=Card(), cases=cases, total=Tally(total))


def trial(random, size):
    """Draw one study, and give each figure's interval."""
    gold, extra = random.poisson(MEAN_GOLD, size), random.poisson(MEAN_EXTRA, size)
    found = random.binomial(gold, random.beta(RECALL * CONCENTRATION, (1 - RECALL) * CONCENTRATION, size))
    # The second system loses a few of the first one's findings, and gains enough of its misses to be better.
    loses = 0.05
    gains = (BETTER_RECALL - RECALL * (1 - loses)) / (1 - RECALL)
    found_later = found - random.binomial(found, loses) + random.binomial(gold - found, gains)

    ends = {i.label: (i.low, i.high) for i in benchreg.intervals(as_run(Simulated(TERMS), gold, found, extra))}
    pair = [as_run(Simulated(["recall"]), gold, hits, extra) for hits in (found, found_later)]
    (paired,) = benchreg.compare(*pair).comparisons
    return {**ends, "paired difference in recall": (paired.low, paired.high)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--cases", type=int, default=200)
    arguments = parser.parse_args()

    random = np.random.RandomState(1)
    given, covered = Counter(), Counter()
    for _ in range(arguments.trials):
        for label, (low, high) in trial(random, arguments.cases).items():
            if low is not None:
                given[label] += 1
                covered[label] += low <= TRUTH[label] <= high

    print(f"{arguments.trials} trials of {arguments.cases} cases")
    shares = {label: covered[label] / given[label] for label in given}
    for label, share in shares.items():
        error = (share * (1 - share) / given[label]) ** 0.5
        print(f"{label:30}{share:7.1%}  (standard error {error:.1%}, {given[label]} intervals)")
    return int(arguments.cases >= 200 and not all(0.93 <= share <= 0.97 for share in shares.values()))


if __name__ == "__main__":
    sys.exit(main())
