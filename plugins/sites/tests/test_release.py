"""Releases, their signatures and pooling, through the commands."""

import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, strategies as st

import benchreg
from benchreg_sites._release.random_effects import random_effects

ROOT = Path(__file__).parents[3]
needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
pytestmark = pytest.mark.usefixtures("toy")


def always_even(text):
    return "even"


def lines(site, size, wrong):
    """Texts of two words, and so even. The first `wrong` are labelled odd."""
    return [
        ("odd" if number < wrong else "even", f"{site}{number} " + "x" * (number % 3 > 0)) for number in range(size)
    ]


def site(name, size=90, wrong=20, **arguments):
    cases = lines(name, size, wrong)
    benchreg.run("toy", data=cases, out=f"{name}/first")
    benchreg.run("toy", data=cases, extractor=always_even, label="even", out=f"{name}/later")
    return benchreg.release(f"{name}/first", f"{name}/later", out=f"{name}.json", site=name, **arguments)


def forge(file, edit):
    """Edit a release and compute its digest anew, as anyone can."""
    content = json.loads(Path(file).read_text())
    edit(content)
    content["release_digest"] = benchreg.digest(content | {"release_digest": ""})
    Path(file).write_text(json.dumps(content))


def key(name):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", name], check=True)
    return f"{name}@example.org {Path(f'{name}.pub').read_text()}"


def by_metric(figures, system):
    return {figure.metric: figure for figure in figures if figure.system == system}


def test_exact_releases_pool_to_the_figures_and_the_difference_of_one_run():
    sizes = {"a": (90, 20), "b": (37, 3), "c": (140, 71)}
    for name, size in sizes.items():
        site(name, *size, min_cell=0)
    cases = [case for name, size in sizes.items() for case in lines(name, *size)]
    first, later = (benchreg.evaluate("toy", data=cases, extractor=e) for e in ("counter", always_even))
    pooled = benchreg.pool("a.json", "b.json", "c.json")
    assert [each.value for each in pooled.pooled] == [
        run.report.figures()["overall.accuracy"] for run in (first, later)
    ]
    assert pooled.differences[0].value == benchreg.compare(first, later).comparisons[0].difference
    assert pooled.warnings == []


def test_the_real_notes_of_three_sites_pool_to_one_run_over_all(outside_data, cli):
    notes, flags = outside_data / "uw-social-history" / "train", ["--set", "categories=tobacco,alcohol,drug"]
    for number, text in enumerate(sorted(notes.glob("*.txt"))):
        Path("abc"[number % 3]).mkdir(exist_ok=True)
        for file in (text, text.with_suffix(".ann")):
            shutil.copy(file, "abc"[number % 3])
    for name in "abc":
        cli("run", "sdoh-extraction", "--data", name, *flags, "--out", f"run-{name}")
        assert cli("release", f"run-{name}", "--out", f"{name}.json", "--min-cell", 0).exit_code == 0
    whole = benchreg.run("sdoh-extraction", data=notes, options={"categories": "tobacco,alcohol,drug"}).figures()
    pooled = {
        each["metric"]: each["value"]
        for each in json.loads(cli("pool", *Path().glob("*.json"), "--json").stdout)["pooled"]
    }
    assert len(pooled) > 50 and pooled == {metric: whole[metric] for metric in pooled}
    assert {metric for metric, value in whole.items() if metric.endswith("f1") and value is not None} <= pooled.keys()


