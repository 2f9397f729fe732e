"""How often intervals hold the truth, equal systems are called different, and --detect delivers its power.

    python benchmarks/interval_coverage.py [--trials 1000] [WORD...]

Every study is a seeded simulation in which the truth is known, and goes through `benchreg.intervals` and
`benchreg.compare`, or through `benchreg.pool`.
With words, only the situations that mention one of them are run. It exits 1 if a coverage is under
93%, false verdicts are over 7%, or a power is outside 75 to 85%. Rows in brackets show a limit, and have no target.
"""

import argparse
import logging
import sys

import numpy as np
from coverage_studies import notes, pools, repeats, samples, timelines
from coverage_studies.powers import POWERS

SITUATIONS = notes.SITUATIONS | timelines.SITUATIONS | samples.SITUATIONS | repeats.SITUATIONS | pools.SITUATIONS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--trials", type=int, default=1000)
    arguments = parser.parse_args()
    logging.getLogger("benchreg").setLevel(logging.ERROR)

    def chosen(table):
        return {name: row for name, row in table.items() if any(word in name for word in arguments.words or [""])}

    def studies(study):
        random = np.random.RandomState(1)
        return [study(random) for _ in range(arguments.trials)]

    all_met = True
    print('| Situation | Has an interval | Coverage | False "better" or "worse" |\n|---|---:|---:|---:|')
    for name, (study, truth) in chosen(SITUATIONS).items():
        found = studies(study)
        truth = np.mean([value for value, *_ in found]) if truth is None else truth
        holds = [low <= truth <= high for _, low, high, _ in found if low is not None]
        wrong = None if found[0][-1] is None else np.mean([verdict for *_, verdict in found])
        shares = ["" if share is None else f"{share:.1%}" for share in (len(holds) / len(found), np.mean(holds), wrong)]
        print(f"| {name} | {' | '.join(shares)} |", flush=True)
        all_met &= name.startswith("(") or (np.mean(holds) >= 0.93 and (wrong or 0) <= 0.07)
    print("\n| Question | Power at the size that `--detect` gave |\n|---|---:|")
    for name, study in chosen(POWERS).items():
        share = np.mean(studies(study))
        print(f"| {name} | {share:.1%} |", flush=True)
        all_met &= 0.75 <= share <= 0.85
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())
