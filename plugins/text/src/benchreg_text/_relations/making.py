"""From a document's links to rows: their labels, their confidences, and their ends at the gold's level."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product

from benchreg import Options
from benchreg_text._checks import UNFOUND
from benchreg_text._concept_ids import concept_ids
from benchreg_text._corpus.place import Place
from benchreg_text._limits import MAX_STACKED_SPANS
from benchreg_text._relations.ends import Link, Linked
from benchreg_text._relations.quotes import QuoteFinder
from benchreg_text._relations.rows import End, Entities, Entity, Row, distinct, ends_of, make_row, symmetric_labels
from benchreg_text._relations.span_table import Words
from benchreg_text._schema import Schema, Spellings, confidence

UNRATED = "relations_without_confidence"

_LIKE_AN_ID = re.compile(r"[A-Za-z]{0,8}[_:-]?[A-Za-z]?\d+")


class RowMaker:
    """Makes one side's rows. For predictions, `gold_labels` are the gold's.

    It counts the ends that were only `quoted`, those of them that are `not_words` but IDs, and the relations that
    were `repeated` or `skipped`. `has_ratings` says whether any relation had a confidence.
    """

    def __init__(self, schema: Schema, options: Options, gold_labels: Collection[str] | None = None) -> None:
        self.schema = schema
        self.is_gold = gold_labels is None
        self.symmetric = symmetric_labels(options)
        self.threshold = None if self.is_gold else options.get("threshold")
        self.quoted = self.not_words = self.repeated = self.skipped = 0
        self.has_ratings = False
        self._spellings = Spellings(gold_labels or schema.only | schema.skipped, schema.named)

    def rated_rows(
        self, linked: Linked, text: str | None, gold: Entities, gold_rows: Sequence[Row] = ()
    ) -> list[tuple[Row, float | None]]:
        """Every relation of a document, with its confidence. `gold` and `gold_rows` are its case's."""
        finder = None
        may_lack_id = not self.is_gold and (gold.are_given or linked.has_concepts)
        rated = []
        for link in linked.links:
            label = self.schema.name(link.relation.label, link.place)
            ends = [linked.spans.get(end) if isinstance(end, int) else end for end in (link.head, link.tail)]
            head, tail = ends
            if label is None or head is None or tail is None:
                continue
            label = self._spellings.of(label)
            share = None if self.is_gold else confidence(link.relation.confidence, link.place)
            self.has_ratings = self.has_ratings or share is not None
            pairs: list[tuple[End, ...]]
            if gold.links_concepts:
                pairs = list(product(*(_concepts(end, link.place, may_lack_id) for end in (head, tail))))
            elif isinstance(head, Entity) and isinstance(tail, Entity):
                pairs = [(head, tail)]
            else:
                known = [*linked.spans.values()][: linked.listed] if finder is None else []
                finder = finder or QuoteFinder(text or "", known or (gold.spans if gold.are_given else ()))
                pairs = list(self._found(label, [head, tail], link, finder if text else None))
            rated += [(make_row(label, *pair), share) for pair in pairs]
        if gold.links_concepts:
            return _with_one_spelling(rated, gold_rows)
        if len(rated) * 2 > MAX_STACKED_SPANS and _most_stacked([row for row, _ in rated]) > MAX_STACKED_SPANS:
            cause = f"more than {MAX_STACKED_SPANS} linked spans cover one character"
            linked.links[0].place.too_large(cause, "check the offsets of the relations' ends")
            return []
        return rated

    def predicted_rows(
        self, linked: Linked, text: str | None, gold: Entities, gold_rows: Sequence[Row], place: Place
    ) -> list[Row]:
        """The distinct predictions that the options keep."""
        rated = self.rated_rows(linked, text, gold, gold_rows)
        rows = distinct(rated, self.symmetric)
        self.repeated += len(rated) - len(rows)
        kept = []
        for row in rows:
            if not self.schema.keeps(row[0]):
                self.skipped += 1
            elif self.threshold is None:
                kept.append(row)
            elif row[-1] is None:
                place.source.count(UNRATED)
                kept.append(row)
            elif row[-1] >= self.threshold:
                kept.append(row)
        return kept

    def _found(
        self, label: str, ends: list[Entity | Words], link: Link, finder: QuoteFinder | None
    ) -> Iterator[tuple[End, End]]:
        """The places of a relation that has no offsets for one of its ends, unless that is a fault."""
        place = link.place
        if any(isinstance(end, Words) and not end.quote for end in ends):
            mend = "give each end its offsets or its words; a number needs a list of spans, or --set given_spans=true"
            place.invalid("a relation links concept IDs or numbers, and the gold links mentions", mend)
            return
        if finder is None:
            place.invalid("a relation's end has only a quote, and the gold has no text", "give offsets, or the text")
            return
        head, tail = (end.quote if isinstance(end, Words) else (end.start, end.end) for end in ends)
        pair = finder.pair(label, head, tail)
        for end, found in zip(ends, pair, strict=True):
            if isinstance(end, Words):
                self.quoted += 1
                is_like_id = end.is_bare and _LIKE_AN_ID.fullmatch(end.quote) is not None
                self.not_words += is_like_id and (found == UNFOUND or end.quote.isdecimal())
        is_ambiguous = len(finder.places(head)) > 1 or len(finder.places(tail)) > 1
        if UNFOUND in pair and self.is_gold:
            place.invalid("a gold relation's end is neither a span's id nor words of its text", "give its offsets")
            return
        if UNFOUND in pair:
            place.source.count("unfound_quotes", pair.count(UNFOUND))
            place.warn("a quote is not in its note, so its relation is a false positive", "quote the note")
        elif is_ambiguous and self.is_gold:
            place.warn("a gold quote occurs more than once, and the closest two ends were taken", "give offsets")
        elif is_ambiguous:
            place.source.count("ambiguous_quotes")
        yield pair


def _with_one_spelling(
    rated: Sequence[tuple[Row, float | None]], gold_rows: Sequence[Row]
) -> list[tuple[Row, float | None]]:
    """Ends that differ only in capitals or blanks are one, under the gold's spelling. They may be words, not IDs."""
    spellings: dict[str, str] = {}
    for rows in (gold_rows, [row for row, _ in rated]):
        for end in sorted({end for row in rows for end in ends_of(row)}):
            spellings.setdefault(_folded(end), end)
    return [
        ((label, spellings[_folded(head)], spellings[_folded(tail)]), share) for (label, head, tail), share in rated
    ]


def _folded(end: str) -> str:
    return " ".join(end.casefold().split())


def _most_stacked(rows: Sequence[Row]) -> int:
    """The most distinct ends that cover one character. Pairing by overlap takes time in proportion to it."""
    ends = {end for row in rows for end in ends_of(row)}
    depth = most = 0
    for _, step in sorted([(start, 1) for start, _ in ends] + [(end, -1) for _, end in ends]):
        depth += step
        most = max(most, depth)
    return most


def _concepts(end: Entity | Words, place: Place, may_lack_id: bool) -> tuple[str, ...]:
    """The IDs that an end stands for. Among linked spans, one `may_lack_id`, and then stands for -1."""
    if isinstance(end, Words) and end.concept:
        return (concept_ids(end.concept) if "|" in end.concept else ()) or (end.concept,)
    if isinstance(end, Entity) and (end.concepts or may_lack_id):
        return end.concepts or ("-1",)
    mend = "give both ends of every relation a concept ID, or give both offsets on both sides"
    place.invalid("a relation's end has no concept ID, and the gold links concepts", mend)
    return ()