@given(
    st.lists(st.tuples(st.integers(0, 1000), st.integers(5, 200)), min_size=2, max_size=12, unique_by=lambda s: s[0])
)
@example([(0, 14), (765, 5)])
def test_random_effects_equal_statsmodels(sites):
    from scipy.optimize import brentq
    from statsmodels.stats.meta_analysis import combine_effects

    values, errors = np.array(sites).T / 1000
    own = random_effects([*values], [*errors])

    def excess(tau2):
        weights = 1 / (errors**2 + tau2)
        return weights @ (values - np.average(values, weights=weights)) ** 2 - (len(sites) - 1)

    # statsmodels stops up to 1e-5 short of the root, and gives 0 if it is asked for more. So it is handed scipy's.
    root = brentq(excess, 0, 1, xtol=1e-16) if excess(0) > 0 else 0
    with np.errstate(divide="ignore", invalid="ignore"):
        assert combine_effects(values, errors**2, method_re="pm").tau2 == pytest.approx(root, abs=1e-5)
        theirs = combine_effects(values, errors**2, method_re="pm", use_t=True, tau2_start=root, maxiter=0)
    expected = (theirs.mean_effect_re, theirs.sd_eff_w_re, theirs.tau2, max(0, theirs.i2), *theirs.conf_int()[1])
    assert (own.estimate, own.standard_error, own.tau2, own.i2, own.low, own.high) == pytest.approx(expected, abs=1e-9)


def test_the_variance_between_two_sites_has_its_closed_form():
    found = random_effects([0, 0.765], [0.014, 0.005])
    assert found.tau2 == pytest.approx((0.765**2 - 0.014**2 - 0.005**2) / 2, rel=1e-14)


def test_standard_errors_follow_the_cluster_and_groups_are_released(write):
    rows = [
        {"text": f"Note {n}", "labels": ["a"], "patient": f"p{n // 5}", "sex": "FM"[n // 5 % 2]} for n in range(400)
    ]
    data = write("notes.jsonl", "\n".join(map(json.dumps, rows)))
    extractor = lambda text: ["a" if int(text[5:]) // 5 % 3 else "b"]  # noqa: E731
    errors = []
    for cluster in ("none", "patient"):
        run = benchreg.evaluate("labels", data=data, extractor=extractor, cluster=cluster, by="sex", out=f"{cluster}")
        figures = {figure.metric: figure for figure in benchreg.release(f"{cluster}", min_cell=0).figures}
        for interval in benchreg.intervals(run, slices=False):
            if interval.standard_error is not None and figures[interval.metric].denominator:
                assert figures[interval.metric].standard_error == pytest.approx(interval.standard_error)
        errors.append(figures["groups.sex.F.accuracy"].standard_error)
    assert errors[1] > 2 * errors[0]


@pytest.mark.parametrize("min_cell", [0, 11])
@pytest.mark.parametrize("folder", sorted(ROOT.glob("tests/stored/0.1.0/runs/*")), ids=lambda folder: folder.name)
def test_a_folder_of_format_1_is_released_without_a_digest_or_an_event_of_its_run(folder, min_cell, cli):
    shutil.copytree(folder, "run")
    assert cli("release", "run", "--out", "site.json", "--min-cell", min_cell).exit_code == 0
    text, run = Path("site.json").read_text(), benchreg.open_run("run")
    stored = "".join(file.read_text(encoding="utf-8") for file in Path("run").iterdir())
    assert not any(digest[:8] in text for digest in re.findall("[0-9a-f]{64}", stored))
    assert not any(row["id"] in text for row in run.total.rows.get("event", ()))
    assert benchreg.read_release("site.json").systems[0].code is None
    assert benchreg.verify("site.json", runs="run") == []


def test_a_stored_release_opens():
    release = benchreg.read_release(ROOT / "tests" / "stored" / "release-v1.json")
    assert (release.site, release.figures[0].numerator, len(release.differences)) == ("north", 55, 1)


def test_a_replay_pools_its_events_and_its_workload():
    totals = []
    for split in ("development", "acceptance"):
        totals.append(benchreg.run("event-review-simulated", options={"split": split}, out=split).metrics["overall"])
        release = benchreg.release(split, out=f"{split}.json")
        assert by_metric(release.figures, release.systems[0].name)["overall.event_recall"].numerator_range[0] % 11 == 0
        benchreg.release(split, out=f"{split}.json", min_cell=0)
        forge(f"{split}.json", lambda content: content["options"].pop("split", None))
    pooled = {each.metric: each.value for each in benchreg.pool("development.json", "acceptance.json").pooled}
    found, events = (sum(total[name] for total in totals) for name in ("detected_events", "reference_events"))
    assert pooled["overall.event_recall"] == found / events


def test_the_same_folders_give_the_same_release_and_other_ones_fail_the_audit(cli):
    assert site("a") == benchreg.release("a/first", "a/later", site="a")
    site("b")
    assert "Reproduced" in cli("verify", "a.json", "--run", "a/first", "--run", "a/later").stdout
    assert "not made from these" in benchreg.verify("a.json", runs=["b/first", "b/later"])[0]
    forge("a.json", lambda content: content.update(cases=99))
    assert benchreg.verify("a.json") == []
    assert "its cases" in benchreg.verify("a.json", runs=["a/first", "a/later"])[0]


def test_a_release_survives_a_json_tool(cli):
    site("a", wrong=0, min_cell=0)
    as_doubles = json.loads(Path("a.json").read_text(), parse_int=float)
    Path("a.json").write_text(json.dumps(as_doubles, sort_keys=True), encoding="utf-16")
    result = cli("verify", "a.json")
    assert result.exit_code == 0 and "merely reformatted" in result.stdout


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda r: r["figures"][0].update(value=0.99), "not what its counts give"),
        (lambda r: r["figures"][0].update(low=0.01), "not what its counts give"),
        (lambda r: r["figures"][0].update(remainder_range=[0, 1]), "impossible"),
        (lambda r: r["figures"][0].update(numerator_range=[1]), "impossible"),
        (lambda r: r["figures"][0].update(design_effect=0), "impossible"),
        (lambda r: r["figures"][0].update(standard_error=-1), "impossible"),
        (lambda r: r["figures"][0].update(standard_error=1e-300), "impossible"),
        (lambda r: r["figures"][0].update(numerator="many"), "must be a number"),
        (lambda r: r["figures"][0].update(system="other"), "no system"),
        (lambda r: r["figures"][0].update(label="x" * 501), "longer than"),
        (lambda r: r["figures"].append(r["figures"][0]), "repeats"),
        (lambda r: r["differences"][0].update(value=0.5), "not that of its figures"),
        (lambda r: r.update(figures=[0] * 100_001), "more than 100,000"),
        (lambda r: r.update(format_version=3), "format version"),
        (lambda r: r.pop("card"), "missing"),
    ],
)
def test_an_inconsistent_release_fails_even_with_a_fresh_digest(cli, edit, problem):
    site("a"), site("b")
    forge("a.json", edit)
    verified, pooled = cli("verify", "a.json"), cli("pool", "a.json", "b.json")
    assert (verified.exit_code, pooled.exit_code) == (1, 3) and problem in verified.stdout and problem in pooled.stderr


