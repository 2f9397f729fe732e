"""Gold and predicted relations as cases and rows, and saving a run's own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchreg import Options, Source, match_name
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields, listed
from benchreg_text._corpus.pairing import is_saved_predictions as is_saved_predictions, saved_lines
from benchreg_text._corpus.place import Place
from benchreg_text._formats.side import Side, predicted_side
from benchreg_text._gold import pair_predictions, read_gold, warn_if_all_gold
from benchreg_text._limits import MAX_RELATIONS
from benchreg_text._matching import Offsets
from benchreg_text._relations.ends import Linked, read_links
from benchreg_text._relations.files import SPAN_LISTS, side_documents
from benchreg_text._relations.indexes import both_readings, index_hints, index_problem, may_count_from_one
from benchreg_text._relations.keys import USUAL_KEYS, relation_of
from benchreg_text._relations.making import RowMaker
from benchreg_text._relations.rows import Entities, Entity, Row, as_record, distinct, ends_of, span_records
from benchreg_text._relations.span_table import Words
from benchreg_text._schema import refuse_idle_threshold, schema_of, spelling_key
from benchreg_text._spans.corrections import count_offset_hints, refuse_misread_offsets, shift_of, with_one_spelling
from benchreg_text._spans.reading import adopt_gold_texts
from benchreg_text._task import Case

_ENOUGH_TO_TELL = 50
_NOES = {"0", "false", "no"}
_YESES = {"1", "true", "yes"}


def load_cases(source: Source) -> Iterator[Case]:
    """The cases of the suite relations."""
    for case in read_gold("relations", source, _read_cases, _example):
        if "ends" not in source.shared:
            form = _form_of_ends(entities_of(case))
            source.shared["ends"] = lambda form=form: form
        yield case


def entities_of(case: Case) -> Entities:
    """What a case has beside its relations."""
    return case.entities or Entities()


def _form_of_ends(entities: Entities) -> str:
    if entities.links_concepts:
        return "concepts"
    return "spans" if entities.are_given else "quotes"


def _example(case: Case) -> dict[str, Any]:
    spans = span_records(case.text or "", entities_of(case).spans)
    return {"text": case.text, "spans": spans, "relations": [as_record(row) for row in case.gold]}


def _read_cases(side: Side, labels: Counter[str]) -> Iterator[tuple[Case, Place]]:
    source = side.root.source
    maker = RowMaker(schema_of(source.options, is_gold=True), source.options)
    documents = list(side_documents(side))
    source.expect_cases(len(documents))
    read = [(one.text, read_links(one, one.text, is_gold=True, given=None)) for one in documents]
    _settle(read, side)
    links_concepts = _links_concepts(read)
    is_in_doubt = may_count_from_one(linked for _, linked in read)
    cases: list[tuple[Case, Place]] = []
    for document, (text, linked) in zip(documents, read, strict=True):
        rows = [row for row, _ in maker.rated_rows(linked, text, Entities(links_concepts=links_concepts))]
        entities = _entities(linked, rows, bool(source.options["given_spans"]), links_concepts)
        if is_in_doubt and not source.has_faults:
            entities = entities._replace(readings=both_readings(linked, entities, maker))
        case = Case(document.id, text, tuple(rows), (labels,), linked.offset_conventions, (), document.attributes)
        cases.append((case._replace(entities=entities), document.place))
        labels.update(row[0] for row in rows)
    with_one_spelling(cases, labels, maker.schema.named)
    labels.clear()
    for index, (case, place) in enumerate(cases):
        rows = [row[:-1] for row in distinct([(row, None) for row in case.gold], maker.symmetric)]
        side.leave_out("repeated relation", len(case.gold) - len(rows))
        labels.update(row[0] for row in rows)
        cases[index] = case._replace(gold=tuple(row for row in rows if maker.schema.keeps(row[0]))), place
    if maker.schema.only or maker.schema.skipped:
        source.count("skipped_gold", sum(count for label, count in labels.items() if not maker.schema.keeps(label)))
    # A record with an empty list says that its text has none.
    if cases and not labels and not source.has_faults and all(one.key != "spans" for one in documents):
        mend = "export them with the spans; in BRAT they are the lines that start with R. The suite spans scores spans"
        side.root.invalid("the gold has no relations", mend)
    if labels and not source.has_faults:
        _check_gold(labels, [linked for _, linked in read], maker, side)
    yield from cases


def _entities(linked: Linked, rows: Sequence[Row], are_given: bool, links_concepts: bool) -> Entities:
    """The spans that a document lists, and the ends that are not among them."""
    spans = {span for number, span in linked.spans.items() if number < linked.listed}
    offsets = {span[:2] for span in spans}
    others = {span[:2]: span for span in sorted(linked.spans.values()) if span[:2] not in offsets}
    for row in () if links_concepts else rows:
        for end in ends_of(row):
            if end not in offsets:
                others.setdefault(end, Entity(*end))
    by_name = {name: linked.spans[number] for name, number in linked.names.items() if number in linked.spans}
    return Entities(tuple(sorted([*spans, *others.values()])), by_name if are_given else {}, are_given, links_concepts)


def _settle(read: Sequence[tuple[str | None, Linked]], side: Side) -> None:
    """Correct how a side's offsets count, if its texts show that."""
    in_tokens = [linked.may_count_tokens for _, linked in read if linked.spans]
    if 2 * sum(in_tokens) > len(in_tokens) and side.root.source.options["offsets"] != "as-written":
        mend = "give the offsets of characters; if they are those, add --set offsets=as-written"
        side.root.invalid(f"the offsets of the {side.name} seem to count tokens", mend)
    unchecked = []
    for text, linked in read:
        if linked.may_be_shifted:
            unchecked.append((text, [("", "", *span[:2]) for span in linked.spans.values() if span.start >= 0]))
    shift = shift_of(unchecked, side) if unchecked else None
    for text, linked in read:
        linked.settle(text, shift if linked.may_be_shifted else None)


