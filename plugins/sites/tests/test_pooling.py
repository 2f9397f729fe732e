"""What a pool of protected releases says, what it refuses, and which names a release gives."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from made_runs import made_run
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from scipy.stats import binom, norm
from test_release import by_metric, forge, key, labelled_site, needs_ssh, site

import benchreg
from benchreg import Metric, Parts, Tally, Task
from benchreg_sites._release.measuring import Measurer
from benchreg_sites._release.mixed_model import mixed_model
from benchreg_sites._release.release import release
from benchreg_sites._release.small_cells import SmallCells

pytestmark = pytest.mark.usefixtures("toy")


def span_site(name, hits, misses, extras, **arguments):
    span, kinds = {"label": "need", "start": 0, "end": 4}, "h" * hits + "m" * misses + "e" * extras
    gold = [{"id": n, "text": f"Rent, {name} {n}", "spans": [span] * (kind != "e")} for n, kind in enumerate(kinds)]
    said = [{"id": n, "spans": [span] * (kind != "m")} for n, kind in enumerate(kinds)]
    benchreg.run("spans", data=gold, predictions=said, label="system", out=name)
    return by_metric(benchreg.release(name, out=f"{name}.json", **arguments).figures, "system")


def coded_run(folder, codes, patients=None, **arguments):
    gold = [
        {"id": n, "text": f"Note {n}", "labels": [code], "patient_id": patients[n] if patients else n}
        for n, code in enumerate(codes)
    ]
    said = [{"id": n, "labels": [code if n % 7 else "cough"]} for n, code in enumerate(codes)]
    return benchreg.evaluate("labels", data=gold, predictions=said, out=folder, **arguments)


def test_precision_recall_and_f1_come_from_the_same_classes():
    figures = span_site("a", 17, 3, 14)
    assert figures["overall.exact_recall"].range == (11 / 21, 1)
    assert figures["overall.exact_precision"].range == (11 / 32, 21 / 32)
    assert figures["overall.exact_f1"].range == (22 / (22 + 10 + 21), 42 / (42 + 11))


@pytest.mark.parametrize("form", ["table", "markdown", "latex"])
def test_a_pool_of_small_sites_shows_ranges_and_no_perfect_score(cli, form):
    for name, counts in {"a": (19, 3, 0), "b": (30, 3, 0), "c": (20, 3, 9)}.items():
        span_site(name, *counts)
    printed = cli("pool", "a.json", "b.json", "c.json", "--format", form, "--html", "page.html").stdout
    for text in (printed, Path("page.html").read_text("utf-8")):
        assert "at least 0.59" in text and "1.000" not in text and "0.000" not in text
    recall = by_metric(benchreg.pool("a.json", "b.json", "c.json").pooled, "system")["overall.exact_recall"]
    assert (recall.value, recall.low, recall.high, recall.random_effects.estimate) == (None, 44 / 74, 1, None)
    assert recall.random_effects.low < recall.random_effects.range_low


def test_a_release_of_format_1_pools_as_ranges():
    shutil.copy(Path(__file__).parents[3] / "tests" / "stored" / "release-v1.json", "a.json")
    shutil.copy("a.json", "b.json")

    def another_site(content):
        content["site"] = "south"
        for system in content["systems"]:
            system["commitment"] += "0"

    forge("b.json", another_site)
    pooled = benchreg.pool("a.json", "b.json").pooled[0]
    assert (pooled.value, pooled.low, pooled.high) == (None, 47 / 96, 63 / 80)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"code": "sha256:other"}, "code of"), ({"version": "9"}, "version of"), ({"options": {"k": 1}}, "option k of")],
)
def test_a_pool_refuses_another_system_under_one_name(change, cause):
    site("a"), site("b", 200)
    forge("b.json", lambda content: content["systems"][0].update(change))
    with pytest.raises(benchreg.Refusal, match=f"{cause} counter differs between sites: a against b"):
        benchreg.pool("a.json", "b.json")


@pytest.mark.parametrize(("labels", "cause"), [((None, None), "only by its place"), ("xy", "no system has the same")])
def test_a_pool_refuses_systems_that_no_name_matches(labels, cause):
    for name, label in zip("ab", labels, strict=True):
        for folder in ("one", "two"):
            coded_run(f"{name}/{folder}", ["cough", "rash"] * 20, label=label)
        benchreg.release(f"{name}/one", f"{name}/two", out=f"{name}.json")
    with pytest.raises(benchreg.Refusal, match=cause):
        benchreg.pool("a.json", "b.json")


def test_a_site_without_a_label_still_adds_to_its_specificity():
    labelled_site("a", "xxyz", "xzyz", "xxyz")
    labelled_site("b", "xxyy", "xxyx", "xxyy")
    assert by_metric(benchreg.pool("a.json", "b.json").pooled, "first")["by_label.z.specificity"].value == 6 / 7


@pytest.mark.parametrize(("people", "is_named"), [(10, False), (11, True)])
def test_a_label_is_named_only_if_enough_patients_have_it(people, is_named):
    patients = [*range(100, 200), *(n % people for n in range(40))]
    coded_run("run", ["cough", "rash"] * 50 + ["quillosis"] * 40, patients)
    release = benchreg.release("run")
    figures = by_metric(release.figures, release.systems[0].name)
    assert ("quillosis" in release.to_json()) == is_named and figures["overall.macro_f1"].withheld != is_named
    assert figures["overall.accuracy"].denominator_range[0] > 100


def test_a_macro_average_has_the_mean_range_of_its_labels():
    truth = coded_run("run", ["cough", "rash"] * 300).report.figures()["overall.macro_f1"]
    macro = next(figure for figure in benchreg.release("run").figures if figure.label == "Macro F1")
    assert macro.low < truth < macro.high and abs(macro.value - truth) < 0.05


@pytest.mark.parametrize("cluster", ["none", "text"])
def test_a_run_whose_units_split_its_patients_is_not_released_as_protected(cluster):
    coded_run("run", ["cough", "rash"] * 30, [n % 3 for n in range(60)], cluster=cluster)
    with pytest.raises(benchreg.Refusal, match="run_not_clustered"):
        benchreg.release("run")
    assert benchreg.release("run", min_cell=0).cases == 60


class Kinds(Task):
    """Another author's task, whose one figure of a slice counts the cases outside it."""

    name = "kinds"
    metrics = (Metric("overall.cases", "Cases", terms=lambda counts: counts["cases"]),)

    class _Statistics:
        @staticmethod
        def slice_metrics(report):
            for kind in report.metrics["by_kind"]:
                yield Metric(f"by_kind.{kind}.without", "Without", terms=lambda c, k=kind: (c["cases"] - c[k], 1))

    parts = Parts(statistics=_Statistics)

    def summarise(self, total, options):
        counts = dict(total.counts)
        cases = counts.pop("cases")
        return {"overall": {"cases": cases}, "by_kind": {k: {"without": 1 - n / cases} for k, n in counts.items()}}


