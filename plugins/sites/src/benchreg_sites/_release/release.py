"""From run folders to a release."""

from __future__ import annotations

import logging
import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from benchreg import (
    ComparisonKey,
    Refusal,
    Run,
    ShapeError,
    UsageError,
    as_path,
    begins_with,
    check_output,
    digest,
    open_run,
    parse_json,
    write_file,
)
from benchreg.tools import is_run_file, read_state
from benchreg_analysis import PathChoice, flattened, load_runs, require_one_question
from benchreg_sites._release import format as files, reading, signing
from benchreg_sites._release.bounds import out_of_bounds
from benchreg_sites._release.differences import paired_differences
from benchreg_sites._release.format import PairedDifference, Release, ReleasedSystem
from benchreg_sites._release.measuring import Measurer
from benchreg_sites._release.poolable import is_positional
from benchreg_sites._release.released_options import released_options
from benchreg_sites._release.size import ReleaseSize, too_large
from benchreg_sites._release.small_cells import SmallCells

log = logging.getLogger("benchreg")
SALT_FILE = "salt.txt"

MIN_CELL = 11
#: A headline rate whose range is wider than this says little.
_WIDE = 0.2
#: A folder of format 1 or 2 shows only by this warning that its cases have a cluster.
_UNUSED_CLUSTER = "and its values repeat"
_MAX_MIN_CELL, _MAX_SITE = 1_000_000, 200