def test_a_release_is_held_to_its_tasks_bounds(cli):
    cli("run", "sdoh-extraction", "--out", "run")
    benchreg.release("run", out="a.json", min_cell=0)
    impossible = {"value": 2, "low": 2, "high": 2, "numerator": 44, "denominator": 22, "is_proportion": False}
    forge("a.json", lambda r: r["figures"][4].update(impossible))
    assert "overall.recall is 2, and cannot be above 1" in benchreg.verify("a.json")[0]


def test_what_is_too_large_or_no_release_is_refused(cli, write):
    site("a")
    write("large.json", '{"kind": "benchreg-release"' + " " * 2**26)
    for file, problem in [("large.json", "64 MiB"), ("a/first/report.json", "not a release"), ("a", "a folder")]:
        result = cli("pool", "a.json", file)
        assert result.exit_code == 3 and problem in result.stderr


def test_a_release_refuses_unlike_runs_and_replaces_no_file_of_a_run(cli):
    site("a"), site("b")
    assert "runs_not_comparable" in cli("release", "a/first", "b/first", "--out", "x.json").stderr
    for flags in (["--out", "a/first/report.json"], ["--out", "a"], ["--out", "x.json", "--min-cell", -1]):
        assert cli("release", "a/first", *flags).exit_code == 2
    assert benchreg.verify("a/first") == [] and not Path("x.json").exists()


