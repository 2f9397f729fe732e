"""The official score at every threshold of the events' confidence."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from benchreg import Curve, Options, Tally
from benchreg_sdoh._n2c2.events import Event, EventCase, restored
from benchreg_sdoh._n2c2.names import shown_rows, with_safe_names
from benchreg_sdoh._n2c2.scoring import count_note


def rank(case: EventCase, prediction: Sequence[Any], options: Options) -> Iterator[dict[str, Any]]:
    """What each confidence adds to each row. The official rule is greedy, so each threshold is scored afresh."""
    by_type: dict[str, list[tuple[Event, float | None]]] = {}
    for event, rated in zip(restored(prediction), prediction, strict=True):
        confidence = rated[len(Event._fields)]
        by_type.setdefault(event.type, []).append((event, confidence))
    for kind in sorted(by_type):
        gold = [event for event in case.events if event.type == kind]
        before: Counter[str] = Counter()
        for threshold, kept in _kept_at_each_threshold(by_type[kind]):
            counts = Counter(with_safe_names(count_note(case.counted_text, gold, kept, options), case, options))
            rows = {name.partition(" ")[2] for name in (*counts, *before) if name.startswith(("NP ", "TP "))}
            for row in sorted(rows):
                gains = {column: counts[f"{column} {row}"] - before[f"{column} {row}"] for column in ("NP", "TP")}
                if any(gains.values()):
                    yield {"row": row, "confidence": threshold, **gains}
            before = counts


def _kept_at_each_threshold(rated: Sequence[tuple[Event, float | None]]) -> Iterator[tuple[float | None, list[Event]]]:
    """The thresholds from the highest down. Events with no confidence are always kept, and come first, under None."""
    yield None, [event for event, confidence in rated if confidence is None]
    thresholds = {confidence for _, confidence in rated if confidence is not None}
    for threshold in sorted(thresholds, reverse=True):
        yield threshold, [event for event, confidence in rated if confidence is None or confidence >= threshold]


def curves(total: Tally, metrics: Mapping[str, Any]) -> Iterator[Curve]:
    """The curve of each row, and of their sum where there is one."""
    shown = shown_rows(total.counts)
    steps = defaultdict(list)
    for record in total.rows["curve"]:
        steps[shown.get(record["row"], record["row"])].append((record["confidence"], record["NP"], record["TP"]))
    if "NT" in metrics["overall"]:
        all_steps = list(chain.from_iterable(steps.values()))
        yield Curve(path=("overall",), gold=metrics["overall"]["NT"], steps=all_steps)
    for event, arguments in metrics["by_event"].items():
        for argument, subtypes in arguments.items():
            for subtype, row in subtypes.items():
                key = (event, argument, subtype)
                yield Curve(path=("by_event", *key), gold=row["NT"], steps=steps[key])
