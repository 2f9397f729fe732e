"""The notes of `deid`, from any format that `spans` reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from attrs import evolve

from benchreg import Source
from benchreg_text._corpus.place import Place
from benchreg_text._deid.privacy import Identifiers, identifiers_of, with_safe_labels
from benchreg_text._deid.rows import IdentifierRows
from benchreg_text._deid.scoring import SKIPPED
from benchreg_text._formats.inputs import side_formats
from benchreg_text._formats.side import Side
from benchreg_text._gold import read_gold
from benchreg_text._schema import Schema, schema_of
from benchreg_text._spans.corrections import shift_of, shifted, with_one_spelling
from benchreg_text._spans.files import file_documents
from benchreg_text._spans.reading import may_be_shifted
from benchreg_text._task import Case


def load_cases(source: Source) -> Iterator[Case]:
    """The cases of the suite deid."""
    try:
        yield from read_gold("deid", source, _read_cases, _example)
    finally:
        identifiers_of(source).withhold(source)


def _example(case: Case) -> dict[str, Any]:
    spans = [{"label": label, "start": start, "end": end} for label, _, start, end in case.gold if label != SKIPPED]
    return {"text": case.text, "spans": spans}


def _read_cases(side: Side, labels: Counter[str]) -> Iterator[tuple[Case, Place]]:
    side = evolve(side, task="spans")
    source = side.root.source
    schema = schema_of(source.options, is_gold=True)
    identifiers = identifiers_of(source)
    cases = with_safe_labels(list(_notes(side, schema, identifiers)), identifiers, schema)
    labels.update([row[0] for case, _ in cases for row in case.gold])
    with_one_spelling(cases, labels, schema.named | schema.skipped)
    if schema.only or schema.skipped:
        source.count("skipped_gold", sum(count for label, count in labels.items() if not schema.keeps(label)))
    for case, place in cases:
        rows = [row if schema.keeps(row[0]) else (SKIPPED, *row[1:]) for row in case.gold]
        yield case._replace(gold=tuple(sorted(rows))), place


def _notes(side: Side, schema: Schema, identifiers: Identifiers) -> Iterator[tuple[Case, Place]]:
    maker = IdentifierRows(schema, is_gold=True)
    faults = side.root.source.faults
    count = 0
    for file, tool in side_formats(side):
        read = []
        documents = list(file_documents(file, tool, side, schema, needs_label=False))
        count += len(documents)
        side.root.source.expect_cases(count)
        for document in documents:
            if document.text is None:
                mend = document.place.naming("text", otherwise="give each note its text")
                document.place.invalid("a note has no text, so its leaks cannot be counted", mend)
                continue
            faults_before = len(faults)
            read.append((document, *maker.from_document(document, document.text)))
            if len(faults) > faults_before:
                identifiers.add_unread(document.text)
        moved = maker.evidence.settle()
        unquoted = [(document.text, rows) for document, rows, _ in read if may_be_shifted(document)]
        shift = shift_of(unquoted, side) if unquoted else None
        for document, rows, conventions in read:
            gold = tuple(shifted(rows, shift))
            case = Case(
                document.id,
                document.text,
                gold,
                offset_conventions=moved.get(document, conventions),
                attributes=document.attributes,
            )
            identifiers.add(case)
            yield case, document.place
