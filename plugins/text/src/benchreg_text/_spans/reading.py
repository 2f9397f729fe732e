"""Gold and predicted spans as cases and rows, and saving a run's own."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from benchreg import Options, Source
from benchreg_text._alignment.reader import Rows
from benchreg_text._checks import UNFOUND
from benchreg_text._corpus.data_file import DataFile
from benchreg_text._corpus.decision import Decision
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.pairing import is_saved_predictions as is_saved_predictions, saved_lines
from benchreg_text._corpus.place import Place
from benchreg_text._formats.conll import read_sentences
from benchreg_text._formats.declaration import Format
from benchreg_text._formats.inputs import side_formats
from benchreg_text._formats.side import Side, predicted_side
from benchreg_text._gold import pair_predictions, read_gold, warn_if_all_gold
from benchreg_text._schema import CONCEPT, refuse_idle_threshold, schema_of
from benchreg_text._spans.corrections import (
    check_open_quotes,
    refuse_misread_offsets,
    settled,
    shift_of,
    shifted,
    with_one_spelling,
)
from benchreg_text._spans.counting import expect_texts
from benchreg_text._spans.files import file_documents
from benchreg_text._spans.rows import RowMaker, attributes_of
from benchreg_text._spans.word_shift import shift_to_words
from benchreg_text._task import Case

_BLANK = re.compile(r"\s")


def load_cases(source: Source) -> Iterator[Case]:
    """The cases of the suite spans."""
    values: dict[str, set[str]] = {name: set() for name in source.options["attributes"] or ()}
    source.shared["attribute_values"] = lambda: {name: sorted(own) for name, own in values.items()}
    source.shared["links_concepts"] = lambda: bool(source.options.get("concepts"))
    for case in read_gold("spans", source, partial(_read_cases, values), _example):
        for row in case.gold if values else ():
            for name, value in attributes_of(row).items():
                if name in values:
                    values[name].add(value)
        yield case


def _example(case: Case) -> dict[str, Any]:
    return {"text": case.text, "spans": [_format((*row, None)) for row in case.gold]}


def _read_cases(values: dict[str, set[str]], side: Side, labels: Counter[str]) -> Iterator[tuple[Case, Place]]:
    source = side.root.source
    maker = RowMaker(schema_of(source.options, is_gold=True))
    names = labels, *values.values()
    cases: list[tuple[Case, Place]] = []
    files: deque[list[Document]] = deque()
    documents = 0
    for file, tool in side_formats(side):
        if tool is not None and tool.name == "conll":
            cases += _sentences(file, tool, side, maker, names)
        else:
            files.append(list(file_documents(file, tool, side, maker.schema)))
            documents += len(files[-1])
        source.expect_cases(len(cases) + documents)
    maker.tokens.look_at(chain.from_iterable(files))
    while files:
        cases += _documents(files.popleft(), side, maker, names)
    labels.update([row[0] for case, _ in cases for row in case.gold])
    with_one_spelling(cases, labels, maker.schema.named)
    yield from cases
    has_spans = bool(labels)
    labels.update(maker.skipped)
    if maker.schema.only or maker.schema.skipped:
        source.count("skipped_gold", maker.skipped.total())
    if has_spans and not source.has_faults:
        _refuse_unmet_attributes(maker, side)


def _refuse_unmet_attributes(maker: RowMaker, side: Side) -> None:
    for name in maker.schema.attributes:
        if name in maker.attributes_met:
            continue
        if name == CONCEPT and maker.schema.links_concepts:
            side.root.invalid("concepts is set, and no gold span has a concept ID", side.root.naming(CONCEPT))
        else:
            side.root.invalid(
                f"attributes names {name}, which no gold span has",
                "check its spelling, and use the name that map gives it",
            )


def _sentences(file: DataFile, tool: Format, side: Side, maker: RowMaker, names: Any) -> Iterator[tuple[Case, Place]]:
    """CoNLL needs no check of its offsets, and is often large, so its sentences become cases directly."""
    source = side.root.source
    expect_texts(file, tool, side)
    source.shared["is_conll"] = True
    side.account(Decision("CoNLL"), file.place)
    # With the predictions in the same file, it is read once and they wait here, in the order of the cases.
    waiting = source.shared.setdefault("chunks", deque()) if side.is_shared and not file.name else None
    for line, text, found in read_sentences(file.place, side):
        place = file.place.at(line) if source.validating else file.place
        if waiting is not None:
            waiting.append(tuple(found[-1]))
        yield Case(None, text, tuple(maker.from_chunks(found[0], place)) if found[0] else (), names), place


def _documents(documents: list[Document], side: Side, maker: RowMaker, names: Any) -> Iterator[tuple[Case, Place]]:
    """The cases of one file."""
    read = []
    unquoted = []
    open_quotes = {}
    if _has_words(documents):
        shift_to_words([(document, document.text) for document in documents], side)
    for document in documents:
        rows, conventions = maker.from_document(document, document.text)
        read.append((rows, conventions))
        if may_be_shifted(document):
            unquoted.append((document.text, rows))
        if maker.open_quotes:
            open_quotes[document] = tuple(maker.open_quotes)
            maker.open_quotes.clear()
    moved = maker.evidence.settle()
    shift = shift_of(unquoted, side) if unquoted else None
    for document, (rows, conventions) in zip(documents, read, strict=True):
        gold = tuple(settled(rows, document.text, shift))
        case = Case(document.id, document.text, gold, names, moved.get(document, conventions), (), document.attributes)
        if document in open_quotes:
            case = case._replace(open_quotes=open_quotes[document])
        yield case, document.place


def _has_words(documents: Iterable[Document]) -> bool:
    for document in documents:
        keys = document.span_keys
        if keys and keys.decoded and keys.is_decided:
            return True
    return False


def may_be_shifted(document: Document) -> bool:
    """A tool's offsets are known, and quotes check their own."""
    return document.span_keys is not None and not document.span_keys.is_quoted and not document.is_saved


