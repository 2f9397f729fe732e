"""An attacker who sees every number of a release tries to fix a count from 1 to 10.

A count is safe if other data, in which that count differs, gives the very same numbers. A search and an integer solver
look for such data, and it is then really scored and released.
"""

from collections import Counter, defaultdict
from itertools import count as numbers
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from attrs import evolve
from made_runs import MISSES, RECALL, RECALL_WITHOUT_TERMS, Made, counts, made_run
from scipy.optimize import Bounds, LinearConstraint, milp

import benchreg
from benchreg._release.measuring import measure
from benchreg._release.small_cells import SmallCells
from benchreg._stats.figures import slice_metrics
from benchreg_sdoh import SDOHBenchmarkCase, SDOHGoldFinding

LABELS = [("tobacco", "current"), ("tobacco", "none"), ("alcohol", "current"), ("drug", "none")]
OUTCOMES = ["exact", "overlap", "other status", "missed", "invented"]
KINDS = [(*label, outcome) for label in LABELS for outcome in OUTCOMES]
_folders = numbers()


def shown(run, min_cell=11):
    figures = [
        SmallCells(min_cell, "known").figure(m, run) if min_cell else m.figure
        for m in measure(run, "system", is_exact=not min_cell)
    ]
    return tuple(filter(None, figures))


def fixed_by_search(min_cell, sizes, in_one_case):
    """The (misses, gold) whose figures no other number of misses gives."""
    classes = defaultdict(list)
    for gold in sizes:
        for misses in range(min(gold, 24) + 1):
            lost = counts([0], [misses]) if in_one_case else counts([0] * misses)
            classes[shown(made_run([*counts([1] * (gold - misses)), *lost]), min_cell)].append((misses, gold))
    return [members[0] for members in classes.values() if len({m for m, _ in members}) == 1 and 0 < members[0][0] < 11]


@pytest.mark.parametrize("in_one_case", [False, True])
@pytest.mark.parametrize("sizes", [range(1, 29), range(132, 139)], ids=["few", "many"])
def test_a_search_fixes_no_number_of_misses(sizes, in_one_case):
    assert fixed_by_search(11, sizes, in_one_case) == []


def test_the_search_does_fix_them_from_exact_figures():
    assert (6, 137) in fixed_by_search(0, [136, 137], in_one_case=False)


def extract(text):
    category, status, outcome, _ = text.split(",")
    if outcome != "missed":
        status = "past" if outcome == "other status" else status
        yield {"category": category, "status": status, "start": 0, "end": 2 + (outcome == "overlap")}


def scored(windows, **arguments):
    cases = [
        SDOHBenchmarkCase(f"{c},{s},{outcome},{n}", [] if outcome == "invented" else [SDOHGoldFinding(c, s, 0, 2)])
        for (c, s, outcome), times in zip(KINDS, windows, strict=True)
        for n in range(times)
    ]
    return benchreg.evaluate("sdoh-extraction", data=cases, extractor=extract, **arguments)


def released(windows, min_cell=11):
    folder = Path(f"run-{next(_folders)}")
    run = scored(windows, out=folder)
    return run, benchreg.release(folder, min_cell=min_cell)


def numbers_of(release):
    return evolve(release, systems=[], release_digest="")


@pytest.fixture(scope="module")
def kinds():
    """A run of one window of each kind. Every count of a report is a weighted sum of theirs."""
    return [scored(row) for row in np.eye(len(KINDS), dtype=int)]


