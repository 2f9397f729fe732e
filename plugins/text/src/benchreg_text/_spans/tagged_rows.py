"""Spans that are a tagger's tokens, with tags such as B-PER for labels, joined into the spans that they mark."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from attrs import evolve

from benchreg import ShapeError
from benchreg_text._alignment.mention import read_mentions
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.fields import Fields
from benchreg_text._corpus.place import Place
from benchreg_text._extractors.tags import are_tokens, join_tokens
from benchreg_text._limits import MAX_TEXT_BYTES
from benchreg_text._schema import Schema, spelling_key

_OUTSIDE = "O"
_TAG = re.compile(r"([BIESLU])[-_](.+)")


class TokenJoiner:
    """Joins one side's tokens. `keys` are the usual ones of a label, and `gold_labels` is None for the gold itself.

    A name that the gold or an option of the `schema` has, such as B-cell, is a label and no tag.
    """

    def __init__(self, keys: tuple[str, ...], schema: Schema, gold_labels: Collection[str] | None) -> None:
        self._keys = keys
        self._is_gold = gold_labels is None
        named = schema.named.union(schema.skipped, *schema.renamings) - {_OUTSIDE}
        self._labels = {spelling_key(name) for name in (*named, *(gold_labels or ()))}
        #: Whether all the labels of this side's files are tags.
        self._has_tagged_files = False

    def look_at(self, documents: Iterable[Document]) -> None:
        """Decide for all of a side's `documents`, since one alone may not show that its labels are tags."""
        self._has_tagged_files = self._are_tags(label for one in documents for label in self._labels_of(one))

    def may_be_tag(self, label: Any) -> bool:
        """Whether a span with this label may have to be joined with others."""
        if self._is_gold and not self._has_tagged_files:
            return False
        return self._is_tag(label)

    def joined(self, given: Any, text: str | None, *, needs_index: bool = False) -> Any:
        """A document or an extractor's output, in which spans take the place of any tokens.

        If it `needs_index`, only the tokens of a transformers pipeline are joined.
        """
        is_document = isinstance(given, Document)
        place = given.place if is_document else Place.of_output()
        tokens = given.items if is_document else given
        aggregation = "first"
        if not are_tokens(tokens):
            if needs_index:
                return given
            if not self._has_tags(given):
                self._refuse_mixture(given, place)
                return given
            tokens = self._tokens_of(given, text)
            # Only a pipeline's tokens, which have a word, are pieces of words.
            aggregation = "first" if any(token["is_piece"] for token in tokens) else "simple"
        try:
            spans = join_tokens(tokens, text, aggregation)
        except ShapeError as error:
            place.invalid(str(error), "give each token its offsets in the exact text, as a fast tokeniser does")
            spans = []
        return evolve(given, items=spans, places=None, span_keys=None) if is_document else spans

    def _has_tags(self, given: Any) -> bool:
        if self._has_tagged_files:
            return any(True for _ in self._labels_of(given))
        return not self._is_gold and self._are_tags(self._labels_of(given))

    def _refuse_mixture(self, given: Any, place: Place) -> None:
        """A tag for one of the gold's labels is no label of its own, whatever stands beside it."""
        if self._is_gold:
            return
        for label in self._labels_of(given):
            if self._is_tag(label) and label[0] in "BI" and spelling_key(label[2:]) in self._labels:
                cause = "some of a text's labels are tags such as B-PER, and others are not"
                mend = "give every token a tag or, if it is a label, list it as NAME:NAME in the option prediction_map"
                place.invalid(cause, mend)
                return

    def _is_tag(self, label: Any) -> bool:
        if type(label) is not str or not (label == _OUTSIDE or _TAG.fullmatch(label)):
            return False
        return spelling_key(label) not in self._labels

    def _are_tags(self, labels: Iterable[Any]) -> bool:
        """Whether all are tags, and something shows that they are not names such as B-ALL and S-100."""
        distinct = set()
        for label in labels:
            if type(label) is not str or (label not in distinct and not self._is_tag(label)):
                return False
            distinct.add(label)
        for tag in distinct - {_OUTSIDE}:
            if tag[0] == "I" or _OUTSIDE in distinct or spelling_key(tag[2:]) in self._labels:
                return True
        return not self._is_gold and distinct == {_OUTSIDE}

    def _labels_of(self, given: Any) -> Iterator[Any]:
        is_document = isinstance(given, Document)
        items = given.items if is_document else given
        keys = given.span_keys.label if is_document and given.span_keys else self._keys
        if type(items) not in (list, tuple):
            return
        for item in items:
            if type(item) in (list, tuple):
                yield next((part for part in item if isinstance(part, str)), None)
                continue
            label = Fields(item).get(*keys)
            if label is not None:
                yield label

    def _tokens_of(self, given: Any, text: str | None) -> list[dict[str, Any]]:
        """The tokens as a pipeline gives them."""
        tokens = []
        for mention in read_mentions(given, text, self._keys, MAX_TEXT_BYTES):
            word = mention.fields.get("word")
            token = {"entity": mention.label, "start": mention.start, "end": mention.end}
            token["word"] = word or mention.quote or mention.words
            token["score"] = mention.fields.get(*mention.keys.confidence)
            token["is_piece"] = word is not None and mention.fields.get("entity") is not None
            tokens.append(token)
        return tokens