def test_a_pool_refuses_the_same_run_twice_and_another_question(cli):
    site("a")
    benchreg.release("a/first", out="again.json", site="other", min_cell=0)
    benchreg.run("toy", data=lines("b", 30, 25), options={"weight": 2}, out="b")
    benchreg.release("b", out="b.json")
    for file, code in [("a.json", "release_repeated"), ("again.json", "release_repeated"), ("b.json", "weight")]:
        result = cli("pool", "a.json", file)
        assert result.exit_code == 3 and code in result.stderr


def test_a_site_with_only_small_counts_still_adds_its_ends(cli):
    site("a"), site("b", 200, 20), site("small", 9, 2)
    pooled = json.loads(cli("pool", "a.json", "b.json", "small.json", "--json").stdout)
    even = pooled["pooled"][1]
    assert (even["numerator_range"], even["remainder_range"]) == ([66 + 176, 76 + 186 + 10], [22, 21 + 21 + 10])
    assert even["low"] < (70 + 180 + 7) / 299 < even["high"] and not even["withheld_by"]
    assert pooled["format_version"] == 2 and even["numerator"] is None


def test_a_difference_is_the_same_in_whichever_order_a_site_names_the_systems():
    site("a"), site("b", 200, 20)
    expected = benchreg.pool("a.json", "b.json").differences
    benchreg.release("b/later", "b/first", out="b.json", site="b")
    assert benchreg.pool("a.json", "b.json").differences == expected


def test_a_perfect_score_does_not_take_all_the_weight():
    site("a", wrong=0, min_cell=0), site("b", wrong=30, min_cell=0)
    even = by_metric(benchreg.pool("a.json", "b.json").pooled, "even")["overall.accuracy"]
    assert even.sites[0].standard_error == 0 and even.sites[0].weight < 0.6


def test_a_releases_text_stays_text(cli):
    hostile = "=1<script>alert(1)</script>|\x1b[2J\\input{x}"

    def plant(content):
        content.update(site=hostile, cluster=hostile)
        content["card"]["claim_limit"] = content["figures"][0]["label"] = hostile

    site("a"), site("b", 200)
    forge("a.json", plant)
    printed = {
        form: cli("pool", "a.json", "b.json", "--format", form, "--html", "page.html")
        for form in ("table", "csv", "markdown", "latex")
    }
    page = Path("page.html").read_text(encoding="utf-8")
    assert all(result.exit_code == 0 and "\x1b" not in result.output for result in printed.values())
    assert "<script" not in page + printed["markdown"].stdout and "\\input{" not in printed["latex"].stdout
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(printed["csv"].stdout)) for cell in row)
    assert "&lt;script" in page and page.count("<polygon") == 3


@needs_ssh
def test_ssh_keygen_alone_accepts_a_release(cli, write):
    write("allowed", key("north"))
    site("a", sign="north")
    command = [
        "ssh-keygen",
        "-Y",
        "verify",
        "-f",
        "allowed",
        "-I",
        "north@example.org",
        "-n",
        "benchreg",
        "-s",
        "a.json.sig",
    ]
    subprocess.run(command, input=Path("a.json").read_bytes(), check=True, capture_output=True)
    assert "Signed: north@example.org" in cli("verify", "a.json", "--signers", "allowed").stdout


