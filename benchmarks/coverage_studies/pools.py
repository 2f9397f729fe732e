"""Studies that pool several sites' releases."""

import math
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

import benchreg
from benchreg import Card
from benchreg_sites._release.differences import paired_differences
from benchreg_sites._release.format import Release, ReleasedSystem, sealed
from benchreg_sites._release.measuring import Measurer
from benchreg_sites._release.small_cells import SmallCells
from coverage_studies.runs import RECALL, Notes, chances, notes_run


def site_release(site, runs, min_cell):
    """What `benchreg.release` makes of these runs, which have no folders."""
    cells = SmallCells(min_cell) if min_cell else None
    shown, systems = [], []
    for name, run in enumerate(runs):
        measured = Measurer(run, str(name), is_exact=not cells).measure()
        [figure] = cells.figures(run, measured) if cells else [each.figure for each in measured]
        shown.append({figure.metric: figure})
        own = {"name": str(name), "code": str(name), "commitment": f"{site} {name}"}
        systems.append(ReleasedSystem(**own, version=None, options={}, has_warnings=False))
    study = {"suite": "", "task": Notes.name, "task_version": 1, "options": {}, "card": Card(), "cluster": None}
    release = Release(
        **study,
        site=site,
        min_cell=min_cell,
        rounded_to=min_cell,
        cases=None,
        systems=systems,
        figures=[figure for own in shown for figure in own.values()],
        differences=[*paired_differences(*runs, measured, *shown, cells)] if len(runs) == 2 else [],
    )
    return sealed(release)


def pooled(releases):
    with tempfile.TemporaryDirectory() as folder:
        for release in releases:
            Path(folder, release.site).write_text(release.to_json())
        found = benchreg.pool(sorted(Path(folder).iterdir()))
    effects = (found.differences or found.pooled)[0].random_effects
    return effects.estimate, effects.low, effects.high, None


@cache
def simple_site(site, hits, min_cell):
    return site_release(site, [notes_run((np.arange(30) < hits).astype(int), np.ones(30, dtype=int))], min_cell)


def site_chances(random, sites, typical, spread):
    """Each site's own recall. `spread` is the standard deviation of their log-odds."""
    return 1 / (1 + np.exp(-random.normal(math.log(typical / (1 - typical)), spread, sites)))


def pooled_recall(sites, typical, spread, min_cell, random):
    hits = random.binomial(30, site_chances(random, sites, typical, spread)).tolist()
    return pooled(simple_site(f"site{place}", own, min_cell) for place, own in enumerate(hits))


def pooled_bunched_recall(sites, random):
    releases = []
    for place, chance in enumerate(site_chances(random, sites, 0.9, 0.5)):
        gold = 1 + random.poisson(2, 30)
        run = notes_run(random.binomial(gold, chances(random, 30, 0.2, chance)), gold)
        releases.append(site_release(f"site{place}", [run], 0))
    return pooled(releases)


@cache
def paired_site(site, gained, lost):
    place, gold = np.arange(30), np.ones(30, dtype=int)
    first, later = place >= gained, (place < gained) | (place >= gained + lost)
    return site_release(site, [notes_run(found.astype(int), gold) for found in (first, later)], 0)


def pooled_difference(sites, random):
    """The second system gains 7% of the notes at the average site, and loses 2%."""
    gains = random.beta(7, 93, sites)
    changes = [random.multinomial(30, [gain, 0.02, 0.98 - gain]).tolist() for gain in gains]
    return pooled(paired_site(f"site{place}", gained, lost) for place, (gained, lost, _) in enumerate(changes))


SITUATIONS = {}
for sites in (5, 10, 20):
    pool = f"Pool of {sites} sites of 30"
    SITUATIONS |= {
        f"{pool}: recall 0.9 at every site": (partial(pooled_recall, sites, 0.9, 0, 0), 0.9),
        f"{pool}: recall 0.9, spread 0.5": (partial(pooled_recall, sites, 0.9, 0.5, 0), 0.9),
        f"{pool}: recall 0.8, spread 1": (partial(pooled_recall, sites, RECALL, 1, 0), RECALL),
        f"{pool}: recall 0.8, spread 1, protected": (partial(pooled_recall, sites, RECALL, 1, 11), RECALL),
        f"{pool}: three findings a note, correlation 0.2": (partial(pooled_bunched_recall, sites), 0.9),
        f"{pool}: a difference of 0.05": (partial(pooled_difference, sites), 0.05),
    }
