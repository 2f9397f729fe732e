"""What a de-identifier gives, in a file or as an extractor's output: spans, or its redacted text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from attrs import evolve

from benchreg import Options, ShapeError, Source
from benchreg_text._alignment.reader import Rows
from benchreg_text._corpus.decision import Columns, spelt
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import spelling
from benchreg_text._corpus.grid import columns_of
from benchreg_text._corpus.pairing import is_saved_predictions as is_saved_predictions
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import ID, QUOTE, START, TEXT
from benchreg_text._corpus.span_rows import ANSWERS
from benchreg_text._deid.privacy import identifiers_of
from benchreg_text._deid.redacted_files import (
    HEADINGS,
    REDACTED,
    folder_documents,
    has_redacted_texts,
    redacted_documents,
)
from benchreg_text._deid.redaction import has_new_words, has_placeholders, masked_spans
from benchreg_text._deid.rewriting import NOT_OF_ITS_NOTE
from benchreg_text._deid.rows import IDENTIFIER, IdentifierRows
from benchreg_text._deid.scoring import blanked, count_characters
from benchreg_text._deid.words import NAME_LIKE, PERSON_WORDS, WORD, fold, name_words
from benchreg_text._formats.inputs import chosen_grid, side_formats
from benchreg_text._formats.side import Side, predicted_side
from benchreg_text._gold import pair_predictions, warn_if_all_gold
from benchreg_text._limits import MAX_TEXT_BYTES
from benchreg_text._matching import Offsets
from benchreg_text._schema import Schema, refuse_idle_threshold, schema_of
from benchreg_text._spans.corrections import count_offset_hints, refuse_misread_offsets, shift_of
from benchreg_text._spans.files import file_documents, general_documents, known_headings
from benchreg_text._spans.output import output_spans
from benchreg_text._spans.reading import adopt_gold_texts, may_be_shifted, write_predictions as write_predictions
from benchreg_text._spans.rows import LABEL
from benchreg_text._task import Case

# Tags may be longer than what they replace.
_LONGEST_REDACTED = 8 * MAX_TEXT_BYTES
_ENOUGH_CHARACTERS = 10
_LEAST_LEFT = 1 / 3
_FAILURE = re.compile(r"\W{0,3}(error|failed|failure|timeout|exception|none|null|nan|n/a)\W{0,3}", re.IGNORECASE)
_FLAGS = ("redacted", "masked", "is_redacted", "is_masked", "is_phi", "is_pii", *ANSWERS)
_NO = ("0", "false", "no", "n")


def extracted_rows(output: Any, case: Case, options: Options) -> Rows:
    """The rows for what an extractor returned for a `case`, or `ContractBreach`."""
    text, place = case.text or "", Place.of_output()
    if isinstance(output, Mapping):
        texts = [output[key] for key in spelt(HEADINGS, output) if isinstance(output[key], str)]
        if len(set(texts)) > 1:
            place.invalid("the extractor returned several redacted texts", "return one")
        output = texts[0] if texts else output
    if isinstance(output, str):
        if options.get("threshold") is not None:
            refuse_idle_threshold(place)
        return _redacted_rows(str(output), case, place)
    maker = IdentifierRows(schema_of(options, is_gold=False), is_gold=False, threshold=options.get("threshold"))
    spans = output_spans(output, text, options)
    _refuse_unmasked(_columns_of_items([spans]), place)
    rows = maker.read(spans, text)[0]
    count_offset_hints(text, [row[2:4] for row in case.gold], [row[2:4] for row in rows])
    return rows


def _redacted_rows(redacted: str, case: Case, place: Place) -> Rows:
    if len(redacted) > _LONGEST_REDACTED:
        place.too_large(f"a redacted text has more than {_LONGEST_REDACTED:,} characters", "split the note")
        return []
    text = case.text or ""
    if _says_it_failed(case, redacted):
        mend = "give the note with its identifiers masked; if the system failed, the note as it is counts as leaked"
        place.invalid("a redacted text is empty, or only says that the system failed", mend)
        return []
    try:
        spans = masked_spans(text, redacted, _names_like_types(case))
    except ShapeError:
        spans = None
    if spans is None or (_hides_the_rest(case, spans) and _is_of_its_own(text, redacted, spans)):
        place.invalid(NOT_OF_ITS_NOTE, "check that it is this note's, with only the identifiers changed, or give spans")
        return []
    return [(IDENTIFIER, "", start, end, None) for start, end in spans]


def _names_like_types(case: Case) -> list[Offsets]:
    """The words of the gold that a tag such as [STREET] would give away: in a person's name, or a whole identifier."""
    text = case.text or ""
    names = set()
    for label, _, start, end in case.gold:
        for word in WORD.finditer(text, start, end):
            folded = fold(word[0])
            if folded not in NAME_LIKE or folded in name_words(label):
                continue
            is_in_name = PERSON_WORDS.issuperset(name_words(label)) and folded not in PERSON_WORDS
            if is_in_name or word.span() == (start, end):
                names.add(word.span())
    return sorted(names)


def _says_it_failed(case: Case, redacted: str) -> bool:
    """Read as a text, a failure would hide everything. Only a note with nothing but identifiers may become blank."""
    text = case.text or ""
    if not redacted.strip():
        return count_characters(blanked(text, [(row[2], row[3]) for row in case.gold])) > 0
    failure = _FAILURE.fullmatch(redacted.strip())
    return failure is not None and failure[1].lower() not in text.lower()


