"""Sorting and matching a long column of IDs with numpy.

On a million shuffled rows, plain Python spends most of its time waiting for scattered strings to come from memory.
Here the IDs are one array of bytes. Importing numpy costs more than a short column gains, so this module loads late.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from benchreg_biosurveillance._columns import blocks

T = TypeVar("T")
Numbers: TypeAlias = NDArray[Any]

# The work for a block of texts grows with the longest of them.
_LONGEST = 1024
_WORD = 8
# For each number of bytes, the mask that keeps so many at the start of a word.
_MASKS = np.array([2**64 - 2 ** (64 - 8 * kept) for kept in range(_WORD + 1)], np.uint64)
# So many rows' cells stay in the processor's cache.
_BLOCK = 4096


class Unsuitable(Exception):
    """The column has a cell that only plain Python handles, such as a text with a zero byte."""


class TextArray:
    """A column's texts, end to end in UTF-8, whose bytes sort as the characters do. A zero byte ends each."""

    def __init__(self, texts: Sequence[str]) -> None:
        parts = ["\0".join(block).encode("utf-8", "surrogatepass") for block in blocks(texts, _BLOCK)]
        content = b"\0".join([*parts, bytes(_LONGEST)])
        self._bytes = np.frombuffer(content, np.uint8)
        self._words = np.ndarray(len(content) - _WORD + 1, ">u8", content, strides=1)
        ends = np.flatnonzero(self._bytes[:-_LONGEST] == 0)
        self._lengths = np.diff(ends, prepend=-1) - 1
        self._starts = ends - self._lengths
        if len(ends) != len(texts) or self._lengths.max() >= _LONGEST:
            raise Unsuitable

    def ranks(self) -> Numbers:
        """For each text, how many sort before it. Equal texts have one rank."""
        count = len(self._starts)
        ranks = np.zeros(count, np.int64)
        one_word_of = np.empty(count, np.uint64)
        shortest = self._lengths.min()
        # Each round reads the next word of every text, and splits the groups of one rank that differ in it.
        for_rows, starts, lengths = np.arange(count), self._starts, self._lengths
        for depth in range(0, self._lengths.max(), _WORD):
            if depth > shortest:
                is_left = lengths >= depth
                for_rows, starts, lengths = for_rows[is_left], starts[is_left], lengths[is_left]
            words = self._words[depth:][starts].astype(np.uint64)
            if depth + _WORD > shortest:
                words &= _MASKS[np.minimum(lengths - depth, _WORD)]
            groups = ranks if len(for_rows) == count else ranks.take(for_rows)
            one_word_of[groups] = words
            differing = groups[one_word_of.take(groups) != words]
            if len(differing) and len(for_rows) == count and not ranks.any():
                ranks = _split_ranks(ranks, words)
            elif len(differing):
                is_split = np.zeros(count, bool)
                is_split[differing] = True
                is_moving = is_split.take(groups)
                ranks[for_rows[is_moving]] = _split_ranks(groups[is_moving], words[is_moving])
        return ranks

    def copies(self, rows: Numbers) -> list[str]:
        """New strings for these rows. They are neighbours in memory, which speeds every later pass over them."""
        texts: list[str] = []
        for joined in self.joined_blocks(rows):
            texts += joined.split("\0")
        return texts

    def joined_blocks(self, rows: Numbers) -> Iterator[str]:
        """The texts of each block of these rows, with a zero character between them."""
        for block in blocks(rows, _BLOCK):
            lengths = self._lengths.take(block)
            width = lengths.max() + 1
            windows = np.ndarray(len(self._bytes) - width + 1, f"V{width}", self._bytes, strides=1)
            cut = windows[self._starts.take(block)]
            if lengths.min() < lengths.max():
                is_inside = np.arange(width, dtype=np.int16) <= lengths.astype(np.int16)[:, None]
                cut = cut.view(np.uint8)[is_inside.ravel()]
            yield cut.tobytes()[:-1].decode("utf-8", "surrogatepass")


def _split_ranks(ranks: Numbers, words: Numbers) -> Numbers:
    """The ranks of whole groups of texts, once one more word is compared."""
    order = np.argsort(words)
    if ranks.min() == ranks.max():
        in_order = ranks[0] + _run_starts(changes(words.take(order)))
    else:
        order = order.take(stable_order(ranks.take(order)))
        ranks = ranks.take(order)
        is_new_group = changes(ranks)
        in_order = ranks + _run_starts(is_new_group | changes(words.take(order))) - _run_starts(is_new_group)
    split = np.empty_like(ranks)
    split[order] = in_order
    return split


def _run_starts(is_new: Numbers) -> Numbers:
    """For each place, that at which its run starts."""
    return np.maximum.accumulate(np.arange(len(is_new)) * is_new)


def changes(values: Numbers) -> Numbers:
    """Whether each value differs from the one before it."""
    return np.concatenate(([True], values[1:] != values[:-1]))


def stable_order(keys: Numbers) -> Numbers:
    """A stable `argsort` of whole numbers, which is several times quicker as a sort of each joined to its place."""
    place_bits = len(keys).bit_length()
    if keys.max(initial=0) >> (63 - place_bits):
        raise Unsuitable
    packed = keys << place_bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= 2**place_bits - 1
    return packed


def taken(column: Sequence[T], rows: Numbers) -> Sequence[T]:
    """A column's cells at these rows."""
    if isinstance(column, array):
        numbers: Sequence[Any] = array(column.typecode, np.asarray(column).take(rows).tobytes())
        return numbers
    return tuple(chain.from_iterable(_taken_blocks(np.fromiter(column, object, len(column)), rows)))


def _taken_blocks(cells: Numbers, rows: Numbers) -> Iterator[list[Any]]:
    as_numbers = np.frombuffer(cells, np.intp)
    for block in blocks(rows, _BLOCK):
        # Numbers are fetched from memory many at a time, and objects one by one. This puts the cells in the cache.
        as_numbers.take(block)
        yield cells.take(block).tolist()


def as_array(numbers: Numbers) -> Sequence[int]:
    """Numbers that give plain ints, and need no numpy to be read."""
    return array("i", numbers.astype(np.intc).tobytes())


def spread(cells: Sequence[str], at_rows: Sequence[int], last_rows: Sequence[int]) -> Sequence[str]:
    """`_last_rows.spread`."""
    places = np.full(len(last_rows) + 1, len(cells), np.intc)
    places[np.asarray(at_rows)] = np.arange(len(cells))
    return taken([*cells, ""], places.take(last_rows))


def look_up(keys: Sequence[str], values: Sequence[int], wanted: Sequence[str]) -> Sequence[int]:
    """The value of each `wanted` text. Raises `Unsuitable` if one is not among the `keys`, or shares its hash."""
    key_hashes = np.fromiter(map(hash, keys), np.int64, len(keys))
    wanted_hashes = np.fromiter(map(hash, wanted), np.int64, len(wanted))
    key_order, wanted_order = np.argsort(key_hashes), np.argsort(wanted_hashes)
    places = np.empty_like(wanted_order)
    found = np.searchsorted(key_hashes[key_order], wanted_hashes[wanted_order])
    places[wanted_order] = key_order.take(found, mode="clip")
    for joined, block in zip(TextArray(keys).joined_blocks(places), blocks(wanted, _BLOCK), strict=True):
        if joined != "\0".join(block):
            raise Unsuitable
    return as_array(np.asarray(values)[places])
