"""What `validate` says of events and texts that cross splits."""

from itertools import product

import pytest
from hypothesis import given, strategies as st

import benchreg
from benchreg_biosurveillance import Event, Revision, Timeline
from benchreg_biosurveillance._splits import near_duplicates as _near_duplicates
from benchreg_biosurveillance._splits.near_duplicates import MOST_COMPARISONS, near_duplicates

STORY = "Twelve pupils at the Dvorax school in Klumbeth stayed home with a high fever"
OTHER = "The harbour clinic saw nine dock workers with a skin rash on Monday"


def timeline(name, split, text):
    revisions = [Revision(f"{name}-r", 1, 1, "corroborated", text=text)]
    links, events = {f"{name}-r": f"{name}-e"}, [Event(f"{name}-e", 1)]
    return Timeline(revisions=revisions, links=links, events=events, days=3, name=name, split=split)


def warnings(*timelines):
    return benchreg.validate("event-review", data=timelines).warnings


@pytest.fixture
def manifest(write):
    def manifest(second_event="e2,2,Zvelmek", second_text=OTHER, second_start="2041-06-01"):
        for name, event, text in (("a", "e1,5,Klumbeth", STORY), ("b", second_event, second_text)):
            reports = f"report_id,revision,available_day,evidence,text\n{name}1,1,2,corroborated,{text}\n"
            write(f"{name}/reports.csv", reports)
            write(f"{name}/links.csv", f"report_id,event_id\n{name}1,{event[:2]}\n")
            write(f"{name}/events.csv", f"event_id,ready_day,location\n{event}\n")
        return write(
            "replay.toml",
            f"""
            days = 9
            timelines = [
                {{ name = "spring", data = "a", split = "train", start = 2041-03-01 }},
                {{ name = "summer", data = "b", split = "test", start = {second_start} }},
            ]
            """,
        )

    return manifest


def test_clean_splits_are_shown_with_their_dates(cli, manifest):
    done = cli("validate", "event-review", "--data", manifest())
    assert done.exit_code == 0 and "0 warnings" in done.stdout and "Across splits: 0 events, and 0" in done.stdout
    assert "2041-03-09" in done.stdout and "2041-06-01" in done.stdout


def test_an_event_in_two_splits_is_a_fault_that_names_both(cli, manifest):
    done = cli("validate", "event-review", "--data", manifest("e1,2,Zvelmek"))
    assert done.exit_code == 3 and "event_review_event_crosses_splits" in done.stdout
    assert "e1 in spring [train] and e1 in summer [test]" in done.stdout


def test_an_event_under_two_ids_is_found_by_its_place_and_date(manifest):
    found = benchreg.validate("event-review", data=manifest("e2,2,KLUMBETH", second_start="2041-03-04"))
    assert [warning.detail for warning in found.warnings] == ["e1 in spring [train] and e2 in summer [test]"]
    assert not benchreg.validate("event-review", data=manifest("e2,2,Klumbeth")).warnings


def test_a_near_duplicate_is_named_by_its_ids_and_never_quoted(cli, manifest):
    done = cli("validate", "event-review", "--data", manifest(second_text=f"Wire: {STORY}"), "--set", "split=test")
    assert "near-duplicate" in done.stdout and "a1 in spring [train]" in done.stdout and "b1 in summer" in done.stdout
    assert "Dvorax" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("text", "copy"),
    [
        (STORY, STORY),
        (STORY, STORY.upper().replace(" in ", ", IN ") + "!"),
        (STORY, STORY.replace("Twelve", "Fifteen")),
        ("Une fièvre élevée à l'école Dvorax", "une fievre elevee a l ecole Dvorax"),
        (
            "港の近くの学校で十二人の生徒が高い熱を出して休んでいる",
            "速報 港の近くの学校で十二人の生徒が高い熱を出して休んでいる",
        ),
    ],
)
def test_copies_are_found_through_small_changes(text, copy):
    assert len(warnings(timeline("a", "train", text), timeline("b", "test", copy))) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("train", STORY), ("test", OTHER)),
        (("train", STORY), ("train", STORY)),
        (("train", STORY), ("", STORY)),
        (("train", "no change"), ("test", "no change")),
    ],
)
def test_other_texts_copies_within_a_split_and_stock_phrases_pass(one, other):
    assert not warnings(timeline("a", *one), timeline("b", *other), timeline("c", "third", ""))


def test_nothing_crosses_the_bundled_splits():
    found = benchreg.validate("event-review-simulated")
    (splits,) = (table for table in found.tables if table.title == "Splits")
    assert (found.faults, found.warnings) == ([], []) and [row[1] for row in splits.rows] == [40, 40]
    assert splits.note == "Across splits: 0 events, and 0 reports with near-duplicate text."


@given(
    st.lists(st.tuples(st.frozensets(st.sampled_from("abcdefghij"), min_size=3), st.sampled_from("xyz")), max_size=30)
)
def test_the_search_finds_what_comparing_every_pair_finds(rows):
    texts, splits = [text for text, _ in rows], [split for _, split in rows]
    pairs = {
        (one, other)
        for one, other in product(range(len(rows)), repeat=2)
        if splits[other] < splits[one] and len(texts[one] & texts[other]) / len(texts[one] | texts[other]) >= 0.75
    }
    found = near_duplicates(texts, splits)
    assert pairs.issuperset(found.pairs) and dict(found.pairs).keys() == dict(pairs).keys() and not found.cut_short


def test_formulaic_texts_cost_a_bounded_number_of_comparisons_and_say_so(monkeypatch):
    calls, compare = [], _near_duplicates._are_alike
    monkeypatch.setattr(_near_duplicates, "_are_alike", lambda *pair: calls.append(0) or compare(*pair))
    forms = [frozenset(map(str, enumerate(choice))) for choice in product("abcdefg", repeat=4)]
    held_out = forms[::13]
    seen = [form for form in forms if form not in held_out]
    found = near_duplicates([*seen, seen[-1], *held_out], ["x"] * len(seen) + ["y"] * (1 + len(held_out)))
    assert found.pairs == [(len(seen), len(seen) - 1)] and found.cut_short > 100
    assert len(calls) <= len(held_out) * MOST_COMPARISONS
