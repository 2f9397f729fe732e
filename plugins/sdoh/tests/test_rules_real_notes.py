"""Floors for the rules on real notes, which are not part of the project."""

import benchreg


def test_findings_on_real_notes_stay_above_their_floors(outside_data):
    notes = outside_data / "uw-social-history" / "train"
    report = benchreg.run("sdoh-extraction", data=notes, options={"categories": "tobacco,alcohol,drug"}, registry=False)
    assert report.fixture_count == 251
    assert report.metrics["overall"]["status_f1"] >= 0.92
    assert report.metrics["overall"]["exact_f1"] >= 0.83


def test_events_on_real_notes_stay_above_their_floor(outside_data):
    notes = outside_data / "uw-social-history" / "train"
    report = benchreg.run("n2c2-sdoh", data=notes, options={"event_types": "Tobacco,Alcohol,Drug"}, registry=False)
    assert report.metrics["overall"]["f1"] >= 0.84
