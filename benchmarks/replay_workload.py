"""Replay tables of any size, for timing: `python benchmarks/replay_workload.py FOLDER REVISIONS [DAYS]`."""

from __future__ import annotations

import csv
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

REPORTS_PER_EVENT = 500
_HISTORIES = (
    ("corroborated",),
    ("corroborated",),
    ("unverified",),
    ("unverified", "corroborated"),
    ("unverified", "corroborated"),
    ("unverified", "withdrawn"),
    ("unverified", "corroborated", "withdrawn"),
)


def write_tables(folder: Path, revisions: int, days: int = 365, *, seed: int = 0, shuffled: bool = False) -> list[Path]:
    """Write reports.csv with exactly this many revisions, links.csv and events.csv, and return their paths.

    A report has one to three revisions, and one in ten has no event. Rows come by day, as a feed logs them, unless they
    are `shuffled`. Replay them with `--data FOLDER --set days=DAYS`.
    """
    chance = random.Random(seed)
    ready_days = [chance.randint(1, days) for _ in range(max(1, revisions // (2 * REPORTS_PER_EVENT)))]
    rows: list[tuple[str, int, int, str, str, str]] = []
    links = []
    while len(rows) < revisions:
        report_id = f"r{chance.getrandbits(16):04x}{len(links):07}"
        event = chance.randrange(len(ready_days))
        links.append((report_id, f"event-{event}" if chance.random() < 0.9 else ""))
        day = ready_days[event] + chance.randint(-3, 30)
        source = f"source-{chance.randrange(40)}"
        for revision, evidence in enumerate(chance.choice(_HISTORIES)[: revisions - len(rows)], 1):
            rows.append((report_id, revision, min(max(day, 1), days), evidence, source, f"place-{event}"))
            day += chance.randint(0, 5)
    if shuffled:
        chance.shuffle(rows)
        chance.shuffle(links)
    else:
        rows.sort(key=lambda row: row[2])
    events = [(f"event-{event}", day) for event, day in enumerate(ready_days)]
    folder.mkdir(parents=True, exist_ok=True)
    return [
        _write(folder / "reports.csv", "report_id revision available_day evidence source location", rows),
        _write(folder / "links.csv", "report_id event_id", links),
        _write(folder / "events.csv", "event_id ready_day", events),
    ]


def write_news(folder: Path, revisions: int, days: int = 365) -> list[Path]:
    """The same tables with two or three events for a third of the linked reports, and alerts.csv.

    That has an alert for every report, on its first day, each with a confidence of its own.
    """
    tables = write_tables(folder, revisions, days)
    reports, links, events = (list(csv.reader(path.read_text(encoding="utf-8").splitlines()[1:])) for path in tables)
    chance = random.Random(0)
    for report_id, event_id in list(links):
        if event_id and chance.random() < 1 / 3:
            others = {chance.choice(events)[0] for _ in range(chance.randint(1, 2))} - {event_id}
            links += [[report_id, other] for other in sorted(others)]
    _write(tables[1], "report_id event_id", links)
    alerts = [(report_id, day, chance.random()) for report_id, revision, day, *_ in reports if revision == "1"]
    return [*tables, _write(folder / "alerts.csv", "report_id day confidence", alerts)]


def _write(path: Path, header: str, rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split())
        writer.writerows(rows)
    return path


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    write_tables(Path(sys.argv[1]), *map(int, sys.argv[2:]))
