"""A policy's own event keys against the hidden links: B-cubed (Bagga and Baldwin, 1998), merges and splits.

Where a report has several events, this is the extended B-cubed of Amigó, Gonzalo, Artiles and Verdejo (2009).
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from math import fsum
from typing import TypeAlias

from attrs import frozen

from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._scoring.items import Made
from benchreg_biosurveillance._vocabulary import ACTIONS

#: An event, an episode or a lone report, and all of those that a report belongs to.
Group: TypeAlias = tuple[str, str]
Truth: TypeAlias = tuple[Group, ...]


@frozen
class Linking:
    """`precision` and `recall` are sums over the keyed reports. `of_event` has each event's means of the two.

    `events_of_key` and `keys_of_event` count only reports of exactly one event, as no key is right for the others.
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

    def truth(report_id: str) -> Truth:
        return tuple(("event", event_id) for event_id in case.events_of(report_id)) or (case.episode(report_id),)

    # The reports that share both a key and a truth all have the same scores, so they are summed at once.
    keys_of_truth: defaultdict[Truth, Counter[str]] = defaultdict(Counter)
    for report_id, key in key_of.items():
        keys_of_truth[truth(report_id)][key] += 1
    key_sizes = Counter(key_of.values())
    sizes: Counter[Group] = Counter()
    keyed_sizes: Counter[tuple[str, Group]] = Counter()
    with_pair = defaultdict(list)
    for groups, keys in keys_of_truth.items():
        for group in groups:
            sizes[group] += keys.total()
            keyed_sizes.update({(key, group): number for key, number in keys.items()})
        for pair in combinations(groups, 2):
            with_pair[pair].append(groups)

    precisions, recalls = [], []
    terms_of_event: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    events_of_key, keys_of_event = defaultdict(list), defaultdict(list)
    for groups, keys in keys_of_truth.items():
        # Adding up the sizes of the groups counts a report once for each that it shares, which these correct.
        close = {other for pair in combinations(groups, 2) for other in with_pair[pair]}
        shares = [(keys_of_truth[other], len({*groups}.intersection(other))) for other in close]
        related = sum(sizes[group] for group in groups) - sum(
            (shared - 1) * others.total() for others, shared in shares
        )
        for key, number in keys.items():
            together = sum(keyed_sizes[key, group] for group in groups)
            alike = together - sum((shared - 1) * others[key] for others, shared in shares)
            credit = alike - fsum((1 - 1 / shared) * others[key] for others, shared in shares)
            precisions.append(number * alike / key_sizes[key])
            recalls.append(number * credit / related)
            for kind, event_id in groups:
                if kind == "event":
                    terms_of_event[event_id].append((precisions[-1], recalls[-1]))
                    if len(groups) == 1:
                        events_of_key[key].append(event_id)
                        keys_of_event[event_id].append(key)

    def means(event_id: str) -> tuple[float, float]:
        precision, recall = (
            fsum(terms) / sizes["event", event_id] for terms in zip(*terms_of_event[event_id], strict=True)
        )
        return precision, recall

    return Linking(
        reports=len(key_of),
        event_reports=sum(keys.total() for groups, keys in keys_of_truth.items() if groups[0][0] == "event"),
        precision=fsum(precisions),
        recall=fsum(recalls),
        of_event={event_id: means(event_id) for event_id in terms_of_event},
        events_of_key=dict(events_of_key),
        keys_of_event=dict(keys_of_event),
    )
