"""The rows of `spans` as `deid` needs them: never trimmed, with their gaps, and with any type or none."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve

from benchreg import is_missing
from benchreg_text._alignment.reader import Rows, sort_rows
from benchreg_text._corpus.annotations import Span
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields, plain, spelling
from benchreg_text._corpus.note import Note
from benchreg_text._corpus.offsets import to_stored
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import START
from benchreg_text._deid.scoring import parts_of
from benchreg_text._matching import Offsets
from benchreg_text._schema import Schema, spelling_key
from benchreg_text._spans.rows import LABEL, RowMaker

#: The label of every prediction, and of gold that has no type.
IDENTIFIER = "identifier"
MAX_IDENTIFIERS = 200_000

_NOT_MASKED = ("o", "false", "no", "keep", "non_phi", "not_phi", "non_pii", "not_pii")


class IdentifierRows(RowMaker):
    """Makes one side's rows. It skips none for its type, since a name that is masked as a date is masked."""

    def __init__(self, schema: Schema, *, is_gold: bool, threshold: float | None = None) -> None:
        super().__init__(schema, None if is_gold else [], threshold)
        self.limit = MAX_IDENTIFIERS
        self.counts_repeats = is_gold
        self.joins_fragments = False
        self.joins_tags = False
        self._fragments: dict[Offsets, Sequence[Offsets]] = {}

    def read(
        self, given: Any, text: str | None, gold_conventions: tuple[str, ...] = ()
    ) -> tuple[Rows, int, tuple[str, ...]]:
        if not isinstance(given, Document):
            given = _typed(given)
        elif given.places is None:
            given = evolve(given, items=_typed(given.items))
        return super().read(given, text, gold_conventions)

    def from_document(
        self, document: Document, text: str | None, gold_conventions: tuple[str, ...] = ()
    ) -> tuple[Rows, tuple[str, ...]]:
        self._fragments = {}
        rows, conventions = super().from_document(document, text, gold_conventions)
        for item in document.items or ():
            if type(item) is Span and item.fragments and text:
                move = to_stored(text, conventions)
                self._keep_gaps([(move(start), move(end)) for start, end in item.fragments], text)
        if not self._fragments:
            return rows, conventions
        found: Rows = []
        for row in rows:
            offsets = [str(offset) for part in self._fragments.get(row[2:4], ()) for offset in part]
            whole = (row[0], " ".join(offsets), *row[2:])
            found += [whole] if self.is_gold else [(row[0], "", *part, row[4]) for part in parts_of(whole)]
        return sort_rows(found), conventions

    def _from_note(self, note: Note) -> Rows:
        for entity in note.entities.values():
            if len(entity.fragments) > 1:
                self._keep_gaps(entity.fragments, note.text)
        return super()._from_note(note)

    def _keep_gaps(self, fragments: Iterable[Offsets], text: str) -> None:
        """The words between a span's fragments are not part of it. A line break, at which BRAT cuts a span, is."""
        parts: list[Offsets] = []
        for start, end in sorted(fragments):
            if parts and not text[parts[-1][1] : start].strip():
                parts[-1] = parts[-1][0], max(end, parts[-1][1])
            else:
                parts.append((start, end))
        if len(parts) > 1:
            self._fragments[parts[0][0], parts[-1][1]] = parts

    def _label(self, given: Any, place: Place) -> str | None:
        if given is None or (is_missing(plain(given)) and not spelling(given).isalpha()):
            return IDENTIFIER
        if self.is_gold:
            return super()._label(given, place)
        name = self.schema.rename(spelling(given))
        if name == "0":
            mend = "add --set prediction_map=0:O if such a span is left as it is, or prediction_map=0:NAME if masked"
            place.invalid("a span has the type 0, which may mean that it is no identifier", mend)
            return None
        return None if spelling_key(name) in _NOT_MASKED else IDENTIFIER

    def _keeps(self, label: str) -> bool:
        return True


def _typed(items: Any) -> Any:
    """The spans, of which pairs of offsets and objects without a type have become mappings."""
    if type(items) not in (list, tuple) or all(type(item) is dict for item in items):
        return items
    found = []
    for item in items:
        if type(item) in (list, tuple) and len(item) == 2:
            item = {"start": item[0], "end": item[1]}
        elif not isinstance(item, Mapping | list | tuple | str) and Fields(item).get(*LABEL) is None:
            fields = Fields(item)
            if fields.get(*START) is not None:
                names = ("start_char", "end_char", "start", "end", "quote", "text", "confidence", "score")
                item = {name: fields.get(name) for name in names}
        found.append(item)
    return found
