"""Print the accuracy of the bundled SDOH rules on the UW social history notes, as docs/evidence.md gives it.

    BENCHREG_TEST_DATA=FOLDER python benchmarks/rules_accuracy.py

FOLDER holds uw-social-history/train, a BRAT folder. Only figures are printed, so that running this does not show
anyone the notes that are set aside.
"""

import hashlib
import logging
import os
import shutil
import sys
import tempfile
from pathlib import Path

import benchreg
from benchreg_sdoh._triggers.display import macro_f1

FIGURES = ("precision", "recall", "f1", "status_f1", "exact_f1")


def is_set_aside(note: Path) -> bool:
    """Say whether a note is in the third that was not read while the rules were written."""
    return int(hashlib.sha256(note.stem.encode()).hexdigest(), 16) % 3 == 0


def figures(files: list[Path]) -> list[str]:
    """Return one row of the table for these notes and their annotations."""
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file, folder)
        findings = benchreg.run("sdoh-extraction", data=folder, options={"categories": "tobacco,alcohol,drug"})
        events = benchreg.run("n2c2-sdoh", data=folder, options={"event_types": "Tobacco,Alcohol,Drug"})
    overall = findings.metrics["overall"]
    rates = [*(overall[name] for name in FIGURES), macro_f1(findings), events.metrics["overall"]["f1"]]
    return [str(findings.fixture_count), str(overall["gold_count"]), *(f"{rate:.3f}" for rate in rates)]


def main() -> None:
    notes = Path(os.environ.get("BENCHREG_TEST_DATA", ""), "uw-social-history", "train")
    if not notes.is_dir():
        sys.exit("Set BENCHREG_TEST_DATA to the folder that holds uw-social-history/train.")
    # The corpus has a few stale quotes, on spans that are not scored, and each run would warn of them.
    logging.getLogger("benchreg").setLevel(logging.ERROR)
    files = [*notes.glob("*.txt"), *notes.glob("*.ann")]
    parts = {
        "Written on": [file for file in files if not is_set_aside(file)],
        "Set aside": [file for file in files if is_set_aside(file)],
        "All": files,
    }
    headings = ["Notes", "Count", "Gold", *FIGURES, "Macro F1", "n2c2 F1"]
    rows = [headings, ["---"] * len(headings), *([name, *figures(part)] for name, part in parts.items())]
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