def read_predictions(given: Any, cases: Iterable[Case], source: Source, options: Options) -> Iterator[tuple[Case, Any]]:
    """Every case with its rows, from a path or from a Python caller's records."""
    side = predicted_side("spans", source, given, options)
    pairs = _predictions(side, list(cases), options)
    return warn_if_all_gold(iter(pairs), side, lambda rows: [tuple(row[:4]) for row in rows])


def _predictions(side: Side, cases: list[Case], options: Options) -> list[tuple[Case, Rows]]:
    source = side.root.source
    settings = {**source.options, **options}
    gold_names = cases[0].gold_names if cases else ()
    maker, resaved = (
        RowMaker(schema_of(settings, is_gold=False, is_saved=is_saved), gold_names, options.get("threshold"))
        for is_saved in (False, True)
    )
    # Predictions that were saved have been joined already.
    resaved.joins_tags = False
    if "chunks" in source.shared:
        waiting = source.shared.pop("chunks")
        pairs = [(case, maker.from_chunks(waiting.popleft(), side.root)) for case in cases]
    else:
        pairs = _paired(side, cases, maker, resaved, options["missing"])
    is_rated = maker.has_ratings or resaved.has_ratings
    has_rows = any(rows for _, rows in pairs)
    if maker.threshold is not None and not is_rated and has_rows:
        refuse_idle_threshold(side.root)
    lacks_concepts = maker.schema.links_concepts and CONCEPT not in maker.attributes_met | resaved.attributes_met
    if lacks_concepts and has_rows and not source.shared.get("has_saved") and not source.has_faults:
        side.root.invalid("concepts is set, and no predicted span has a concept ID", side.root.naming(CONCEPT))
    skipped = maker.skipped.total() + resaved.skipped.total()
    if skipped:
        source.count("skipped_predictions", skipped)
    return pairs


def _paired(side: Side, cases: list[Case], maker: RowMaker, resaved: RowMaker, missing: str) -> list[tuple[Case, Rows]]:
    documents: list[Document] = []
    for file, tool in side_formats(side):
        documents += file_documents(file, tool, side, maker.schema)
    adopt_gold_texts(documents, cases)
    maker.tokens.look_at(documents)
    side.root.source.shared["has_saved"] = any(document.is_saved for document in documents[:1])
    pairs: list[tuple[Case, Rows]] = []
    unquoted = []
    paired: Iterable[tuple[Case, Document | None]] = pair_predictions(documents, cases, side, missing)
    if _has_words(documents):
        paired = list(paired)
        shift_to_words([(document, case.text) for case, document in paired], side)
    for case, document in paired:
        if document is None:
            pairs.append((case, []))
            continue
        own = resaved if document.is_saved else maker
        rows, _ = own.from_document(document, case.text, case.offset_conventions)
        if case.open_quotes:
            check_open_quotes(case, rows, document.place)
        if may_be_shifted(document):
            unquoted.append((case.text, rows))
        pairs.append((case, rows))
    maker.evidence.settle()
    shift = shift_of(unquoted, side)
    if shift:
        for _, rows in unquoted:
            rows[:] = shifted(rows, shift)
    for case, rows in pairs:
        rows[:] = settled(rows, case.text)
    refuse_misread_offsets(pairs, side)
    return pairs


def adopt_gold_texts(documents: Sequence[Document], cases: Sequence[Case]) -> None:
    """Some formats do not keep which white space stands between sentences, or after the last. No offset changes."""
    if not any(document.text for document in documents):
        return
    texts = {case.text for case in cases if case.text}
    unlike = [document for document in documents if document.text and document.text not in texts]
    evened = {_BLANK.sub(" ", text).rstrip(): text for text in sorted(texts)} if unlike else {}
    for document in unlike:
        document.text = evened.get(_BLANK.sub(" ", document.text or "").rstrip(), document.text)


take_predictions = read_predictions


def write_predictions(path: Path, pairs: Sequence[tuple[Case, Any]]) -> bytes:
    """JSON Lines with offsets and no text."""
    return saved_lines([(case, {"spans": [_format(row) for row in rows]}) for case, rows in pairs])


def _format(row: Any) -> dict[str, Any]:
    label, attributes, start, end, confidence = row
    span = {"label": label, **({"unfound": True} if (start, end) == UNFOUND else {"start": start, "end": end})}
    span |= {"attributes": attributes_of(row)} if attributes else {}
    return span if confidence is None else {**span, "confidence": confidence}
