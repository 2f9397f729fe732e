"""The rules' events, in SHAC's schema."""

import pytest

from benchreg_sdoh._rules import extract_events, extract_sdoh


def quoted(text):
    """Return each event as its type, its trigger's text, and each argument's type with its label or text."""
    return [
        (
            event["type"],
            text[event["start"] : event["end"]],
            {(span["type"], span.get("value") or text[span["start"] : span["end"]]) for span in event["arguments"]},
        )
        for event in extract_events(text)
    ]


def test_a_past_habit_takes_its_measures_from_every_clause_about_it():
    assert quoted("Smoked 3 cigars a week for 12 years, but quit 4 months ago.") == [
        (
            "Tobacco",
            "Smoked",
            {
                ("StatusTime", "past"),
                ("Amount", "3"),
                ("Type", "cigars"),
                ("Frequency", "a week"),
                ("Duration", "for 12 years"),
                ("History", "4 months ago"),
            },
        )
    ]


def test_two_habits_in_a_sentence_keep_their_own_arguments():
    assert quoted("Injects heroin daily and drinks 2-3 glasses of rum on weekends.") == [
        (
            "Drug",
            "heroin",
            {("StatusTime", "current"), ("Method", "Injects"), ("Type", "heroin"), ("Frequency", "daily")},
        ),
        (
            "Alcohol",
            "drinks",
            {("StatusTime", "current"), ("Amount", "2-3 glasses"), ("Type", "rum"), ("Frequency", "on weekends")},
        ),
    ]


def test_a_status_points_at_its_cue():
    (event,) = extract_events("Denies vaping.")
    assert event == {
        "type": "Tobacco",
        "start": 7,
        "end": 13,
        "arguments": [{"type": "StatusTime", "start": 0, "end": 6, "value": "none"}],
    }


@pytest.mark.parametrize(
    ("text", "kind", "arguments"),
    [
        ("Works as a plumber.", "Employment", {("StatusEmploy", "employed"), ("Type", "plumber")}),
        ("On disability since 2011.", "Employment", {("StatusEmploy", "on_disability"), ("Duration", "since 2011")}),
        ("Lives with a cousin.", "LivingStatus", {("StatusTime", "current"), ("TypeLiving", "with_family")}),
        ("Formerly homeless.", "LivingStatus", {("StatusTime", "past"), ("TypeLiving", "homeless")}),
        ("Will live alone.", "LivingStatus", {("StatusTime", "future"), ("TypeLiving", "alone")}),
    ],
)
def test_work_and_home_take_the_labels_of_the_schema(text, kind, arguments):
    assert [(event[0], event[2]) for event in quoted(text)] == [(kind, arguments)]


@pytest.mark.parametrize("text", ["Tobacco: unknown", "Skips meals.", "Lives in a condo.", "Worked as a baker."])
def test_a_finding_that_the_schema_cannot_express_gives_no_event(text):
    assert len(extract_sdoh(text)) == 1
    assert extract_events(text) == []
