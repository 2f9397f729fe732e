"""One case's gold or prediction as a file gives it, and how a task's annotations lie in records."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from attrs import define, field, frozen

from benchreg import is_missing
from benchreg_text._checks import text_digest
from benchreg_text._corpus.decision import Names, flat
from benchreg_text._corpus.place import Place
from benchreg_text._corpus.records import ID, TEXT, Record

if TYPE_CHECKING:
    from benchreg_text._corpus.annotations import Label, Relation
    from benchreg_text._corpus.note import Note
    from benchreg_text._corpus.span_keys import SpanKeys

SAVED_VERSION = 1
OTHER_SUITES = "the suite spans scores spans with any labels, and the suite labels scores choices"

_DIGEST = re.compile(r"(?:sha256:)?([0-9a-f]{64})")


@define(repr=False, eq=False)
class Document:
    """A text, or the name of one, with annotations that are not yet checked. Every reader gives these.

    `items` are its spans: a `Span` each, or the objects of a record's list, or several rows, in which case `places` has
    the place of each. It is None for BRAT and for an export of events, whose annotations `note` reads. `record` has its
    further keys, for `--by`, `--cluster` and `per`. `key` is the one under which a record lists its items.

    `labels` are about the whole text, and `relations` link its spans or two concepts. `annotator` is whose work it is,
    and `annotator_aliases` are other names by which the user may choose them. A text that was skipped, or that nobody
    worked on, is not `is_annotated`: it is no gold. `other_ids` are further names by which predictions may know it.

    `counts_utf16` says that the tool may count UTF-16 units, as one in a browser does. `is_standoff` says that its
    quotes were stored apart from the text, so that a few may be stale. `span_keys` are those of a general file's items.
    """

    place: Place
    id: str | None
    text: str | None
    items: Any
    record: Record | None = None
    places: Sequence[Place] | None = None
    text_digest: str | None = None
    key: str = ""
    labels: Sequence[Label] = field(default=(), kw_only=True)
    relations: Sequence[Relation] = field(default=(), kw_only=True)
    annotator: str = field(default="", kw_only=True)
    annotator_aliases: Sequence[str] = field(default=(), kw_only=True)
    is_annotated: bool = field(default=True, kw_only=True)
    other_ids: Sequence[str] = field(default=(), kw_only=True)
    counts_utf16: bool = field(default=False, kw_only=True)
    is_standoff: bool = field(default=False, kw_only=True)
    span_keys: SpanKeys | None = field(default=None, kw_only=True)

    @property
    def is_saved(self) -> bool:
        """Whether `--save-predictions` wrote it."""
        return self.record is not None and "schema_version" in self.record and "text_digest" in self.record

    @property
    def attributes(self) -> dict[str, Any]:
        """Those of the record's further keys that its case keeps, for `--cluster` and `--by`."""
        return self.place.source.pick_attributes(self.record) if self.record else {}

    def hold_attributes(self, other: dict[str, Any], place: Place) -> None:
        """Take in the attributes of an `other` row of this case, at `place`. They may only fill blanks."""
        own = self.attributes if other else {}
        for name, value in other.items():
            if is_missing(value) or str(value) == str(own.get(name)):
                continue
            if is_missing(own.get(name)):
                self.record = {**(self.record or {}), name: value}
            elif name in place.source.pick_attributes.reserved:
                mend = "give each case an id, and one value in all rows"
                place.invalid(f"the rows of one case differ in {name}", mend)

    def note(self, text: str, *, as_written: bool = False) -> Note | None:
        """The entities and events, against this text. None after a fault that spoils them all.

        Offsets that were counted in another way are mapped to the text, unless they are wanted `as_written`.
        """
        from benchreg_text._corpus.brat import read_brat
        from benchreg_text._corpus.export import read_export

        place = self.place.about(text)
        return (
            read_brat(text, place, as_written)
            if self.record is None
            else read_export(self.record, text, place, as_written)
        )


@frozen(kw_only=True, eq=False, repr=False)
class Layout:
    """How a task's annotations lie in records.

    A record lists them under one of the keys in `lists`. Or else each has a row of its own, with its label under one of
    the keys in `rows`; `columns` are the other keys of an annotation to read. In `lists`, `rows` and `texts` an earlier
    name wins, but names in one tuple are equals, between which the user must choose. All `ids` are equals.
    `labels` are the keys of a label where there are no `rows`. With neither, the items of a list are not looked into.
    `list_name` and `label_name` are what messages call the list and the label, if not by their first keys.

    `expand` may first turn one record into others. With `joins_repeats`, a row that is repeated exactly counts once.
    Without `needs_label`, rows that say where their spans are may lack a label.
    """

    lists: Names
    rows: Names = ()
    columns: Sequence[str] = ()
    ids: Sequence[str] = ID
    row_ids: Sequence[str] = ID
    texts: Names = (TEXT,)
    needs_text: bool = False
    expand: Callable[[Record, Place], Iterable[tuple[Record, Place]]] | None = None
    labels: Names = ()
    list_name: str = ""
    label_name: str = ""
    joins_repeats: bool = False
    needs_label: bool = True

    @property
    def list_role(self) -> str:
        """What messages call the list."""
        return self.list_name or flat(self.lists)[0]

    @property
    def label_role(self) -> str:
        """What messages call the label."""
        return self.label_name or flat(self.rows)[0]

    def report_no_list(self, place: Place) -> None:
        """Refuse the record at `place`, which has annotations in no form that is known."""
        key = self.list_role
        mend = f'write it as {{"id": ..., "text": ..., "{key}": [...]}}, with [] where there is none'
        if self.rows:
            mend += f", or give rows with a column {self.label_role}"
        mend = place.naming(key, otherwise=mend)
        place.invalid(f"a record lacks its list of {key}", f"{mend}; move JSON that is not notes out of the folder")


def identified(document: Document, digest: object) -> Document | None:
    """The document, if its ID, its text or its digest says which case it is."""
    place, text = document.place, document.text
    if text is not None and not place.takes_text(text):
        return None
    if digest is None:
        if document.id is not None or text is not None:
            return document
        mend = place.naming("id", otherwise="give it an id, a text or a text_digest")
        place.invalid("a record does not say which case it is for", mend)
    elif not (match := _DIGEST.fullmatch(str(digest).lower())):
        place.invalid("a text_digest is malformed", "a text_digest is the hex SHA-256 of the text's UTF-8")
    elif text is not None and text_digest(text) != match[1]:
        place.invalid("a text and its text_digest disagree", "give only one of them")
    else:
        document.text_digest = match[1]
        return document
    return None
