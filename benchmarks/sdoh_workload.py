"""SDOH inputs of any size, for timing, made from real notes. Files are written to the working directory."""

import json
import logging
import random
from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import benchreg
import benchreg_sdoh

Finding = tuple[str, str, int, int]

_SUBSTANCES = ("tobacco", "alcohol", "drug")
_KEYS = ("category", "status", "start", "end")


class Window(NamedTuple):
    text: str
    gold: list[Finding]
    predicted: list[Finding]

    def record(self) -> dict[str, object]:
        return {"text": self.text, "gold": [dict(zip(_KEYS, finding, strict=True)) for finding in self.gold]}


@cache
def _notes(folder: Path) -> list[Window]:
    """The real notes with their substance gold, and the bundled rules' predictions."""
    logging.getLogger("benchreg").setLevel(logging.ERROR)
    saved = Path("gold.jsonl")
    options = {"categories": _SUBSTANCES}
    benchreg.run("sdoh-extraction", data=folder, predictions=folder, options=options, save_predictions=saved)
    notes = []
    for record in map(json.loads, saved.read_text(encoding="utf-8").splitlines()):
        text = (folder / f"{record['id']}.txt").read_bytes().decode()
        gold = [tuple(finding[key] for key in _KEYS) for finding in record["findings"]]
        notes.append(Window(text, gold, [(f.category, f.status, *f.span) for f in benchreg_sdoh.extract_sdoh(text)]))
    return notes


def real_windows(folder: Path, count: int) -> Iterator[Window]:
    """The notes over and over, each with a last line of its own, so that no two are equal."""
    for number, note in enumerate(islice(cycle(_notes(folder)), count)):
        yield note._replace(text=f"{note.text}\nVisit {number}.")


def crowded_window() -> Window:
    """256 gold and 256 predicted findings of one determinant, every pair of which overlaps."""
    chance = random.Random(0)

    def findings() -> list[Finding]:
        statuses = chance.choices(("current", "past", "none"), k=256)
        return [("tobacco", status, chance.randrange(500), chance.randrange(501, 1001)) for status in statuses]

    return Window("x" * 1000, findings(), findings())


def write_manifest(folder: Path, count: int) -> Path:
    """A manifest, the one form that the peer reads. Its flags are those that the form demands."""
    cases = [window.record() for window in real_windows(folder, count)]
    path = Path(f"manifest-{count}.json")
    path.write_text(json.dumps({"schema_version": 1, "synthetic": True, "contains_real_phi": False, "cases": cases}))
    return path


def write_json_lines(folder: Path, count: int) -> Path:
    path = Path(f"windows-{count}.jsonl")
    with path.open("w") as file:
        for number, window in enumerate(real_windows(folder, count)):
            print(json.dumps({"id": f"window-{number}", **window.record()}), file=file)
    return path


def write_study(folder: Path, count: int, patients: int) -> tuple[Path, list[Path]]:
    """Windows of so many patients at three sites, and two systems' predictions: each drops a tenth of the rules'."""
    chance, data = random.Random(0), Path(f"study-{count}.jsonl")
    systems = [Path(f"system-{number}-{count}.jsonl") for number in (1, 2)]
    windows = list(real_windows(folder, count))
    chance.shuffle(windows)
    with data.open("w") as file:
        for number, window in enumerate(windows):
            about = {"id": f"window-{number}", "patient_id": number % patients, "site": "ABC"[number % patients % 3]}
            print(json.dumps({**about, **window.record()}), file=file)
    for path in systems:
        with path.open("w") as file:
            for number, window in enumerate(windows):
                kept = [dict(zip(_KEYS, row, strict=True)) for row in window.predicted if chance.random() > 0.1]
                print(json.dumps({"id": f"window-{number}", "findings": kept}), file=file)
    return data, systems


def write_long_window(folder: Path, size: int) -> Path:
    """One window of `size` characters: the notes end to end."""
    corpus = "\n".join(note.text for note in _notes(folder)).encode("ascii", "ignore").decode()
    path = Path(f"long-{size}.jsonl")
    path.write_text(json.dumps({"id": "long", "text": (corpus * (size // len(corpus) + 1))[:size], "gold": []}))
    return path


def ready_runs(windows: list[Window]) -> list[Callable[[], object]]:
    """Our run and openmed's over the same cases, with predictions looked up and not made. Their results must agree."""
    from openmed.clinical import sdoh as peers_findings
    from openmed.eval.suites import sdoh_extraction as peer

    def prepared(suite, finding_class) -> Callable[[], object]:
        cases = [suite.SDOHBenchmarkCase(w.text, tuple(suite.SDOHGoldFinding(*row) for row in w.gold)) for w in windows]
        unscored = {"value": "value", "extent": None, "temporality": None}
        answers = {
            window.text: [
                finding_class(category=category, status=status, span=(start, end), **unscored, **extra[suite])
                for category, status, start, end in window.predicted
            ]
            for window in windows
        }
        return lambda: suite.run_sdoh_extraction_benchmark(cases, extractor=answers.__getitem__)

    extra = {benchreg_sdoh: {}, peer: {"score": 1.0}}
    runs = [prepared(benchreg_sdoh, benchreg_sdoh.SDOHFinding), prepared(peer, peers_findings.SDOHFinding)]
    ours, theirs = (run() for run in runs)
    assert ours.metadata["prediction_digest"] == theirs.metadata["prediction_digest"]
    assert theirs.metrics["overall"].items() <= ours.metrics["overall"].items()
    return runs