def _is_of_its_own(text: str, redacted: str, spans: list[Offsets]) -> bool:
    """Whether a text has words that its note lacks, or has neither a word of the note nor a mask."""
    if has_new_words(text, redacted):
        return True
    return not count_characters(blanked(text, spans)) and not has_placeholders(text, redacted)


def _hides_the_rest(case: Case, spans: list[Offsets]) -> bool:
    """Whether most of a note outside its gold is gone, as where a message of failure took its place."""
    others = blanked(case.text or "", [(row[2], row[3]) for row in case.gold])
    count = count_characters(others)
    return count >= _ENOUGH_CHARACTERS and count_characters(blanked(others, spans)) < _LEAST_LEFT * count


def _refuse_unmasked(columns: Columns, place: Place) -> None:
    """A system may list the spans that it considered, with a flag for those that it masked."""
    if spelt(START, columns) or spelt(QUOTE, columns):
        for heading in spelt(_FLAGS, columns):
            is_label = spelt(ANSWERS, [heading]) and not spelt(LABEL, columns)
            if not is_label and any(spelling(value).lower() in _NO for value in columns[heading]):
                place.invalid(f"by their {heading}, some spans were not masked", "give only those that were")


def _columns_of_items(lists: Iterable[Any]) -> Columns:
    return columns_of([item for own in lists if type(own) is list for item in own if type(item) is dict])


def read_predictions(given: Any, cases: Iterable[Case], source: Source, options: Options) -> list[tuple[Case, Rows]]:
    """Every case with its rows, from a path or from a Python caller's records."""
    side = evolve(predicted_side("deid", source, given, options), task="spans")
    try:
        return _paired(side, list(cases), options)
    finally:
        identifiers_of(source).withhold(source)


take_predictions = read_predictions


def _paired(side: Side, cases: list[Case], options: Options) -> list[tuple[Case, Rows]]:
    schema = schema_of({**side.root.source.options, **options}, is_gold=False)
    maker = IdentifierRows(schema, is_gold=False, threshold=options.get("threshold"))
    documents = folder_documents(side) or list(_documents(side, schema))
    adopt_gold_texts(documents, cases)
    pairs = []
    unquoted = []
    for case, document in pair_predictions(documents, cases, side, options["missing"]):
        rows: Rows = []
        if document and document.key == REDACTED:
            rows = _redacted_rows(document.items, case, document.place)
        elif document:
            rows = maker.from_document(document, case.text, case.offset_conventions)[0]
            if may_be_shifted(document):
                unquoted.append((case, rows))
        pairs.append((case, rows))
    maker.evidence.settle()
    if maker.threshold is not None and not maker.has_ratings and any(rows for _, rows in pairs):
        refuse_idle_threshold(side.root)
    _refuse_shifted(unquoted, side)
    if side.is_shared or "other_answers" in side.root.source.shared:
        _check_is_not_gold(pairs, side, is_redacted=any(document.key == REDACTED for document in documents))
    return pairs


def _documents(side: Side, schema: Schema) -> Iterator[Document]:
    for file, tool in side_formats(side):
        # A system may add its text to the records of the tool that holds the gold.
        if tool is not None and REDACTED not in side.columns and not spelt(HEADINGS, file.first):
            yield from file_documents(file, tool, side, schema)
            continue
        texts = [*HEADINGS, side.columns.get(REDACTED, REDACTED)]
        grid = chosen_grid(file, side, [*known_headings(side, schema), *HEADINGS], texts)
        if grid is None:
            continue
        if has_redacted_texts(grid, side):
            yield from redacted_documents(grid, side)
        elif tool is not None:
            yield from file_documents(file, tool, side, schema)
        elif len(grid) and len(spelt((*ID, *TEXT, *HEADINGS), grid.columns)) == len(grid.columns):
            mend = grid.file.naming(REDACTED, otherwise="give spans with start and end")
            grid.file.invalid("the predictions have neither spans nor a redacted text", mend)
        else:
            _refuse_unmasked(grid.columns, grid.file)
            for record_key in grid.columns if grid.records else ():
                _refuse_unmasked(_columns_of_items(grid.columns[record_key]), grid.file)
            yield from general_documents(grid, side, schema, needs_label=False)


def _refuse_shifted(pairs: list[tuple[Case, Rows]], side: Side) -> None:
    """Unlike `spans`, this corrects no offsets: a system that masks with them leaves a letter of every identifier."""
    source = side.root.source
    quiet = evolve(side, root=Place(Source(options=source.options), side.root.codes, ""))
    if shift_of([(case.text, rows) for case, rows in pairs], quiet):
        mend = "count from 0 and end after the span, or add --set offsets=as-written if the system masks just these"
        side.root.invalid("the predicted offsets are off by one, so nearly every span cuts a word", mend)
    refuse_misread_offsets(pairs, side)


def _check_is_not_gold(pairs: list[tuple[Case, Rows]], side: Side, *, is_redacted: bool) -> None:
    if is_redacted:
        return
    untyped = [(case._replace(gold=tuple(sorted(row[2:4] for row in case.gold))), rows) for case, rows in pairs]
    list(warn_if_all_gold(iter(untyped), side, lambda rows: [row[2:4] for row in rows]))
