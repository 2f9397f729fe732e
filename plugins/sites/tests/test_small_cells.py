"""A reader who sees every number of a release tries to fix a count from 1 to 10.

A count is safe if other data, in which that count differs, gives the very same numbers. A search and an integer solver
look for such data, and it is then really scored and released.
"""

from collections import Counter, defaultdict
from functools import cache
from itertools import count as numbers, product
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from made_runs import MISSES, RECALL, RECALL_WITHOUT_TERMS, Made, counts, made_run
from scipy.optimize import Bounds, LinearConstraint, milp

import benchreg
from benchreg._contract.task import part_member
from benchreg_sites._release.differences import paired_differences
from benchreg_sites._release.measuring import Measurer
from benchreg_sites._release.ranges import Range, range_text
from benchreg_sites._release.small_cells import SmallCells

LABELS = [("tobacco", "current"), ("tobacco", "none"), ("alcohol", "current"), ("drug", "none")]
ON_GOLD = ["exact", "overlap", "other status", "missed"]
#: A kind of window: its label, its ward, and what each system makes of it.
ONE_SYSTEM = [(label, "a", (outcome,)) for label in LABELS for outcome in [*ON_GOLD, "invented"]]
PAIRS = [*product(ON_GOLD, repeat=2), ("invented", "invented"), ("invented", "silent"), ("silent", "invented")]
TWO_SYSTEMS_IN_GROUPS = list(product(LABELS[:3], "ab", PAIRS))
_folders = numbers()


def shown(run, min_cell=11):
    measured = Measurer(run, "system", is_exact=not min_cell).measure()
    return SmallCells(min_cell).figures(run, measured) if min_cell else [each.figure for each in measured]


def fixed_by_search(min_cell, sizes, in_one_case, metric=RECALL):
    """The (misses, gold) whose figures no other number of misses gives."""
    classes = defaultdict(list)
    for gold in sizes:
        for misses in range(min(gold, 24) + 1):
            lost = counts([0], [misses]) if in_one_case else counts([0] * misses)
            run = made_run([*counts([1] * (gold - misses)), *lost], Made(metric))
            classes[repr(shown(run, min_cell))].append((misses, gold))
    return [members[0] for members in classes.values() if len({m for m, _ in members}) == 1 and 0 < members[0][0] < 11]


@pytest.mark.parametrize("in_one_case", [False, True])
@pytest.mark.parametrize("sizes", [range(1, 29), range(132, 139)], ids=["few", "many"])
def test_a_search_fixes_no_number_of_misses(sizes, in_one_case):
    assert fixed_by_search(11, sizes, in_one_case) == []


@pytest.mark.parametrize("in_one_case", [False, True])
def test_the_standard_error_of_a_total_fixes_no_number_of_misses(in_one_case):
    assert fixed_by_search(11, [132, 138], in_one_case, MISSES) == []


def test_the_standard_error_of_a_difference_is_the_same_for_any_few_misses():
    """The variance passes the end of a band only if one system has all 43 misses of its class, and the other all 10."""
    cells, seen = SmallCells(11), set()
    for few in (1, 9, 10):
        runs = [made_run(counts(found)) for found in ([0] * 43 + [1] * 88, [1] * (131 - few) + [0] * few)]
        measured = [Measurer(run, "system", is_exact=False).measure() for run in runs]
        figures = [{each.metric: each for each in cells.figures(*pair)} for pair in zip(runs, measured, strict=True)]
        [difference] = paired_differences(*runs, measured[1], *figures, cells)
        seen.add(difference.standard_error)
        exact = benchreg.compare(*runs).comparisons[0].standard_error
        assert difference.standard_error == pytest.approx(exact, rel=0.2)
    assert len(seen) == 1


