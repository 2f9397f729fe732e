"""What the generator makes. Each phenomenon is found in the tables themselves, and not in the generator's records."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import combinations, pairwise

import pytest
from attrs import evolve

import benchreg
from benchreg_biosurveillance import Scenario
from benchreg_biosurveillance._simulation.dice import Dice
from benchreg_biosurveillance._simulation.scenario import simulate


@pytest.fixture(scope="module", params=["development", "acceptance"])
def simulated(request):
    return list(simulate(Scenario(split=request.param)))


@pytest.fixture(scope="module")
def timelines(simulated):
    return [one.timeline for one in simulated]


def histories(timeline):
    found = defaultdict(list)
    for revision in timeline.revisions:
        found[revision.report_id].append(revision)
    return found


def stories(timeline):
    return {link.report_id: link.event_id or link.episode_id for link in timeline.links}


def reports_by_story(timeline):
    story_of, found = stories(timeline), defaultdict(list)
    for report_id, history in histories(timeline).items():
        found[story_of[report_id]].append(history)
    return found


def rumours(timelines):
    for timeline in timelines:
        events = {event.event_id for event in timeline.events}
        yield from (reports for story, reports in reports_by_story(timeline).items() if story not in events)


def steps(timelines):
    return [step for timeline in timelines for history in histories(timeline).values() for step in pairwise(history)]


def onset(event):
    return date.fromisoformat(event.time_window.partition("/")[0])


def overlap(one, other):
    one, other = set(one.split()), set(other.split())
    return len(one & other) / len(one | other)


def test_a_split_has_forty_timelines_of_varied_intensity(timelines):
    sizes = [len(timeline.links) / len(reports_by_story(timeline)) for timeline in timelines]
    assert len(timelines) == 40 and max(sizes) > 4 * min(sizes)


def test_texts_are_short_and_in_four_languages(timelines):
    revisions = [revision for timeline in timelines for revision in timeline.revisions]
    languages = Counter(revision.language for revision in revisions)
    assert languages.keys() == {"en", "es", "fr", "de"} and min(languages.values()) > 300
    assert all(30 < len(revision.text) < 320 and "{" not in revision.text for revision in revisions)
    told = [reports for timeline in timelines for reports in reports_by_story(timeline).values()]
    assert sum(len({history[0].language for history in reports}) > 1 for reports in told) > 100


def test_some_reports_arrive_after_their_event_is_over(simulated):
    late = 0
    for one in simulated:
        reports = reports_by_story(one.timeline)
        for event in one.timeline.events:
            end = date.fromisoformat(event.time_window.partition("/")[2])
            arrivals = [
                one.timeline.start + timedelta(history[0].available_day - 1) for history in reports[event.event_id]
            ]
            late += sum(arrival > end + timedelta(4) for arrival in arrivals)
    assert late > 20


def test_reports_are_corrected_in_place_and_in_count(timelines):
    def first_number(revision):
        return next(word for word in revision.text.split() if word.isdigit())

    changes = steps(timelines)
    assert sum(before.location != after.location for before, after in changes) > 50
    assert sum(first_number(before) != first_number(after) for before, after in changes) > 50


def test_reports_go_through_every_change_of_state_but_none_returns(timelines):
    changes = Counter((before.evidence, after.evidence) for before, after in steps(timelines))
    assert changes["unverified", "corroborated"] > 100 and changes["unverified", "withdrawn"] > 100
    assert changes["corroborated", "withdrawn"] > 50
    assert not any(before == "withdrawn" for before, _ in changes)


def test_rumours_have_copies_in_other_sources(timelines):
    def is_syndicated(reports):
        pairs = combinations([history[0] for history in reports], 2)
        return any(one.source != other.source and overlap(one.text, other.text) > 0.9 for one, other in pairs)

    assert sum(map(is_syndicated, rumours(timelines))) > 30


def test_some_false_reports_are_corroborated_and_not_all_of_them_are_withdrawn(timelines):
    false = [history for reports in rumours(timelines) for history in reports]
    ends = Counter(history[-1].evidence for history in false if any(r.evidence == "corroborated" for r in history))
    assert ends["withdrawn"] > 20 and ends["corroborated"] > 20


def test_distinct_events_are_close_in_place_time_and_wording(timelines):
    close = alike = 0
    for timeline in timelines:
        reports = reports_by_story(timeline)
        for one, other in combinations(timeline.events, 2):
            if one.location == other.location and abs(onset(one) - onset(other)).days <= 3:
                close += 1
                texts = [[history[0].text for history in reports[event.event_id]] for event in (one, other)]
                alike += any(overlap(a, b) > 0.5 for a in texts[0] for b in texts[1])
    assert close > 25 and alike > 10


def test_a_source_is_silent_in_an_outage_and_catches_up_after_it(simulated):
    during = after = outages = 0
    for one in simulated:
        arrivals = Counter((revision.source, revision.available_day) for revision in one.timeline.revisions)
        for outage in one.outages:
            outages += 1
            during += sum(arrivals[outage.source, day] for day in range(outage.first_day, outage.last_day + 1))
            after += arrivals[outage.source, outage.last_day + 1]
    usual = sum(len(one.timeline.revisions) for one in simulated) / (40 * 42 * 8)
    assert outages > 20 and during == 0 and after / outages > 1.5 * usual


def test_there_are_event_free_timelines_with_reports_and_a_lull_in_every_other(simulated):
    free = [one.timeline for one in simulated if not one.timeline.events]
    assert len(free) == 4 and all(timeline.event_free and timeline.revisions for timeline in free)
    for one in simulated:
        onset_days = sorted((onset(event) - one.timeline.start).days + 1 for event in one.timeline.events)
        assert max(later - earlier for earlier, later in pairwise([0, *onset_days, 43])) > 10


def test_events_have_a_severity_an_owner_and_a_deadline(timelines):
    events = [event for timeline in timelines for event in timeline.events]
    allowed = {(event.severity, event.deadline_day - event.ready_day) for event in events}
    assert allowed == {("high", 2), ("medium", 4), ("low", 7)} and len({event.owner for event in events}) == 3


def excess_of_neighbours(timelines, order):
    """How much more often neighbours in an order share a story than they would in a random order, as a ratio."""
    observed = expected = 0
    for timeline in timelines:
        story_of = stories(timeline)
        for report_ids in order(timeline):
            told = [story_of[report_id] for report_id in report_ids]
            observed += sum(one == other for one, other in pairwise(told))
            expected += sum(size * (size - 1) for size in Counter(told).values()) / len(told)
    return observed / expected


def rows_by_day(timeline):
    days = defaultdict(list)
    for revision in timeline.revisions:
        days[revision.available_day].append(revision.report_id)
    return days.values()


ORDERS = {
    "IDs": lambda timeline: [sorted(stories(timeline))],
    "IDs read backwards": lambda timeline: [sorted(stories(timeline), key=lambda report_id: report_id[::-1])],
    "links' rows": lambda timeline: [list(stories(timeline))],
    "a day's rows": rows_by_day,
}


@pytest.mark.parametrize("order", ORDERS)
def test_no_order_gives_the_linkage_away(timelines, order):
    assert 0.85 < excess_of_neighbours(timelines, ORDERS[order]) < 1.15


def test_the_measure_of_orders_would_catch_ids_given_story_by_story(timelines):
    def by_story(timeline):
        return [sorted(stories(timeline), key=stories(timeline).get)]

    assert excess_of_neighbours(timelines, by_story) > 3


def test_ids_have_one_form_and_do_not_tell_events_from_rumours(timelines):
    links = sorted((link.report_id, bool(link.event_id)) for timeline in timelines for link in timeline.links)
    assert {len(report_id) for report_id, _ in links} == {11} and len(dict(links)) == len(links)
    halves = [links[: len(links) // 2], links[len(links) // 2 :]]
    low, high = (sum(is_event for _, is_event in half) / len(half) for half in halves)
    assert abs(low - high) < 0.05


def test_no_visible_field_holds_a_hidden_label(timelines):
    for timeline in timelines:
        visible = " ".join(str(cell) for revision in timeline.revisions for cell in revision)
        assert not any(label in visible for label in {timeline.name, *stories(timeline).values()})


@pytest.mark.parametrize(
    "fields", [["location"], ["source"], ["language"], ["text"], ["location", "language"]], ids=str
)
def test_grouping_by_visible_fields_does_not_recover_the_linkage(fields, timelines):
    together = same_story = both = 0
    for timeline in timelines:
        story_of = stories(timeline)
        last = [history[-1] for history in histories(timeline).values()]
        rows = [(tuple(getattr(r, field) for field in fields), story_of[r.report_id]) for r in last]
        together += sum(size * (size - 1) for size in Counter(key for key, _ in rows).values())
        same_story += sum(size * (size - 1) for size in Counter(story for _, story in rows).values())
        both += sum(size * (size - 1) for size in Counter(rows).values())
    assert min(both / together, both / same_story) < 0.75


def test_no_common_word_belongs_to_events_alone_or_to_rumours_alone(timelines):
    kinds, told_in = defaultdict(set), defaultdict(set)
    for timeline in timelines:
        links = {link.report_id: link for link in timeline.links}
        for revision in timeline.revisions:
            link = links[revision.report_id]
            for word in [*revision.text.split(), revision.source]:
                kinds[word].add(bool(link.event_id))
                told_in[word].add(link.event_id or link.episode_id)
    common = [word for word in kinds if len(told_in[word]) >= 30]
    assert len(common) > 100 and [word for word in common if len(kinds[word]) == 1] == []


def test_the_splits_share_no_event_place_or_day():
    def extent(split):
        found = list(simulate(Scenario(split=split, timelines=45)))
        events = {event.event_id for one in found for event in one.timeline.events}
        places = {revision.location for one in found for revision in one.timeline.revisions} - {""}
        return (
            events,
            places,
            {one.timeline.start + timedelta(day) for one in found for day in range(one.timeline.days)},
        )

    (events, places, dates), (later_events, later_places, later_dates) = map(extent, ["development", "acceptance"])
    assert events.isdisjoint(later_events) and places.isdisjoint(later_places) and max(dates) < min(later_dates)


def test_a_timeline_depends_on_the_seed_and_not_on_how_many_others_there_are():
    few = Scenario(timelines=2)
    assert list(few) == list(evolve(few, timelines=3))[:2] == list(evolve(few, split="both"))[:2]
    assert list(few) != list(evolve(few, seed=2))


@pytest.mark.parametrize(("days", "scale", "count"), [(14, 1, 60), (15, 3, 10), (400, 1, 2)])
def test_scenarios_of_other_shapes_are_valid(days, scale, count):
    found = benchreg.validate("event-review", data=Scenario(seed=days, days=days, scale=scale, timelines=count))
    assert (found.case_count, found.faults, found.warnings) == (count, [], [])


def test_days_and_scale_multiply_the_events():
    def events(**settings):
        return sum(len(timeline.events) for timeline in Scenario(timelines=5, **settings))

    assert 3 < events(days=168) / events() < 5 and 3 < events(scale=4) / events() < 5


def test_dice_are_even_and_keep_to_their_range():
    dice = Dice("test")
    throws = Counter(dice.between(1, 6) for _ in range(6000))
    assert throws.keys() == set(range(1, 7)) and all(900 < count < 1100 for count in throws.values())
    orders = Counter(tuple(dice.sample("abc", 3)) for _ in range(3000))
    assert len(orders) == 6 and all(420 < count < 580 for count in orders.values())
