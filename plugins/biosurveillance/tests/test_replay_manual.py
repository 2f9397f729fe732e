"""The replay's pages keep up with its code."""

import re
from pathlib import Path

from replay_making import STAGED, STAGES, C, U, run, script, timeline

import benchreg_biosurveillance
from benchreg_biosurveillance import Event, Proposal

ROOT = Path(__file__).parents[3]
PAGES = [*ROOT.glob("plugins/biosurveillance/docs/event-review*.md"), ROOT / "docs/guides/replay.md"]
NAMED = set(re.findall(r"`(?:metrics\.)?(\w+)`", "".join(page.read_text(encoding="utf-8") for page in PAGES)))


def test_every_metric_is_explained():
    case = timeline({"a": ("e", (1, U), (2, C))}, {"e": Event("e", 2, severity="s", owner="o", deadline_day=2)})
    policy = script({2: [Proposal("a", supporting_ids=["a"], event_key=1, evidence=C)]})
    metrics = run(case, policy, capacity=1, slices="source").metrics
    assert {*metrics, *metrics["overall"], *metrics["by_source"]["(none)"]} - NAMED == set()
    options = {"detection": "first_report", "to": "2", "max_wait": 1, "overlap": "evidence", "milestones": "ready"}
    metrics = run(STAGED, script({1: [Proposal("a", confidence=1)]}), curve=True, **STAGES, **options).metrics
    groups = (
        metrics["overall"],
        metrics["curve"][0],
        metrics["overlap"]["evidence"][C],
        metrics["by_milestone"]["ready"],
    )
    assert set(metrics).union(*groups) - NAMED == set()


def test_every_refusal_is_explained():
    package = Path(benchreg_biosurveillance.__file__).parent
    source = "".join(path.read_text(encoding="utf-8") for path in package.glob("_reading/*.py"))
    codes = set(re.findall(r'code\("(\w+)"\)', source))
    assert len(codes) > 20
    assert codes - NAMED == set()