def weighted_release(misses, weight):
    """Each label has 30 flagged notes, and so many misses among 200 others, which are heavy."""
    missed = [label for label, times in enumerate(misses) for _ in range(times)]
    notes = [(label, True) for label in range(len(misses)) for _ in range(30)]
    notes += [(label, False) for label in missed + [None] * (200 - len(missed))]
    data, said = [], []
    for number, (label, is_flagged) in enumerate(notes):
        labels = [] if label is None else [f"code{label}"]
        data.append({"id": number, "labels": labels, "sampling_weight": 1 if is_flagged else weight})
        said.append({"id": number, "labels": labels * is_flagged})
    return shown(benchreg.evaluate("labels", data=data, predictions=said))


@pytest.mark.parametrize(("labels", "weight"), [(5, 5.32), (3, 2.22)])
def test_weighted_labels_do_not_show_that_each_has_at_most_ten_misses(labels, weight):
    """Their sum is the least of its class, so a limit of 10 on each would make each of them 10."""
    misses = [10] * labels
    assert weighted_release([9, 11, *misses[2:]], weight) == weighted_release(misses, weight)


def test_the_search_does_fix_them_from_exact_figures():
    assert (6, 137) in fixed_by_search(0, [136, 137], in_one_case=False)


def scored(kinds, windows, system, **arguments):
    cases, answers = [], {}
    for ((category, status), ward, outcomes), times in zip(kinds, windows, strict=True):
        outcome = outcomes[system]
        gold = {"category": category, "status": status, "start": 0, "end": 2}
        found = gold | {"end": 2 + (outcome == "overlap"), "status": "past" if outcome == "other status" else status}
        for _ in range(times):
            text = f"Window {len(cases)}"
            cases.append({"text": text, "gold": [gold] * (outcome in ON_GOLD), "ward": ward})
            answers[text] = [] if outcome in ("missed", "silent") else [found]
    return benchreg.evaluate("sdoh-extraction", data=cases, extractor=lambda text: answers[text], **arguments)


def released(kinds, windows, min_cell):
    systems = range(len(kinds[0][2]))
    folders = [Path(f"run-{next(_folders)}") for _ in systems]
    for system in systems:
        scored(kinds, windows, system, label=str(system), by="ward" if len(systems) > 1 else None, out=folders[system])
    return evolve(benchreg.release(folders, min_cell=min_cell), systems=[], release_digest="")


@cache
def one_window(label, outcome):
    return scored([(label, "a", (outcome,))], [1], 0)


def terms_of(kinds):
    """For each system and figure, what a window of each kind adds to its numerator and its denominator."""
    found = {}
    for system in range(len(kinds[0][2])):
        runs = [one_window(label, outcomes[system]) for label, _, outcomes in kinds]
        slice_metrics = part_member(runs[0].task, "statistics", "slice_metrics")
        for metric in [*runs[0].task.metrics, *slice_metrics(runs[0].report)]:
            rows = np.array([metric.terms(Counter(run.total.counts)) for run in runs]).T
            found[str(system), metric.path] = rows
            for ward in "ab" if metric.path.startswith("overall") and len(kinds[0][2]) > 1 else "":
                path = metric.path.replace("overall", f"groups.ward.{ward}")
                found[str(system), path] = rows * [own == ward for _, own, _ in kinds]
    return found


def what_is_known(kinds, release):
    """Sums of windows, each with the least and the most that it can be."""
    figures = {(figure.system, figure.metric): figure for figure in release.figures}
    known = [(np.ones(len(kinds)), *(release.cases_range or [release.cases] * 2))]
    few, enough = (0, release.min_cell - 1), (release.min_cell, np.inf)
    for key, (above, below) in terms_of(kinds).items():
        figure = figures.get(key)
        if figure and figure.counts:
            known += [(above, *figure.counts.numerator), (below - above, *figure.counts.remainder)]
        if figure and release.min_cell and (figure.withheld or not figure.counts.is_lowest):
            known.append((below > 0, *(few if figure.withheld else enough)))
        if key[1].startswith("by_") and key[1].endswith("recall") and release.min_cell:
            known.append((below > 0, *(enough if figure else few)))
    return known