def test_any_tasks_rare_slice_is_not_named():
    run = made_run([Tally({"cases": 1, kind: 1}) for kind in ["common"] * 90 + ["rare"] * 10], Kinds())
    figures = SmallCells(11).figures(run, Measurer(run, "system", is_exact=False).measure())
    assert [figure.slice for figure in figures] == ["overall", "by_kind.common"]


@pytest.mark.parametrize("hits", [[30, 29, 29, 28, 28, 27, 27, 27, 26, 26, 25, 22], [5, 12, 20, 28, 15]])
def test_the_mixed_model_finds_the_mean_that_numerical_integration_does(hits):
    found = mixed_model(tuple(np.array(hits) / 30), (30,) * len(hits))
    grid = np.linspace(-6, 6, 601)

    def deviance(mean):
        chances = expit(mean + np.sqrt(found.tau2) * grid)
        return -sum(np.log(binom.pmf(own, 30, chances) @ norm.pdf(grid)) for own in hits)

    assert found.tau2 > 0
    assert logit(found.estimate) == pytest.approx(minimize_scalar(deviance, bounds=(-5, 5)).x, abs=0.01)


@needs_ssh
def test_a_key_may_be_listed_for_another_namespace_first(write):
    public = key("north").partition(" ")[2]
    write("allowed", f'# Signers\nann namespaces="git" {public}north namespaces="benchreg" {public}')
    site("a", sign="north")
    assert benchreg.verification("a.json", signers="allowed").shown["signed"].startswith("north ")


def test_an_oversized_release_is_refused_before_any_figure_is_measured(monkeypatch):
    coded_run("run", list("abcdef") * 5)
    monkeypatch.setattr("benchreg_sites._release.format.MAX_FIGURES", 50)
    told = []
    for folders in (["run"], ["run"] * 51):
        with pytest.raises(benchreg.Refusal, match="release_too_large"):
            release(folders, min_cell=0, progress=lambda *counts: told.append(counts))
    assert not told


def test_a_protected_release_and_too_many_bytes_are_refused_before_the_work_too(monkeypatch):
    coded_run("run", list("abcdef") * 12)
    size = len(release("run", min_cell=0).to_json()) + 1
    told = []
    for limit, most, min_cell in (("MAX_FIGURES", 20, 11), ("MAX_BYTES", size * 2 // 3, 0)):
        with monkeypatch.context() as patch, pytest.raises(benchreg.Refusal, match="release_too_large"):
            patch.setattr(f"benchreg_sites._release.format.{limit}", most)
            release("run", min_cell=min_cell, progress=lambda *counts: told.append(counts))
    assert not told
    monkeypatch.setattr("benchreg_sites._release.format.MAX_BYTES", size)
    assert release("run", min_cell=0).figures
