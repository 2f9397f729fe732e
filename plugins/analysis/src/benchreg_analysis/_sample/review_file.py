"""The file that reviewers fill in."""

from __future__ import annotations

import csv
import io
import json
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from benchreg import guard_formulas

log = logging.getLogger("benchreg")

DESIGN_COLUMNS = ("sampling_weight", "sampling_stratum")
SUFFIXES = (".csv", ".jsonl")
#: The heading of texts that had to be changed. A run does not take them for the texts that the system read.
_SHOWN_TEXT = "for_reading"
_GUARDS = re.compile(r"(?:^|(?<=[;\r\n]))'+")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def review_bytes(rows: Sequence[Mapping[str, Any]], suffix: str) -> bytes:
    """JSON Lines with every cell as it is, or CSV in which no cell can be taken for a formula."""
    if suffix == ".jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows).encode()
    changed = set()
    lines = []
    for row in rows:
        cells = [_guarded(str(cell)) for cell in row.values()]
        changed |= {name for name, cell in zip(row, cells, strict=True) if cell != str(row[name])}
        lines.append(cells)
    headings = [_SHOWN_TEXT if name == "text" and name in changed else _guarded(name) for name in rows[0]]
    if "text" in changed:
        log.info(f"Some texts were changed so that a spreadsheet runs no formula, so their column is {_SHOWN_TEXT}.")
    if "id" in changed:
        log.warning("Some IDs look like formulas, and now start with an apostrophe. Remove it before you score them.")
    page = io.StringIO()
    csv.writer(page).writerows([headings, *lines])
    # With the mark, a spreadsheet reads the file as UTF-8.
    return page.getvalue().encode("utf-8-sig", errors="replace")


def _guarded(cell: str) -> str:
    return guard_formulas(_CONTROL.sub(" ", cell))


def _bare(cell: object) -> str:
    """What is the same in a cell of the cohort and in its copy in either kind of file."""
    text = _CONTROL.sub(" ", str(cell))
    return _GUARDS.sub("", text)


def is_unreviewed(path: Path, cohort: Mapping[str, Mapping[str, str]]) -> bool:
    """Whether a file is a sample that no reviewer has filled in: every cell but the design's is the cohort's own."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if path.suffix.lower() == ".jsonl":
                rows = [dict(json.loads(line)) for line in file]
            else:
                rows = list(csv.DictReader(file))
    except (ValueError, TypeError, RecursionError, csv.Error):
        return False
    by_id = {_bare(case_id): cells for case_id, cells in cohort.items()}
    for row in rows:
        cells = by_id.get(_bare(row.get("id")))
        if cells is None or not all(name in row for name in DESIGN_COLUMNS):
            return False
        own = {_bare(name): _bare(cell) for name, cell in cells.items()}
        own[_SHOWN_TEXT] = own.get("text", "")
        for name, cell in row.items():
            if name not in DESIGN_COLUMNS and own.get(_bare(name)) != _bare(cell):
                return False
    return bool(rows)