def small_counts(kinds, windows):
    """Each sum of windows from 1 to 10: hits, errors, gold, predictions, and where one system alone is right."""
    terms, rows = terms_of(kinds), []
    for (system, path), (above, below) in terms.items():
        rows += [above > 0, below - above, below]
        if system == "1":
            rows += [above > terms["0", path][0], above < terms["0", path][0]]
    return [row for row in np.unique(np.array(rows, dtype=int), axis=0) if 0 < row @ windows < 11]


def alternatives(windows, known, target):
    """Windows that fit all that is known, with another value of the target, near the truth.

    The unknowns are the windows added and the windows removed.
    """
    size, random = len(windows), np.random.RandomState(0)
    rows, least, most = (np.array(column, dtype=float) for column in zip(*known, strict=True))
    fits = LinearConstraint(np.c_[rows, -rows], least - rows @ windows, most - rows @ windows)
    bounds = Bounds(0, np.r_[np.full(size, 30), windows])
    signs, tried = [1, -1], np.zeros(2 * size)
    for sign in (sign for _ in range(20) for sign in [*signs]):
        differs = LinearConstraint(sign * np.r_[target, -target], 1)
        costs = random.uniform(1, 2, 2 * size) + tried
        found = milp(costs, constraints=[fits, differs], integrality=1, bounds=bounds).x
        if found is None:
            signs.remove(sign)
        else:
            found = np.rint(found).astype(int)
            tried += found > 0
            yield windows + found[:size] - found[size:]


def fixed_by_solver(kinds, windows, min_cell=11, rescore=True):
    release = released(kinds, windows, min_cell)
    known, targets, twins = what_is_known(kinds, release), small_counts(kinds, windows), []
    assert len(targets) >= 5
    for target in targets:
        if not any(target @ twin != target @ windows for twin in twins):
            for twin in alternatives(windows, known, target):
                if not rescore or released(kinds, twin, min_cell) == release:
                    twins.append(twin)
                    break
            else:
                yield target


def random_windows(kinds, seed):
    random = np.random.RandomState(seed)
    is_right = np.array([set(outcomes) == {"exact"} for _, _, outcomes in kinds])
    common = random.randint(random.choice([14, 70], len(kinds)))
    return np.where(is_right, common, random.randint(5 if kinds is ONE_SYSTEM else 2, size=len(kinds)))