def what_is_known(run, release, kinds):
    """Sums of windows, each with the least and the most steps that it rounds to."""
    figures, step = {figure.metric: figure for figure in release.figures}, release.rounded_to
    known = [(np.ones(len(KINDS)), release.cases // step, release.cases // step)]
    for metric in [*run.task.metrics, *slice_metrics(run)]:
        above, below = np.array([metric.terms(Counter(kind.total.counts)) for kind in kinds]).T
        if (figure := figures.get(metric.path)) and not figure.withheld:
            known += [
                (row, n // step, n // step) for row, n in ((above, figure.numerator), (below, figure.denominator))
            ]
            known += [(below > 0, 2, None)]
        else:
            known += [(below > 0, 0, 1)]
    return known


def alternatives(windows, known, target, step):
    """Windows and cuts that fit all that is known, with another value of the target, near the truth.

    The unknowns are the windows added, the windows removed, and the cuts.
    """
    size, cuts = len(KINDS), np.eye(2 + max(least for _, least, _ in known))
    limits = []
    for row, least, most in known:
        change, now = np.r_[row, -1.0 * row], row @ windows
        limits += [(np.r_[change, -cuts[least - 1]], step * (least - 1) - now, np.inf)] if least else []
        limits += [(np.r_[change, -cuts[most]], -np.inf, step * most - now - 1)] if most is not None else []
    fits, random = LinearConstraint(*map(np.array, zip(*limits, strict=True))), np.random.RandomState(0)
    lowest, highest = (np.full(len(cuts), (step + 1) // 2 + sign * (step // 5)) for sign in (-1, 1))
    bounds = Bounds(np.r_[np.zeros(2 * size), lowest], np.r_[np.full(size, 30), windows, highest])
    signs = [1, -1]
    for sign in (sign for _ in range(12) for sign in [*signs]):
        differs = LinearConstraint(sign * np.r_[target, -target, 0 * lowest], 1)
        costs = np.r_[random.uniform(1, 4, 2 * size), 0 * lowest]
        if (found := milp(costs, constraints=[fits, differs], integrality=1, bounds=bounds).x) is None:
            signs.remove(sign)
        else:
            found = np.rint(found).astype(int)
            yield windows + found[:size] - found[size : 2 * size], found[2 * size :].tolist()


def small_counts(run, kinds):
    own = [kind.report.figures() for kind in kinds]
    small = [path for path, value in run.report.figures().items() if type(value) is int and 0 < value < 11]
    return {path: np.array([figures[path] for figures in own]) for path in small}


def fixed_by_solver(windows, kinds, min_cell=11):
    run, release = released(windows, min_cell)
    known, targets, twins = what_is_known(run, release, kinds), small_counts(run, kinds), []
    assert len(targets) >= 5
    for path, target in targets.items():
        if not any(target @ twin != target @ windows for twin in twins):
            for twin, cuts in alternatives(windows, known, target, release.rounded_to):
                with patch.object(SmallCells, "cut", side_effect=cuts.__getitem__):
                    if numbers_of(released(twin, min_cell)[1]) == numbers_of(release):
                        twins.append(twin)
                        break
            else:
                yield path


def random_windows(seed):
    random = np.random.RandomState(seed)
    return np.concatenate([[random.randint(random.choice([14, 70])), *random.randint(5, size=4)] for _ in LABELS])


@pytest.mark.parametrize("seed", [58, 316])
def test_a_solver_fixes_no_small_count_among_slices_that_add_up(seed, kinds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [*fixed_by_solver(random_windows(seed), kinds)] == []


def test_the_solver_does_fix_them_when_counts_are_not_rounded(kinds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(SmallCells, "step", 1)
    assert next(fixed_by_solver(random_windows(0), kinds, min_cell=1))


@pytest.mark.parametrize("min_cell", [2, 5, 11, 20])
def test_counts_are_multiples_and_rates_come_from_them(min_cell):
    [figure] = shown(made_run(counts([1] * 131 + [0] * 6)), min_cell)
    assert figure.numerator % min_cell == figure.denominator % min_cell == 0
    assert figure.value == figure.numerator / figure.denominator != 131 / 137


def test_many_findings_of_a_few_cases_are_withheld():
    [figure] = shown(made_run(counts([30] * 10, [40] * 10)))
    assert (figure.withheld, figure.value, figure.denominator) == (True, None, None)


@pytest.mark.parametrize(("misses", "total"), [(0, None), (10, None), (14, None), (19, 22), (30, 33)])
def test_a_total_below_the_limit_is_withheld_even_if_it_is_zero(misses, total):
    assert shown(made_run(counts([1] * 40 + [0] * misses), Made(MISSES)))[0].value == total


def test_a_metric_without_terms_comes_from_rounded_tallies_unless_a_small_count_bears_on_it():
    task = Made(RECALL_WITHOUT_TERMS)
    assert shown(made_run(counts([1] * 54 + [0] * 25), task))[0].value == 55 / 77
    assert shown(made_run(counts([1] * 9 + [0] * 30), task))[0].withheld


def test_a_coarse_standard_error_stays_near_the_exact_one_and_follows_the_cases():
    single, bunched = made_run(counts([1, 1, 0] * 800), Made(RECALL)), made_run(counts([8, 8, 0] * 100, [8] * 300))
    for run in (single, bunched):
        assert 0.8 < shown(run)[0].standard_error / shown(run, 0)[0].standard_error < 1.3
    assert shown(bunched)[0].standard_error > 2 * shown(single)[0].standard_error


def test_the_cuts_are_those_that_the_solver_assumes_and_keep_counts_in_order():
    cells = SmallCells(11, "secret")
    rounded = [*map(cells.rounded, range(1000))]
    assert {cells.cut(steps) for steps in range(90)} == {4, 5, 6, 7, 8} and rounded == sorted(rounded)
    assert rounded != [*map(SmallCells(11, "another").rounded, range(1000))]
