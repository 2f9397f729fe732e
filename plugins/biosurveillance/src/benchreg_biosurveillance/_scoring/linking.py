"""A policy's own event keys against the hidden links: B-cubed (Bagga and Baldwin, 1998), merges and splits."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from math import fsum

from attrs import frozen

from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._scoring.items import Made
from benchreg_biosurveillance._vocabulary import ACTIONS


@frozen
class Linking:
    """`precision` and `recall` are sums over the keyed reports. `of_event` has each event's means of the two.

    `events_of_key` and `keys_of_event` count only reports that have an event.
    """

    reports: int
    event_reports: int
    precision: float
    recall: float
    of_event: Mapping[str, tuple[float, float]]
    events_of_key: Mapping[str, list[str]]
    keys_of_event: Mapping[str, list[str]]

    @property
    def wrong_merges(self) -> int:
        """How many cuts would leave one event under each key."""
        return sum(len(events) - 1 for events in self.events_of_key.values())

    @property
    def wrong_splits(self) -> int:
        """How many joins would leave each event under one key."""
        return sum(len(keys) - 1 for keys in self.keys_of_event.values())


def link(case: Case, decisions: Iterable[Made]) -> Linking:
    """Score the last key that each report was given. A report with no event belongs with its episode."""
    keyed = [made for made in decisions if made.decision.event_key is not None]
    keyed.sort(key=lambda made: (made.day, ACTIONS.index(made.decision.action)))
    key_of = {made.decision.report_id: made.decision.event_key or "" for made in keyed}

    def truth(report_id: str) -> tuple[str, str]:
        return ("event", case.event_of[report_id]) if case.event_of[report_id] else case.episode(report_id)

    truths = list(map(truth, key_of))
    key_sizes, truth_sizes = Counter(key_of.values()), Counter(truths)
    precisions, recalls = defaultdict(list), defaultdict(list)
    events_of_key, keys_of_event = defaultdict(list), defaultdict(list)
    # The reports that share both a key and a truth all have the same scores, so they are summed at once.
    for (key, group), shared in Counter(zip(key_of.values(), truths, strict=True)).items():
        precisions[group].append(shared * shared / key_sizes[key])
        recalls[group].append(shared * shared / truth_sizes[group])
        if group[0] == "event":
            events_of_key[key].append(group[1])
            keys_of_event[group[1]].append(key)

    def means(event_id: str) -> tuple[float, float]:
        group = ("event", event_id)
        return fsum(precisions[group]) / truth_sizes[group], fsum(recalls[group]) / truth_sizes[group]

    return Linking(
        reports=len(key_of),
        event_reports=sum(truth_sizes["event", event_id] for event_id in keys_of_event),
        precision=fsum(term for terms in precisions.values() for term in terms),
        recall=fsum(term for terms in recalls.values() for term in terms),
        of_event={event_id: means(event_id) for event_id in keys_of_event},
        events_of_key=dict(events_of_key),
        keys_of_event=dict(keys_of_event),
    )
