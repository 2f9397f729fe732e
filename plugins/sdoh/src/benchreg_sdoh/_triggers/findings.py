"""From findings to sorted rows: the same reading for gold and predictions, from files and from extractors."""

from __future__ import annotations

from collections.abc import Collection
from itertools import islice
from typing import Any

import benchreg_text
from benchreg import Options, match_name
from benchreg_sdoh._case import Row, label_problem
from benchreg_sdoh._limits import MAX_FINDINGS
from benchreg_sdoh._vocabulary import LABELS, STATUSES

#: The keys that may hold a finding's determinant.
CATEGORY = ("category", "determinant", "label")

_PLAIN_KEYS = frozenset({"category", "status", "start", "end", "confidence", "score", "value"})


def extracted_rows(text: str, output: Any, options: Options) -> list[Row]:
    """The rows for what an extractor returned, or `ContractBreach`."""
    if type(output) is not list and hasattr(output, "__next__"):
        output = list(islice(output, MAX_FINDINGS + 1))
    is_plain = not (options.get("map") or options.get("curve")) and options.get("threshold") is None
    rows = plain_rows(output, len(text)) if is_plain else None
    if rows is None:
        return read_rows(output, text, options)[0]
    categories = options.get("categories")
    return [row for row in rows if row[0] in categories] if categories else rows


def plain_rows(findings: Any, length: int) -> list[Row] | None:
    """The rows of findings that need nothing done to them, as most do. Else None, and `read_rows` has to look."""
    if type(findings) not in (list, tuple) or len(findings) > MAX_FINDINGS:
        return None
    rows = []
    try:
        for one in findings:
            if type(one) is dict:
                if len(one) > 4 and not one.keys() <= _PLAIN_KEYS:
                    return None
                category, status = one["category"], one["status"]
                start, end = one["start"], one["end"]
            elif type(span := one.span) is tuple and not hasattr(one, "quote") and not hasattr(one, "text"):
                category, status = one.category, one.status
                start, end = span
            else:
                return None
            if not (
                type(category) is type(status) is str
                and type(start) is type(end) is int
                and 0 <= start < end <= length
                and (category, status) in LABELS
            ):
                return None
            rows.append((category, status, start, end))
    except (AttributeError, KeyError, ValueError):
        return None
    rows.sort()
    return rows


def has_repeats(rows: list[Row]) -> bool:
    """Whether a finding comes twice. A file's reader must then warn of it, as `read_rows` does."""
    return len(rows) > 1 and len(set(rows)) < len(rows)


def read_rows(
    given: Any, text: str, options: Options, *, is_gold: bool = False, gold_habits: tuple[str, ...] = ()
) -> tuple[list[Row], int, tuple[str, ...]]:
    """The rows of a document or of an output, how many findings `categories` skipped, and the habits of its offsets."""
    is_file = isinstance(given, benchreg_text.Document)
    names = benchreg_text.read_pairs(options, "map", is_saved=is_file and given.is_saved)
    categories = options.get("categories")
    mentions = []
    skipped = 0
    for mention in benchreg_text.read_mentions(given, text, CATEGORY, MAX_FINDINGS):
        category = listed_name(mention.label, STATUSES, names)
        if category is None and categories and type(mention.label) is str and mention.label.strip():
            mend = "check its spelling, or rename it with --set map=FROM:TO"
            mention.place.warn("a finding's category is not one of the determinants, and was skipped", mend)
            if not is_file:
                mention.place.source.count("skipped_predictions")
            skipped += 1
            continue
        status = mention.fields.get("status", *(old for old, new in names.items() if new == "status"))
        mention.label = category, listed_name(status, STATUSES.get(category or "", ()), names)
        if category and categories and category not in categories:
            skipped += 1
            mention.is_scored = False
        elif problem := label_problem(*mention.label):
            mention.place.invalid(problem[0], f"{problem[1]}; --set map=FROM:TO renames your own")
            mention.label = None
        mentions.append(mention)
    aligned, habits = benchreg_text.align(mentions, text, is_gold=is_gold, gold_habits=gold_habits)
    threshold, with_confidence = (None, None) if is_gold else (options.get("threshold"), options.get("curve"))
    rows: list[Any] = []
    places = []
    for one in aligned:
        is_kept, share = True, None
        if with_confidence or threshold is not None:
            is_kept, share = benchreg_text.rated(one.fields, one.place, threshold)
        if one.label and is_kept:
            rows.append((*one.label, one.start, one.end, *([share] if with_confidence else ())))
            places.append(one.place)
    if is_file:
        benchreg_text.warn_of_repeats(rows, places, is_gold=is_gold)
    return sorted(rows, key=lambda row: (row[:4], str(row[4:]))), skipped, habits


def listed_name(given: object, allowed: Collection[str], names: dict[str, str]) -> str | None:
    """The allowed name that a label spells, once renamed. A renaming that suits only another determinant is left."""
    if type(given) is not str:
        return None
    if not names:
        return match_name(given, allowed)
    return match_name(names.get(match_name(given, names) or "", given), allowed) or match_name(given, allowed)
