"""Releasing and pooling validation samples."""

import pytest

import benchreg


def released(folder, hits, extras, misses, weight, *, others=200, label="drug", light=1, **how):
    """A release of all the flagged notes and some of the others, and the run's own figures."""
    said = [True] * (hits + extras) + [False] * others
    gold = [True] * hits + [False] * extras + [True] * misses + [False] * (others - misses)
    data, predictions = [], []
    for place, (has, flagged) in enumerate(zip(gold, said, strict=True)):
        design = {"sampling_weight": light if flagged else weight, "sampling_stratum": flagged}
        data.append({"id": place, "labels": [label] * has, **design})
        predictions.append({"id": place, "labels": [label] * flagged})
    report = benchreg.run("labels", data=data, predictions=predictions, out=folder, label="model")
    return benchreg.release(folder, out=folder.with_suffix(".json"), **how), report.figures()


@pytest.mark.parametrize("weight", [1.3, 5.32, 16])
def test_every_small_count_gives_one_release_although_the_weights_are_known(tmp_path, weight):
    seen = set()
    for misses in (0, 1, 4, 10):
        release, exact = released(tmp_path / f"run{misses}", 150, 40, misses, weight)
        figures = {figure.metric: figure for figure in release.figures}
        assert all(f.low <= exact[path] <= f.high for path, f in figures.items() if not f.withheld)
        seen.add(repr([figures[f"overall.micro_{name}"] for name in ("recall", "precision", "f1")]))
        assert figures["overall.micro_recall"].remainder_range[1] >= 11 * weight
        assert figures["overall.micro_precision"].value == pytest.approx(150 / 190, abs=0.05)
        assert release.total_weight is None
    assert len(seen) == 1


@pytest.mark.parametrize("min_cell", [0, 11])
def test_weighted_releases_verify_and_pool_by_their_cohorts(tmp_path, min_cell):
    released(tmp_path / "a", 150, 40, 30, 5.32, min_cell=min_cell)
    released(tmp_path / "b", 90, 20, 15, 2.5, min_cell=min_cell)
    assert not benchreg.verification(tmp_path / "a.json", runs=[tmp_path / "a"]).problems
    pool = benchreg.pool(tmp_path / "a.json", tmp_path / "b.json")
    recall = next(each for each in pool.pooled if each.metric == "overall.micro_recall")
    truth = 240 / (240 + 30 * 5.32 + 15 * 2.5)
    assert recall.low - 1e-12 <= truth <= recall.high + 1e-12
    assert recall.high - recall.low < 0.2
    assert any("weighted sample" in note for note in pool.notes)
    own = next(each for each in benchreg.intervals(tmp_path / "a") if each.metric == recall.metric)
    assert recall.sites[0].standard_error == pytest.approx(own.standard_error, rel=0.35 if min_cell else 1e-9)


def test_a_site_without_a_label_adds_its_whole_cohort_to_the_specificity(tmp_path):
    released(tmp_path / "a", 20, 10, 0, 3, min_cell=0)
    released(tmp_path / "b", 20, 0, 0, 4, min_cell=0, label="other")
    pool = benchreg.pool(tmp_path / "a.json", tmp_path / "b.json")
    specificity = next(each for each in pool.pooled if each.metric == "by_label.drug.specificity")
    assert specificity.value == pytest.approx((600 + 820) / (610 + 820))


def test_the_scale_of_the_weights_changes_no_range(tmp_path):
    whole = released(tmp_path / "a", 150, 40, 30, 8)[0]
    small = released(tmp_path / "b", 150, 40, 30, 8 / 1024, light=1 / 1024)[0]
    assert [(f.low, f.high) for f in small.figures] == [(f.low, f.high) for f in whole.figures]


def test_a_protected_release_never_has_the_sizes_that_are_in_the_names_of_strata(tmp_path):
    cohort = [{"id": f"n{number}", "label": int(number < 137)} for number in range(3000)]
    rows = benchreg.sample(cohort, size=300).rows
    gold = [row | {"label": int(place % 3 > 0), "ward": "ab"[place % 2]} for place, row in enumerate(rows)]
    benchreg.run("labels", data=gold, predictions=cohort, by=["sampling_stratum", "ward"], out=tmp_path / "run")
    benchreg.release(tmp_path / "run", out=tmp_path / "site.json")
    released_text = (tmp_path / "site.json").read_text()
    assert "of 3000" not in released_text
    assert "groups.ward.a" in released_text
    assert not benchreg.verification(tmp_path / "site.json", runs=[tmp_path / "run"]).problems