def _links_concepts(read: Sequence[tuple[str | None, Linked]]) -> bool:
    """Whether the gold's ends are concept IDs. Bare names are, unless most of them are words of their texts."""
    are_concepts: Counter[bool] = Counter()
    for text, linked in read:
        # Beside spans that have no concepts, a bare name can only be meant for one of them.
        has_only_mentions = bool(linked.listed) and not linked.has_concepts
        for link in linked.links[:_ENOUGH_TO_TELL]:
            for end in (link.head, link.tail):
                if isinstance(end, Words) and end.is_bare:
                    are_concepts[not has_only_mentions and not _is_in(end.quote, text)] += 1
                else:
                    are_concepts[isinstance(end, Words) and bool(end.concept)] += 1
    return are_concepts[True] > are_concepts[False]


def _is_in(quote: str, text: str | None) -> bool:
    if not quote or not text:
        return False
    return quote in text or quote.casefold() in text.casefold()


def _check_gold(labels: Counter[str], documents: Sequence[Linked], maker: RowMaker, side: Side) -> None:
    root, options = side.root, side.root.source.options
    _refuse_noes(labels, maker, root)
    keys = set(map(spelling_key, labels))
    for name in options["symmetric"] or ():
        if spelling_key(name) in keys:
            continue
        near = match_name(name, labels)
        if near or name.lower() in (*_YESES, "all", "*"):
            mend = f"name each label as the gold spells it, such as --set symmetric={near or min(labels)}"
            root.invalid(f"symmetric names {name}, which is not one of the gold's labels", mend)
        else:
            root.warn(
                f"symmetric names {name}, which no gold has", "check its spelling, and use the name that map gives it"
            )
    if options["given_spans"] and not any(linked.listed for linked in documents):
        if _links_concepts([(None, linked) for linked in documents]) and not maker.quoted:
            root.invalid("given_spans is set, and the gold has no spans", "add them, or leave the option out")
        else:
            root.warn("the gold lists no spans, so a system is given only those that are linked", "list them all")


def _refuse_noes(labels: Iterable[str], maker: RowMaker, root: Place) -> None:
    """A table of candidate pairs has a label for those that are not related."""
    noes = [label for label in labels if label.lower() in _NOES and maker.schema.keeps(label)]
    if noes and noes[0] not in maker.schema.named:
        mend = f"leave them out with --set skip_labels={noes[0]}, or score them with --set map={noes[0]}:{noes[0]}"
        root.invalid(f"some pairs have the label {noes[0]}, which seems to say that they are not related", mend)


def read_predictions(given: Any, cases: Iterable[Case], source: Source, options: Options) -> Iterator[tuple[Case, Any]]:
    """Every case with its rows, from a path or from a Python caller's records."""
    side = predicted_side("relations", source, given, options)
    pairs = _predictions(side, list(cases), options)
    return warn_if_all_gold(iter(pairs), side, lambda rows: [row[:-1] for row in rows])


take_predictions = read_predictions


def _predictions(side: Side, cases: list[Case], options: Options) -> list[tuple[Case, list[Row]]]:
    source = side.root.source
    settings = {**source.options, **options}
    gold_labels = cases[0].gold_names[0] if cases else ()
    maker = RowMaker(schema_of(settings, is_gold=False), settings, gold_labels)
    documents = list(side_documents(side))
    adopt_gold_texts(documents, cases)
    paired = list(pair_predictions(documents, cases, side, options["missing"]))
    read = []
    for case, document in paired:
        linked = Linked()
        if document is not None:
            linked = read_links(
                document, case.text, is_gold=False, gold_conventions=case.offset_conventions, given=case.entities
            )
        read.append((case.text, linked))
    _settle(read, side)
    pairs = []
    as_given, as_saved = maker.schema, schema_of(settings, is_gold=False, is_saved=True)
    for (case, document), (text, linked) in zip(paired, read, strict=True):
        maker.schema = as_saved if document is not None and document.is_saved else as_given
        pairs.append((case, maker.predicted_rows(linked, text, entities_of(case), case.gold, side.root)))
    side.leave_out("repeated relation", maker.repeated)
    if maker.skipped:
        source.count("skipped_predictions", maker.skipped)
    if not source.has_faults:
        _check_predictions(pairs, maker, side)
        _check_indexes(pairs, [linked for _, linked in read], maker, side)
    return pairs