@needs_ssh
def test_a_changed_byte_a_foreign_key_or_a_missing_signature_fails(cli, write):
    write("allowed", key("north"))
    key("stranger")
    site("b", 200, sign="north")

    def fails(problem):
        verified, pooled = (
            cli(*command, "--signers", "allowed") for command in (["verify", "a.json"], ["pool", "a.json", "b.json"])
        )
        assert (verified.exit_code, pooled.exit_code, pooled.stdout) == (1, 1, "") and problem in verified.stdout

    site("a")
    fails("no signature")
    site("a", sign="stranger")
    fails("does not allow")
    site("a", sign="north")
    assert cli("pool", "a.json", "b.json", "--signers", "allowed").exit_code == 0
    good = Path("a.json").read_bytes()
    for changed in [
        b"",
        good + b" ",
        *(good[:n] + bytes([good[n] ^ 1]) + good[n + 1 :] for n in range(0, len(good), 211)),
    ]:
        Path("a.json").write_bytes(changed)
        fails("was changed")
    Path("a.json").write_bytes(good)
    Path("a.json.sig").unlink()
    subprocess.run(["ssh-keygen", "-q", "-Y", "sign", "-f", "north", "-n", "git", "a.json"], check=True)
    fails("not a benchreg signature")
    assert cli("verify", "a/first", "--signers", "allowed").exit_code == 1


@needs_ssh
def test_a_key_that_cannot_sign_leaves_no_release(cli, write):
    cli("run", "toy", "--out", "run")
    result = cli("release", "run", "--out", "a.json", "--sign", write("key", "no key"))
    assert result.exit_code == 3 and "signing_failed" in result.stderr and not Path("a.json").exists()


def test_without_ssh_keygen_only_signatures_are_unavailable(cli, write, monkeypatch):
    monkeypatch.setenv("PATH", "")
    site("a"), site("b", 200)
    file = write("file", "")
    assert cli("verify", "a.json").exit_code == cli("pool", "a.json", "b.json").exit_code == 0
    for command in (["verify", "a.json", "--signers"], ["release", "a/first", "--out", "x.json", "--sign"]):
        result = cli(*command, file)
        assert result.exit_code == 4 and "ssh-keygen" in result.stderr


@pytest.mark.parametrize("min_cell", [0, 11])
def test_an_event_that_the_page_follows_is_not_named_in_a_release(min_cell):
    assert benchreg.run("event-review", options={"follow": "event-a"}, out="a").metadata["options"]["follow"]
    benchreg.run("event-review", out="b")
    followed, plain = (benchreg.release(folder, min_cell=min_cell) for folder in "ab")
    assert "event-a" not in followed.to_json() and followed.options == plain.options


def notes(site):
    return [{"text": f"{site} {n} " + ("car", "food")[n % 2], "labels": ["ab"[n % 3 > 0]]} for n in range(240)]


def by_last_word(text):
    return {"a" if text.endswith("car") else "b": 0.9}


def test_asking_for_curves_withholds_no_figure():
    for folder, options in [("plain", {}), ("curve", {"curve": True})]:
        benchreg.run("labels", data=notes("a"), extractor=by_last_word, options=options, out=folder)
    plain, curved = (benchreg.release(folder).figures for folder in ("plain", "curve"))
    assert curved == plain and not any(figure.withheld for figure in plain)


