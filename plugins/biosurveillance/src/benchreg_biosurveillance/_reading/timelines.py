"""The way in: from `--data`, Python objects or a suite's own timelines to checked cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from attrs import evolve

from benchreg import Source, UsageError
from benchreg_biosurveillance._case import Case
from benchreg_biosurveillance._reading.assembly import assemble
from benchreg_biosurveillance._reading.fields import NO_STATES
from benchreg_biosurveillance._reading.inventory import Inventory
from benchreg_biosurveillance._reading.manifest import MANIFEST_NAME, Entry, Reference, Reports, read_manifest
from benchreg_biosurveillance._reading.naming import name_slices
from benchreg_biosurveillance._reading.origins import Files, Objects
from benchreg_biosurveillance._reading.request import Request, resolve_request
from benchreg_biosurveillance._reading.selection import select
from benchreg_biosurveillance._reading.settings import resolve_settings
from benchreg_biosurveillance._records import Timeline
from benchreg_biosurveillance._spelling import spelling_key
from benchreg_biosurveillance._vocabulary import CORROBORATED, ROUTING, SPANS, UNVERIFIED, WITHDRAWN, code


def read_cases(source: Source, *, bundled: Callable[[], Iterable[Timeline]]) -> list[Case]:
    """The sound timelines of the chosen split. A run opens no others; `validate` checks them all."""
    origins: list[Files | Objects]
    if source.path is not None:
        origins = [*on_disk(source, source.path)]
    else:
        origins = [*_in_python(source, bundled() if source.cases is None else source.cases)]
    origins = _named(source, origins)
    split = _chosen_split(source, origins)

    request = resolve_request(source)
    inventory = Inventory(source)
    cases: list[Case] = []
    assembled = []
    zones: set[str] = set()
    windows: set[int | None] = set()
    event_ids: set[str] = set()
    for origin in origins:
        is_chosen = _is_in(split, origin.entry.split)
        if is_chosen or source.validating:
            faults_before = len(source.faults)
            settings = resolve_settings(source, origin.entry, origin.place, request)
            case = assemble(source, origin, settings, event_ids)
            inventory.note_provenance(origin.entry, settings.calendar, origin.place, is_counted=is_chosen)
            if isinstance(origin, Files):
                origin.account_for_folder()
            if case is not None:
                assembled.append((case, settings.calendar.start, origin.place))
                if len(source.faults) == faults_before:
                    cases.append(case)
            if is_chosen:
                zones.add(settings.calendar.zone_name)
                windows.add(settings.days if case is None else case.days)
    if source.validating:
        from benchreg_biosurveillance._splits.crossings import check_splits

        inventory.show(cases)
        check_splits(source, assembled)

    cases = [case for case in cases if _is_in(split, case.split)]
    source.settle(timezone=",".join(sorted(zones)), days=windows.pop() if len(windows) == 1 else None)
    _check_asked(source, cases)
    states = {state for case in cases for state in set(case.columns["evidence"])}
    _warn_of_states(source, cases, states, request)
    selected = name_slices(source, select(source, cases))
    _check_policy(source, states)
    return selected


def _is_in(split: str | None, own: str) -> bool:
    return split is None or spelling_key(split) == spelling_key(own)


def _check_asked(source: Source, cases: list[Case]) -> None:
    """Refuse options that would score nothing, or would add up unlike things."""
    if not cases or source.faults:
        return
    stages = source.options.get("stages") or ()
    if ROUTING in stages and not any(event.owner for case in cases for event in case.events.values()):
        source.fault(
            code("nothing_to_score"), "no event has an owner to score routing by", "add owner to the events table"
        )
    if SPANS in stages and not any("spans" in case.columns for case in cases):
        source.fault(code("nothing_to_score"), "no report has spans to score against", "add spans to the reports table")
    for name in source.options.get("slices") or ():
        if len({name in case.event_labels for case in cases if case.events and case.last_row_of}) > 1:
            cause = f"{name} is a column of the reports in some timelines, and only of the events in others"
            source.fault("table_column_missing", cause, "give every timeline the same columns")


def _check_policy(source: Source, states: set[str]) -> None:
    """Refuse the default policy on a news feed, where it would queue nothing and be scored as missing every event."""
    if source.extractor_name != "corroboration_baseline" or source.options.get("detection") != "first_report":
        return
    if states and CORROBORATED not in states and not source.faults:
        cause = "the policy corroboration_baseline waits for corroboration, and no report ever has it"
        mend = "add --policy linker, first_per_location or premature_candidate, or give --predictions"
        source.fault(code("nothing_to_score"), cause, mend)


def _warn_of_states(source: Source, cases: list[Case], states: set[str], request: Request) -> None:
    """Judge the feed as a whole, since any one timeline may be quiet."""
    place = source.path or ""
    if states and CORROBORATED not in states and request.needs_evidence and any(case.events for case in cases):
        source.warn(f"no report is ever corroborated, so no event can be detected: {NO_STATES}", file=place)
    # A feed may well bring a few reports that are confirmed from the start. It hardly brings withdrawn ones.
    fewest = 2 if WITHDRAWN in states else 5 if len(states) > 1 else 20
    reports = sum(len(case.last_row_of) for case in cases)
    if states - {UNVERIFIED} and sum(len(case.row_events) for case in cases) == reports >= fewest:
        cause = "no report ever changes, so the feed may hold only final states, which is hindsight"
        source.warn(cause, "give a row for each state, dated when the team learnt of it", file=place)


def on_disk(source: Source, path: Path) -> Iterator[Files]:
    """The timelines of a folder, a manifest or a workbook, before any table is read."""
    if path.is_dir() and not (path / MANIFEST_NAME).is_file():
        yield Files(source, Entry(), path)
    elif path.is_dir() or path.suffix.lower() == ".toml":
        manifest = path / MANIFEST_NAME if path.is_dir() else path
        yield from (Files(source, entry, manifest) for entry in read_manifest(source, manifest))
    elif path.is_file() and path.suffix.lower() in (".xlsx", ".xlsm"):
        reports, links, events = ([f"{path.name}#{table}"] for table in ("reports", "links", "events"))
        reference = Reference(links=links, events=None if source.options.get("event_free") else events)
        yield Files(source, Entry(reports=Reports(table=reports), reference=reference), path)
    else:
        mend = f"name the folder that holds the tables reports, links and events, or a {MANIFEST_NAME}"
        source.fault(code("missing_table"), "--data is neither a folder nor a manifest", mend, file=path)


def _in_python(source: Source, timelines: Iterable[Any]) -> Iterator[Objects]:
    for number, timeline in enumerate(timelines, 1):
        if isinstance(timeline, Timeline):
            name, split = str(timeline.name), str(timeline.split)
            start = None if timeline.start is None else str(timeline.start)
            entry = Entry(name=name, split=split, start=start, days=timeline.days, event_free=timeline.event_free)
            entry = evolve(entry, attributes=dict(timeline.attributes))
            yield Objects(source, entry, name or f"timeline {number}", timeline)
        else:
            cause = f"case {number} is not a timeline"
            source.fault(code("invalid_timeline"), cause, "give benchreg_biosurveillance.Timeline objects")


def _named(source: Source, origins: list[Files | Objects]) -> list[Files | Objects]:
    """Each timeline with a name of its own, by which recorded predictions find it."""
    named: dict[str, Files | Objects] = {}
    for number, origin in enumerate(origins, 1):
        name = origin.entry.name.strip() or f"timeline-{number}"
        if name in named:
            cause, mend = "two timelines have one name", "give each its own"
            source.fault(code("repeated_timeline"), cause, mend, file=origin.place, detail=name)
        else:
            named[name] = evolve(origin, entry=evolve(origin.entry, name=name))
    return list(named.values())


def _chosen_split(source: Source, origins: list[Files | Objects]) -> str | None:
    split: str | None = source.options.get("split")
    splits = sorted({origin.entry.split for origin in origins} - {""})
    if split is not None and origins and split not in splits:
        choices = f"Choose from: {', '.join(splits)}." if splits else "The data declares no splits."
        raise UsageError(f"No timeline is in the split {split!r}. {choices}")
    return split