def _check_indexes(
    pairs: Sequence[tuple[Case, Sequence[Row]]], documents: Sequence[Linked], maker: RowMaker, side: Side
) -> None:
    hints: Counter[str] = Counter()
    is_in_doubt = may_count_from_one(documents)
    for (case, rows), linked in zip(pairs, documents, strict=True):
        entities = entities_of(case)
        if is_in_doubt or entities.readings.from_zero:
            hints.update(index_hints(linked, rows, case, entities, maker))
    problem = index_problem(hints)
    if problem:
        side.root.invalid(*problem)


def _check_predictions(pairs: Sequence[tuple[Case, Sequence[Row]]], maker: RowMaker, side: Side) -> None:
    root = side.root
    labels = {row[0] for _, rows in pairs for row in rows}
    if not labels:
        if not maker.skipped and maker.threshold is None:
            root.warn("the predictions have no relations", "check that they were exported with the spans")
        return
    _refuse_noes(sorted(labels.difference(pairs[0][0].gold_names[0])), maker, root)
    if maker.threshold is not None and not maker.has_ratings:
        refuse_idle_threshold(root)
    if maker.quoted > 1 and maker.not_words == maker.quoted:
        mend = "give offsets or words; the IDs of the gold's own spans need --set given_spans=true"
        root.invalid("no end of a predicted relation is a span's id or words of its text", mend)
    if entities_of(pairs[0][0]).links_concepts:
        known = {end for case, _ in pairs for row in case.gold for end in ends_of(row)}
        if known.isdisjoint(end for _, rows in pairs for row in rows for end in ends_of(row)):
            root.warn("no predicted concept ID is anywhere in the gold", "use the gold's vocabulary and prefixes")
    else:
        as_spans = [(case._replace(gold=tuple(_end_rows(case.gold))), _end_rows(rows)) for case, rows in pairs]
        refuse_misread_offsets(as_spans, side)


def _end_rows(rows: Iterable[Row]) -> list[Row]:
    return [("", "", *end) for end in _ends(rows)]


def _ends(rows: Iterable[Row]) -> list[Offsets]:
    return sorted({end for row in rows for end in ends_of(row) if end[0] >= 0})


def extracted_rows(output: Any, case: Case, options: Options) -> list[Row]:
    """The rows for what an extractor returned, or `ContractBreach`."""
    place = Place.of_output()
    spans = None
    if isinstance(output, Mapping):
        spans, output = Fields(output).get(*SPAN_LISTS), Fields(output).get("relations")
    items = listed(output, MAX_RELATIONS)
    if items is None or any(type(item) in (str, list, tuple) for item in items):
        mend = 'return a list of {"label", "head", "tail"}, or [], or a mapping with "spans" and "relations"'
        place.invalid("the extractor returned something that is not a list of relations", mend)
    document = Document(place, None, None, [] if spans is None else spans)
    document.relations = [relation_of(item, USUAL_KEYS) for item in items or ()]
    entities = entities_of(case)
    numbered = entities._replace(by_name={str(number): span for number, span in enumerate(entities.spans)})
    linked = read_links(document, case.text, is_gold=False, given=numbered)
    linked.settle(case.text)
    maker = RowMaker(schema_of(options, is_gold=False), options, case.gold_names[0])
    rows = maker.predicted_rows(linked, case.text, entities, case.gold, place)
    place.source.count("skipped_predictions", maker.skipped)
    _refuse_noes(sorted({row[0] for row in rows}.difference(case.gold_names[0])), maker, place)
    for name, count in index_hints(linked, rows, case, numbered, maker).items():
        place.source.count(name, count)
    if not entities.links_concepts:
        count_offset_hints(case.text or "", _ends(case.gold), _ends(rows))
    return rows


def write_predictions(path: Path, pairs: Sequence[tuple[Case, Any]]) -> bytes:
    """JSON Lines with offsets or concept IDs, and no text."""
    return saved_lines([(case, {"relations": [_saved(row) for row in rows]}) for case, rows in pairs])


def _saved(row: Sequence[Any]) -> dict[str, Any]:
    return as_record(row) if row[-1] is None else {**as_record(row), "confidence": row[-1]}