def release(
    *runs: PathChoice | Iterable[PathChoice],
    out: PathChoice | None = None,
    site: str | None = None,
    min_cell: int = MIN_CELL,
    sign: PathChoice | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Release:
    """The release of some run folders on the same cases, which is also written to `out` if that is given.

    `site` is your site's name in a pool. Counts below `min_cell` are protected, and 0 releases exact figures. `sign` is
    an OpenSSH key, whose signature goes to `out` with ".sig" added. `progress` is told how many figures of the
    run or the difference in hand are done, and of how many.
    """
    given: list[PathChoice] = flattened(runs)
    if not given or any(isinstance(each, Run) for each in given):
        raise UsageError("release takes run folders, such as benchreg.run writes with out=.")
    folders = [as_path(each, "release") for each in given]
    if type(min_cell) is not int or not 0 <= min_cell <= _MAX_MIN_CELL:
        raise UsageError(f"--min-cell takes a whole number from 0 to {_MAX_MIN_CELL:,}.")
    if site is not None and not (site.strip() and len(site) <= _MAX_SITE and site.isprintable()):
        raise UsageError(f"--site takes a name of 1 to {_MAX_SITE} printable characters.")
    if sign is not None and out is None:
        raise UsageError("A signature is of a file. Give out as well as sign.")
    target = None if out is None else _target(out, sign)
    if len(folders) > files.MAX_SYSTEMS:
        raise too_large(f"it has more than {files.MAX_SYSTEMS} systems")
    made = build_release(folders, site, min_cell, _salt, progress)
    data = made.to_dict()
    content = (files.json_text(data) + "\n").encode()
    if len(content) > files.MAX_BYTES:
        raise too_large("it is larger than 64 MiB")
    reading.require_readable(data)
    if target:
        signature = None if sign is None else signing.sign(content, sign)
        write_file(target, content)
        if signature:
            write_file(signing.signature_path(target), signature)
        elif os.path.isfile(signing.signature_path(target)):
            log.warning(f"{signing.signature_path(target)} is from an earlier release, and may not fit this one.")
    _advise(made)
    return made


def build_release(
    folders: Sequence[Path],
    site: str | None,
    min_cell: int,
    salt: Callable[[Path], str],
    progress: Callable[[int, int], None] | None = None,
) -> Release:
    """The one way in which a release is made. `salt` gives that of a folder."""
    runs = [open_run(folder) for folder in folders]
    loaded = load_runs(runs)
    require_one_question(loaded)
    _require_same_options(runs)
    _require_releasable(runs)
    cells = SmallCells(min_cell) if min_cell else None
    if cells:
        _require_people_as_units(runs)
    names = [each.name for each in loaded]
    measurers = []
    size = ReleaseSize(is_exact=not cells)
    for run, name in zip(runs, names, strict=True):
        measurers.append(Measurer(run, name, is_exact=not cells, fewest_cases=min_cell))
        size.add(name, measurers[-1].paths())
    exact = []
    shown = []
    for run in runs:
        measured = measurers.pop(0).measure(progress)
        figures = cells.figures(run, measured) if cells else [each.figure for each in measured]
        exact.append(measured)
        shown.append({figure.metric: figure for figure in figures})
    for each in loaded:
        for alarm in each.alarms:
            log.warning(f"{each.name}: {alarm}")
    first, metadata = runs[0], runs[0].report.metadata
    differences: list[PairedDifference] = []
    for place in range(1, len(runs)):
        differences += paired_differences(first, runs[place], exact[place], shown[0], shown[place], cells, progress)
    paths = {path for own in shown for path in own} if cells else None
    made = Release(
        site=site,
        suite=first.report.suite,
        task=metadata["task"],
        task_version=metadata["task_version"],
        options=released_options(first.task, ComparisonKey.of(first.report).options, paths),
        card=first.card,
        cluster=first.row_clusters.name if first.row_clusters else first.cluster,
        min_cell=min_cell,
        rounded_to=cells.step if cells else 0,
        cases=None if cells else len(first.cases),
        # Weighted classes do not end where those of cases do, so the two together could pin a count.
        cases_range=[*map(int, cells.class_of(len(first.cases)))] if cells and not first.weights else None,
        is_weighted=first.weights is not None,
        total_weight=math.fsum(case.weight or 0 for case in first.cases) if first.weights and not cells else None,
        systems=[_system(*each, paths) for each in zip(runs, names, folders, map(salt, folders), strict=True)],
        figures=[figure for own in shown for figure in own.values()],
        differences=differences,
    )
    return files.sealed(made)


def _require_same_options(runs: Sequence[Run]) -> None:
    """A release states one set of options, so those that `compare` lets differ may not."""
    for run in runs[1:]:
        changes = ComparisonKey.of(runs[0].report).changes(ComparisonKey.of(run.report))
        if "options" in changes:
            cause = f"one release cannot hold runs with different options: {changes['options']}"
            raise Refusal("runs_not_comparable", cause, "make a release of each")


def _advise(made: Release) -> None:
    """Tell the site what limits its release's use."""
    if any(is_positional(system.name) and not system.code for system in made.systems):
        log.warning("These runs have one name, so `pool` cannot tell them apart. Run each with a --label of its own.")
    if not made.min_cell:
        log.warning("With --min-cell 0 the figures are exact, and counts as small as 1 can be read from them.")
        return
    headlines = [figure for figure in made.figures if figure.is_headline]
    advice = "Add cases or, if your agreement allows exact figures, give --min-cell 0."
    if headlines and all(figure.withheld for figure in headlines):
        log.warning(f"Every headline figure is withheld, as it rests on too few people or cases. {advice}")
    wide = [f.label for f in headlines if f.is_proportion and f.range and f.range.high - f.range.low > _WIDE]
    if wide:
        names = ", ".join(dict.fromkeys(wide))
        log.warning(f"The counts are so small that the ranges of these are wider than {_WIDE}: {names}. {advice}")


def read_salt(folder: Path) -> str | None:
    """The salt of a run that has been released."""
    try:
        salt = (folder / SALT_FILE).read_text("ascii", "replace").strip()
    except FileNotFoundError:
        return None
    except OSError:
        salt = ""
    if not re.fullmatch("[0-9a-f]{64}", salt):
        fix = "restore it, or delete it and give up the audit of earlier releases"
        raise Refusal("run_folder_invalid", f"{folder / SALT_FILE} is damaged or cannot be read", fix)
    return salt


def _salt(folder: Path) -> str:
    salt = read_salt(folder)
    if not salt:
        salt = os.urandom(32).hex()
        write_file(folder / SALT_FILE, f"{salt}\n".encode(), private=True)
    return salt


def _target(out: PathChoice, key: PathChoice | None) -> Path:
    path = as_path(out, "--out")
    if is_run_file(path):
        raise UsageError(f"--out would replace {path}, which is a run's own file. Name another.")
    keys = [] if key is None else [as_path(key, "--sign")]
    check_output(path, "--out", "a release", _is_release, reads=keys)
    if keys:
        is_signature = begins_with(b"-----BEGIN SSH SIGNATURE-----")
        check_output(signing.signature_path(path), "--sign", "a signature", is_signature, reads=keys)
    return path


def _is_release(path: Path) -> bool:
    """A JSON tool may have put its keys in any order."""
    try:
        content = parse_json(reading.read_bytes(path))
    except (Refusal, ShapeError):
        return False
    return isinstance(content, dict) and content.get("kind") == files.KIND


def _require_releasable(runs: Sequence[Run]) -> None:
    if len({(run.cluster, run.row_clusters is None) for run in runs}) > 1:
        raise Refusal("runs_not_comparable", "the runs differ in their --cluster", "make them with the same one")
    for run in runs:
        if not run.is_current:
            cause = f"{run.report.model_name} was scored by another version of its task, which may count otherwise"
            raise Refusal("run_outdated", cause, "run it again, or install that version")
        problem = next(out_of_bounds(run.task, run.report.figures().items()), None)
        if problem:
            raise Refusal("report_invalid", problem, "fix the task's scoring, or its figure_bounds")


def _require_people_as_units(runs: Sequence[Run]) -> None:
    """Sixty notes may be those of three people, so a run that set its data's own cluster aside cannot be protected."""
    for run in runs:
        if run.split_cluster or any(_UNUSED_CLUSTER in doubt for doubt in run.doubts):
            cause = f"the cases of {run.report.model_name} have an ID that repeats, and the run has other units"
            fix = "make the run again without --cluster, so that small counts are counted in people"
            raise Refusal("run_not_clustered", cause, fix)


def _system(run: Run, name: str, folder: Path, salt: str, paths: set[str] | None) -> ReleasedSystem:
    metadata = run.report.metadata
    return ReleasedSystem(
        name=name,
        version=metadata.get("extractor_version"),
        options=released_options(run.task, metadata.get("extractor_options", {}), paths),
        code=read_state(folder).code,
        commitment=digest([salt, metadata["report_digest"]]),
        has_warnings=bool(run.alarms() or run.doubts),
    )
