"""The program of a new process: `python -m benchreg.testing._child TRIAL OUTCOME [reordered]`."""

import pickle
import sys
from pathlib import Path

from attrs import evolve

from benchreg._errors import log
from benchreg._execution.guard import Guard
from benchreg.testing._trial import observe


def main(trial_file: str, outcome_file: str, *flags: str) -> None:
    """Run a pickled trial, and write its outcome. None stands for a trial that this process cannot rebuild."""
    # The reordered run repeats each case on purpose, and its user must not be told that texts repeat.
    log.addFilter(lambda record: not ("reordered" in flags and record.getMessage().startswith("Texts repeat")))
    outcome = None
    guard = Guard()
    with guard:
        try:
            trial = pickle.loads(Path(trial_file).read_bytes())
        except Exception:
            trial = None
        if trial is not None:
            outcome = evolve(observe(trial, reordered="reordered" in flags).outcome, blocked=guard.blocked)
    Path(outcome_file).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    main(*sys.argv[1:])