@pytest.mark.parametrize("cluster", [None, "id"])
def test_a_doubt_that_cases_are_independent_goes_with_the_intervals(cluster):
    data = [note | {"patient_id": number // 4 or None} for number, note in enumerate(notes("a"))]
    benchreg.run("labels", data=data, extractor=by_last_word, cluster=cluster, out="run")
    assert benchreg.release("run", min_cell=0).systems[0].has_warnings == (cluster is None)
    assert ("too sure" in benchreg.to_latex("run")) == (cluster is None)


def test_a_pool_does_not_imply_that_sites_trained_on_the_same_data():
    for name in "ab":
        Path("train.jsonl").write_text("\n".join(map(json.dumps, notes(f"{name} train"))))
        benchreg.run("labels", data=notes(name), options={"train": "train.jsonl"}, out=name)
        assert benchreg.release(name, out=f"{name}.json").systems[0].options == {"training_digest": None}
    assert any("training_digest" in note for note in benchreg.pool("a.json", "b.json").notes)


def test_a_reused_folder_gains_the_clusters_of_new_attributes():
    benchreg.run("labels", data=notes("a"), extractor=by_last_word, out="run")
    data = [note | {"patient_id": number // 4} for number, note in enumerate(notes("a"))]
    benchreg.run("labels", data=data, extractor=by_last_word, out="run")
    assert benchreg.open_run("run").cluster == "patient_id"


def labelled_site(name, gold, first, later):
    """An exact release of two systems on `labels`. Each argument has a letter for each case, or "-" for no label."""
    cases = [{"id": f"{name}{n}", "text": f"{name} {n}", "labels": [label]} for n, label in enumerate(gold)]
    for label, said in (("first", first), ("later", later)):
        answers = [{"id": case["id"], "labels": [*own.strip("-")]} for case, own in zip(cases, said, strict=True)]
        benchreg.run("labels", data=cases, predictions=answers, label=label, out=f"{name}/{label}")
    benchreg.release(f"{name}/first", f"{name}/later", out=f"{name}.json", min_cell=0)


def test_a_site_at_which_one_system_never_gives_a_label_stays_in_the_difference():
    labelled_site("a", "xxyy", "xyyy", "xxyy")
    labelled_site("b", "xxyy", "xx--", "yyyx")
    pooled = benchreg.pool("a.json", "b.json")
    precision = by_metric(pooled.differences, "later")["by_label.y.precision"]
    assert (precision.value, precision.withheld_by) == (pytest.approx(3 / 5 - 2 / 3), [])
    assert not any("withheld" in warning for warning in pooled.warnings)
    assert not any("lacks" in note for note in pooled.notes)


def test_a_pool_names_the_slices_that_a_site_lacks(cli):
    labelled_site("a", "xxyz", "xzyz", "xxyz")
    labelled_site("b", "xxyy", "xxyx", "xxyy")
    for form in ("table", "csv"):
        assert "lacks them: by_label.z." in cli("pool", "a.json", "b.json", "--format", form).output


def test_pooled_intervals_end_at_the_bounds_of_their_figure(cli):
    labelled_site("a", "xy" * 6, "xx" + "xy" * 5, "yx" * 6)
    labelled_site("b", "xy" * 7, "yx" * 6 + "xy", "xy" * 7)
    pooled = benchreg.pool("a.json", "b.json")
    share, gap = by_metric(pooled.pooled, "first")["overall.accuracy"], by_metric(pooled.differences, "later")
    assert 0 <= share.random_effects.low < share.random_effects.high <= 1
    own = next(each for each in benchreg.intervals("a/first") if each.metric == "overall.accuracy")
    assert (share.sites[0].low, share.sites[0].high) == (own.low, own.high)
    assert (gap["overall.accuracy"].random_effects.low, gap["overall.accuracy"].random_effects.high) == (-1, 1)
    result = cli("pool", "a.json", "b.json", "--html", "page.html")
    assert f"{own.low:.3f} to {own.high:.3f}" in Path("page.html").read_text("utf-8")
    assert pooled.warnings and all((result.stdout + result.stderr).count(each) == 1 for each in pooled.warnings)


@pytest.mark.parametrize("name", ["loop", "x" * 300], ids=["a link to itself", "too long"])
def test_a_path_that_the_system_rejects_is_no_internal_error(cli, name):
    site("a"), site("b", 200)
    Path("loop").symlink_to("loop")
    for command in (
        ["pool", "a.json", name],
        ["pool", "a.json", "b.json", "--signers", name],
        ["pool", "a.json", "b.json", "--html", f"{name}/page.html"],
        ["release", "a/first", "--out", f"{name}/out.json"],
        ["release", "a/first", "--out", "out.json", "--sign", name],
        ["agree", "labels", "--data", name, "--data", "a.json", "--details", f"{name}.csv"],
    ):
        assert cli(*command).exit_code in (2, 3, 4)


def test_a_site_is_told_when_its_ranges_are_wide(caplog):
    def warnings(name, size, wrong, **arguments):
        caplog.clear()
        site(name, size, wrong, **arguments)
        return " ".join(message for message in caplog.messages if "withheld" in message or "ranges" in message)

    assert "the ranges of these are wider than 0.2" in warnings("small", 21, 2)
    assert not warnings("large", 480, 100) and not warnings("exact", 21, 2, min_cell=0)
