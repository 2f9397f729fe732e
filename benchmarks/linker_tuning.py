"""Choose the linker's defaults: `python benchmarks/linker_tuning.py`. It reads the development split only.

The measure is the days from an event's ready day to its review, with misses charged, at one review a day. Queuing more
keeps lowering it, so the choice is the best setting within a budget of items.
"""

from itertools import product

import benchreg
from benchreg_biosurveillance import Scenario

MOST_ITEMS = 500
GRID = {"similarity": (0, 0.2, 0.4, 0.6), "gap_days": (4, 7, 14), "items_per_group": (1, 2, 3)}
FIGURES = ("penalised_review_delay_days", "reviewed_events", "raw_review_items", "wrong_merges", "wrong_splits")


def main() -> None:
    timelines = list(Scenario(split="development"))
    rows = []
    for values in product(*GRID.values()):
        options = {"capacity": 1, **dict(zip(GRID, values, strict=True))}
        run = benchreg.evaluate("event-review-simulated", data=timelines, extractor="linker", options=options)
        rows.append({name: round(run.report.metrics["overall"][name], 2) for name in FIGURES} | options)
    rows.sort(key=lambda row: row["penalised_review_delay_days"])
    print(*rows[0], sep="\t")
    for row in rows:
        print(*row.values(), sep="\t")
    chosen = next(row for row in rows if row["raw_review_items"] <= MOST_ITEMS)
    print("Chosen:", *(f"{name}={chosen[name]}" for name in GRID))


if __name__ == "__main__":
    main()