@pytest.mark.parametrize("seed", [1, 316])
def test_a_solver_fixes_no_small_count_among_slices_that_add_up(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [*fixed_by_solver(ONE_SYSTEM, random_windows(ONE_SYSTEM, seed))] == []


def test_a_solver_fixes_no_small_count_among_groups_and_differences(tmp_path, monkeypatch):
    """It works from the classes and from what is named. Matching every standard error too takes minutes."""
    monkeypatch.chdir(tmp_path)
    assert [*fixed_by_solver(TWO_SYSTEMS_IN_GROUPS, random_windows(TWO_SYSTEMS_IN_GROUPS, 0), rescore=False)] == []


def test_the_solver_does_fix_them_from_exact_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert next(fixed_by_solver(ONE_SYSTEM, random_windows(ONE_SYSTEM, 0), min_cell=0)).any()


@pytest.mark.parametrize(("misses", "is_named"), [([10] * 11, False), ([9] * 11, False), ([10] * 9 + [4, 4], True)])
def test_labels_whose_misses_would_be_pinned_by_their_total_are_left_out(misses, is_named, tmp_path):
    cases, answers = [], []
    for label, missed in enumerate(misses):
        for number in range(15 + missed):
            cases.append({"id": len(cases), "text": f"Note {len(cases)}", "labels": [f"code{label}"]})
            answers.append({"id": len(answers), "labels": [f"code{label}"] * (number < 15)})
    benchreg.run("labels", data=cases, predictions=answers, out=tmp_path / "run")
    assert ("code0" in benchreg.release(tmp_path / "run").to_json()) == is_named


@pytest.mark.parametrize(("min_cell", "hits"), [(2, [130, 139]), (5, [130, 139]), (11, [121, 131]), (20, [120, 139])])
def test_counts_are_classes_and_rates_come_from_them(min_cell, hits):
    [figure] = shown(made_run(counts([1] * 131 + [0] * 6)), min_cell)
    misses = hits[1] - hits[0]
    assert (figure.numerator_range, figure.remainder_range) == (hits, [0, misses])
    assert (figure.low, figure.high, figure.numerator) == (hits[0] / (hits[0] + misses), 1, None)


@pytest.mark.parametrize("hits", [0, 3, 17, 99, 100, 480])
@pytest.mark.parametrize("misses", [0, 10, 11, 60])
def test_a_range_holds_the_truth_and_a_value_is_close_and_never_perfect(hits, misses):
    [figure] = shown(made_run(counts([1] * (hits + 1) + [0] * misses)))
    assert figure.low <= (hits + 1) / (hits + 1 + misses) <= figure.high
    if figure.value is not None:
        assert max(figure.value - figure.low, figure.high - figure.value) <= 0.05 and 0.001 <= figure.value < 0.9995
    else:
        assert figure.high - figure.low > 0.0999


def test_a_value_that_would_read_as_perfect_or_as_no_difference_is_left_out():
    assert [Range(0.9998, 1).value(), Range(0, 0.0004).value(), Range(-0.01, 0.01).value()] == [None] * 3
    assert [range_text(*ends, is_proportion=True) for ends in [(0.9998, 1), (0, 0.0004), (0.869, 1), (0, 1)]] == [
        "at least 0.999",
        "at most 0.001",
        "at least 0.86",
        "0 to 1",
    ]


def test_many_findings_of_a_few_cases_are_withheld():
    [figure] = shown(made_run(counts([30] * 10, [40] * 10)))
    assert (figure.withheld, figure.value, figure.counts) == (True, None, None)


@pytest.mark.parametrize(("misses", "ends"), [(0, (0, 10)), (10, (0, 10)), (11, (11, 21)), (30, (22, 32))])
def test_a_total_is_its_class_even_if_it_is_zero(misses, ends):
    [figure] = shown(made_run(counts([1] * 40 + [0] * misses), Made(MISSES)))
    assert (figure.range, figure.value) == (ends, None)


def test_a_percentage_is_classed_by_its_hits():
    class Percent(Made):
        def summarise(self, total, options):
            return {"overall": {"percent": 100 * total.counts["found"] / total.counts["gold"]}}

    metric = benchreg.Metric("overall.percent", "Percent", terms=lambda own: (100 * own["found"], own["gold"]))
    assert shown(made_run(counts([1] * 3 + [0] * 40), Percent(metric)))[0].numerator_range == [0, 1000]


def test_a_metric_without_terms_has_the_range_of_its_classes_unless_a_few_cases_make_a_count():
    task = Made(RECALL_WITHOUT_TERMS)
    assert shown(made_run(counts([1] * 54 + [0] * 25), task))[0].range == (44 / 87, 54 / 77)
    assert shown(made_run(counts([9] * 3 + [0] * 30, [9] * 33), task))[0].withheld


def test_a_coarse_standard_error_stays_near_the_exact_one_and_follows_the_cases():
    single, bunched = made_run(counts([1, 1, 0] * 800), Made(RECALL)), made_run(counts([8, 8, 0] * 100, [8] * 300))
    for run in (single, bunched):
        assert 0.9 < shown(run)[0].standard_error / shown(run, 0)[0].standard_error < 1.3
    assert shown(bunched)[0].standard_error > 2 * shown(single)[0].standard_error
