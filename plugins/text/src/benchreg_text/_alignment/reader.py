"""From the spans of a document or of an extractor to sorted rows, for any schema."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

from benchreg_text._alignment.align import align, warn_of_repeats
from benchreg_text._alignment.conventions import ConventionEvidence
from benchreg_text._alignment.decoded import is_decoding_of
from benchreg_text._alignment.mention import Mention, read_mentions, usual_keys
from benchreg_text._alignment.shapes import Shape, shape_of
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.span_keys import SpanKeys
from benchreg_text._limits import MAX_SPANS
from benchreg_text._options import UNRATED
from benchreg_text._schema import confidence

Rows: TypeAlias = list[tuple[Any, ...]]

_MOST_CACHED = 1000


class SpanReader:
    """Reads one side's spans as rows of a label, a value, a start and an end. A subclass says what `names` a span has.

    `labels` are the usual keys of a label, and `values` those of the one further name that a schema may have, such as a
    status. With `keeps_confidence` each row ends with its confidence or None. A prediction below the `threshold` is
    left out. `limit` is the most spans that one case may have.
    """

    def __init__(
        self,
        labels: Sequence[str],
        values: Sequence[str] = (),
        *,
        is_gold: bool = False,
        keeps_confidence: bool = False,
        threshold: float | None = None,
        limit: int = MAX_SPANS,
    ) -> None:
        self.is_gold = is_gold
        self.keeps_confidence = keeps_confidence
        self.threshold = threshold
        self.limit = limit
        #: Whether any span has had a confidence.
        self.has_ratings = False
        #: Whether the names of a span follow from what stands under `labels` and `values` alone.
        self.is_plain = True
        #: Whether a quote may differ in capitals, and a file's span whose words are nowhere in its text is counted.
        self.is_lenient = False
        #: Whether the user has said that offsets are right as they are.
        self.is_as_written = False
        #: Whether a span that is given twice counts twice, which is worth a warning.
        self.counts_repeats = True
        #: For each gold quote that was read and could stand elsewhere: its place, and then the others.
        self.open_quotes: list[tuple[tuple[int, int], ...]] = []
        #: Where it is set, its `settle` must follow the last document of a side.
        self.evidence: ConventionEvidence | None = None
        self._labels = tuple(labels)
        self._values = tuple(values)
        self._usual_keys = usual_keys(self._labels)
        self._known: dict[Any, tuple[str, str]] = {}
        self._shapes: dict[Any, Shape | None] = {}
        self._file_keys: SpanKeys | None = None
        self._shape_in_file: Shape | None = None

    def names(self, mention: Mention) -> tuple[str, str] | None:
        """A span's label and value as they are scored, or None to pass it over, as after a fault.

        To count a span as skipped, clear its `is_scored`.
        """
        raise NotImplementedError

    def read(
        self, given: Any, text: str | None, gold_conventions: tuple[str, ...] = ()
    ) -> tuple[Rows, int, tuple[str, ...]]:
        """The rows of a `Document` or of an extractor's output, how many spans were skipped, and how it counts offsets.

        `text` is the case's, and `gold_conventions` are those with which the gold's file counted its offsets.
        """
        if type(given) is not Document:
            rows = self._plain_rows(given, text, self._usual_keys)
        elif gold_conventions or given.place.source.validating:
            rows = None
        else:
            rows = self._plain_rows(given.items, text, given.span_keys or self._usual_keys, is_file=True)
        return self._checked_rows(given, text, gold_conventions) if rows is None else (rows, 0, ())

    def _checked_rows(
        self, given: Any, text: str | None, gold_conventions: tuple[str, ...]
    ) -> tuple[Rows, int, tuple[str, ...]]:
        is_file = isinstance(given, Document)
        mentions = []
        skipped = 0
        for mention in read_mentions(given, text, self._labels, self.limit):
            names = self.names(mention)
            skipped += not mention.is_scored
            if names and mention.is_scored and self.is_plain:
                self._remember(mention, names)
            # A span with a faulty label is still aligned, so that `validate` lists its other faults.
            if names or mention.is_scored:
                mention.label = names
                mentions.append(mention)
        forgives = is_file and given.is_standoff
        aligned, conventions = align(
            mentions,
            text,
            is_gold=self.is_gold,
            gold_habits=gold_conventions,
            forgives=forgives,
            any_case=self.is_lenient,
            checks_decoded=self.is_lenient and not self.is_as_written,
            evidence=self.evidence,
        )
        rows: Rows = []
        places = []
        for mention in aligned:
            if mention.is_stale and is_file and self.is_lenient:
                mention.place.source.count("stale_quotes")
            if mention.other_places and self.is_lenient:
                self.open_quotes.append(((mention.start, mention.end), *mention.other_places))
            rating = self._confidence(mention)
            if mention.label and (rating is None or self.threshold is None or rating >= self.threshold):
                row = (*mention.label, mention.start, mention.end)
                rows.append((*row, rating) if self.keeps_confidence else row)
                places.append(mention.place)
        if is_file and self.counts_repeats:
            warn_of_repeats(rows, places, is_gold=self.is_gold)
        if is_file and self.evidence:
            self.evidence.hold(given, rows)
        return sort_rows(rows), skipped, conventions

    def _confidence(self, mention: Mention) -> float | None:
        if not self.keeps_confidence and self.threshold is None:
            return None
        rating = confidence(mention.fields.get(*mention.keys.confidence), mention.place)
        if rating is not None:
            self.has_ratings = True
        elif self.threshold is not None:
            mention.place.source.count(UNRATED)
        return rating

    def _remember(self, mention: Mention, names: tuple[str, str]) -> None:
        value = mention.fields.get(*self._values) if self._values else ""
        if type(mention.label) is type(value) is str and len(self._known) < _MOST_CACHED:
            self._known[(mention.label, value) if self._values else mention.label] = names

    def _plain_rows(self, items: Any, text: str | None, keys: SpanKeys, is_file: bool = False) -> Rows | None:
        """The rows of spans that need nothing done to them, as most do. Else None. Tests hold it to `_checked_rows`."""
        if (type(items) is not list and type(items) is not tuple) or len(items) > self.limit:
            return None
        length = sys.maxsize if text is None else len(text)
        known, threshold, keeps_confidence = self._known, self.threshold, self.keeps_confidence
        is_rated = keeps_confidence or threshold is not None
        file_shape = self._shape_in_file if keys is self._file_keys else self._file_shape(keys)
        if file_shape is not None:
            get_parts, get_quote, get_words, get_decoded, get_confidence = file_shape
        rows: Rows = []
        last_start = -1
        is_ascending = True
        try:
            for item in items:
                if file_shape is None:
                    layout = (keys, *item) if type(item) is dict else type(item)
                    shape = self._shapes.get(layout) or self._shape(layout, item, keys)
                    if shape is None:
                        return None
                    get_parts, get_quote, get_words, get_decoded, get_confidence = shape
                names, start, end = get_parts(item)
                if type(start) is not int or type(end) is not int or not 0 <= start < end <= length:
                    return None
                if text is not None and (get_words or get_quote or get_decoded):
                    covered = text[start:end]
                    if get_words and get_words(item) not in (covered, None, text):
                        return None
                    if get_quote and get_quote(item) not in (covered, None):
                        return None
                    if get_decoded and not is_decoding_of(get_decoded(item), covered):
                        return None
                label, value = known[names]
                rating = get_confidence(item) if get_confidence and is_rated else None
                if rating is not None:
                    if type(rating) is not float or not math.isfinite(rating):
                        return None
                    self.has_ratings = True
                    if threshold is not None and rating < threshold:
                        continue
                elif threshold is not None:
                    return None
                rows.append((label, value, start, end, rating) if keeps_confidence else (label, value, start, end))
                if start <= last_start:
                    is_ascending = False
                last_start = start
        except (AttributeError, LookupError, TypeError, ValueError):
            return None
        if is_file and not is_ascending and len({row[:4] for row in rows}) < len(rows):
            # A repeated span gets a warning.
            return None
        return sort_rows(rows)

    def _file_shape(self, keys: SpanKeys) -> Shape | None:
        """The shape that all the objects of a file share, if they do. It spares a look at each one's keys."""
        if not keys.in_file:
            return None
        if keys is not self._file_keys:
            self._file_keys = keys
            self._shape_in_file = shape_of(dict.fromkeys(keys.in_file), keys, self._values)
        return self._shape_in_file

    def _shape(self, layout: Any, item: Any, keys: SpanKeys) -> Shape | None:
        if layout in self._shapes or len(self._shapes) >= _MOST_CACHED:
            return None
        self._shapes[layout] = shape_of(item, keys if type(item) is dict else self._usual_keys, self._values)
        return self._shapes[layout]


def sort_rows(rows: Rows) -> Rows:
    """The rows, put in order. Of equal spans, one with no confidence comes last."""
    try:
        rows.sort()
    except TypeError:
        rows.sort(key=lambda row: (row[:4], row[4] is None, row[4] or 0))
    return rows
