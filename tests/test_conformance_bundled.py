"""Both bundled plugins pass the conformance kit."""

import pytest

from benchreg import count_outcome
from benchreg.testing import assert_conforms, assert_no_source_text
from benchreg_biosurveillance import Event, Revision, Timeline


def timeline(place, text):
    revisions = [
        Revision("r1", 1, 1, "unverified", location=place, text=text),
        Revision("r1", 2, 3, "corroborated", location=place, text=f"Confirmed: {text}"),
    ]
    return Timeline(days=4, revisions=revisions, links={"r1": place}, events=[Event(place, 2)], name=place)


TIMELINES = [timeline("Northfield", "pupils absent in Northfield"), timeline("Eastbay", "a wedding party fell ill")]


def test_the_sdoh_suite_and_its_rules_conform():
    assert_conforms("sdoh-extraction")


def test_the_event_review_suite_and_its_baseline_conform():
    assert_conforms("event-review")


def test_a_policy_with_state_conforms_on_timelines_that_have_text():
    assert_conforms("event-review", "first_per_location", data=TIMELINES)


def test_the_simulated_suite_keeps_its_reports_text_out_of_its_tallies():
    assert_no_source_text("event-review-simulated")


def test_the_text_of_a_timeline_is_found_though_its_task_has_no_given():
    def leaky(view):
        for report in view.changed:
            count_outcome(report.text.split()[1])
        return []

    with pytest.raises(AssertionError, match="repeats source text of the timeline"):
        assert_no_source_text("event-review", leaky, data=TIMELINES)


@pytest.mark.parametrize("suite", ["sdoh-extraction", "n2c2-sdoh"])
def test_reports_on_real_notes_hold_none_of_their_text(suite, outside_data):
    options = {"categories": "tobacco,alcohol,drug"} if suite == "sdoh-extraction" else None
    assert_no_source_text(suite, data=outside_data / "uw-social-history", options=options)
