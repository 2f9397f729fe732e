"""CoNLL: a token a line and a blank line after each sentence, with tags that are read as conlleval reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TypeAlias

from benchreg_text._corpus.place import Place
from benchreg_text._corpus.recognise import CONLL_HEADER, TAG
from benchreg_text._formats.files import read_whole
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_SPANS

#: A label with a start and an end.
Chunk: TypeAlias = tuple[str, int, int]
#: A sentence's first line, its text, and the chunks of each column that is read.
Sentence: TypeAlias = tuple[int, str, Sequence[list[Chunk]]]

_UNTYPED = "entity"
_CELL = re.compile(r"[^ \t]+")
_EMPTY_LINE = re.compile(r"\n[ \t]*+\n")
_MARK = re.compile(r"\n(?:#|-DOCSTART-|-X-).*")
_NAMED_VALUE = re.compile(r"# ?[\w.]+ ?= ")
_SAMPLE = 2000
# Below this many characters, importing NumPy takes longer than it saves.
BATCH = 2**19


class _Tags(dict[str, tuple[bool, bool, str]]):
    """For each tag but O: whether it starts a chunk, whether it ends one, and its label."""

    def __missing__(self, tag: str) -> tuple[bool, bool, str]:
        if not (match := TAG.fullmatch(tag)):
            raise KeyError
        found = match[1] in "BSU", match[1] in "ESLU", match[2] or _UNTYPED
        if len(self) < 100_000:
            self[tag] = found
        return found


_TAGS = _Tags()
BAD_TAG = ("a tag is not O, or B, I, E or S with a label", "write tags such as B-PER and I-PER, in the last column")


def chunks(tags: Sequence[str]) -> list[Chunk]:
    """The chunks of IOB1, IOB2 or BIOES tags, each from its first token to its last. A bad tag raises `KeyError`."""
    found: list[Chunk] = []
    open_at, open_label = -2, ""
    for index, tag in enumerate(tags):
        if tag == "O":
            continue
        is_first, is_last, label = _TAGS[tag]
        if not is_first and open_at == index - 1 and label == open_label:
            found[-1] = (label, found[-1][1], index)
        else:
            found.append((label, index, index))
        open_at, open_label = -2 if is_last else index, label
    return found


def token_chunks(tokens: Sequence[str], tags: Sequence[str]) -> list[Chunk]:
    """The chunks as offsets into the tokens joined by single blanks."""
    starts = [0, *accumulate(len(token) + 1 for token in tokens)]
    return [(label, starts[first], starts[last + 1] - 1) for label, first, last in chunks(tags)]


def read_sentences(file: Place, side: Side) -> Iterator[Sentence]:
    """Each sentence's line, its text and its chunks. A file that is both sides has the gold's and the prediction's."""
    content = read_whole(file) or ""
    content = content[header.end() :] if (header := CONLL_HEADER.match(content)) else content
    sample = [row for line in content[: 100 * _SAMPLE].split("\n")[:_SAMPLE] if (row := _token_row(line))]
    places = [-2, -1] if sample and _has_two_sides(sample, file, side) else [-1]
    if side.is_gold and len(sample) > 1 and all(len(row) > 2 and row[0].isdecimal() for row in sample):
        file.warn(
            "the first column has numbers, and was read as the tokens", "remove it, if an extractor is to read them"
        )
    start, line = 0, 1
    while start < len(content):
        gap = _EMPTY_LINE.search(content, start + BATCH)
        batch = content[start : gap.end()] if gap else content[start:] + "\n"
        found = _in_bulk(batch, line, places) if len(content) > BATCH else None
        yield from _line_by_line(batch, line, places, file) if found is None else found
        start, line = start + len(batch), line + batch.count("\n")


def _in_bulk(batch: str, line: int, places: list[int]) -> Iterator[Sentence] | None:
    from benchreg_text._formats.conll_arrays import bulk_sentences

    if "#" in batch or "-X-" in batch or "-DOCSTART-" in batch:
        batch = _MARK.sub(lambda match: match[0] if _token_row(match[0][1:]) else "\n", f"\n{batch}")[1:]
    found = bulk_sentences(batch, line, places, _TAGS.__getitem__)
    if found is None and "\n\t" not in batch:
        tidied = re.sub(r"[ \t]+", " ", batch).replace(" \n", "\n").replace("\n ", "\n")
        return bulk_sentences(tidied, line, places, _TAGS.__getitem__)
    return found


def _token_row(line: str) -> list[str]:
    """A line's cells, or none if it is blank, a comment or a mark between documents."""
    row = _CELL.findall(line)
    # A token may be a hash, and a comment may end like a tag: "# text = Has hepatitis B".
    is_comment = line.startswith("#") and (_NAMED_VALUE.match(line) or len(row) < 2 or not TAG.fullmatch(row[-1]))
    return [] if is_comment or (row and row[0] in ("-DOCSTART-", "-X-")) else row


def _line_by_line(block: str, first: int, places: list[int], file: Place) -> Iterator[Sentence]:
    rows: list[list[str]] = []
    for number, line in enumerate(block.split("\n"), first):
        if row := _token_row(line):
            if line[0] == "\t" and len(row) == len(places):
                # The token is itself a blank.
                row.insert(0, " ")
            if len(row) <= len(places):
                file.invalid("a line lacks its token or a tag", "write a token and then its tags on each line", number)
            elif not all(row[place] == "O" or TAG.fullmatch(row[place]) for place in places):
                file.invalid(*BAD_TAG, number)
            else:
                rows.append(row)
        elif rows:
            tokens, place = [row[0] for row in rows], file.at(number - len(rows))
            found = [token_chunks(tokens, [row[column] for row in rows]) for column in places]
            if max(map(len, found)) > MAX_SPANS:
                place.too_large(f"a sentence has more than {MAX_SPANS:,} spans", "put a blank line after each sentence")
            elif place.takes_text(" ".join(tokens)):
                yield number - len(rows), " ".join(tokens), found
            rows = []


def _has_two_sides(sample: list[list[str]], file: Place, side: Side) -> bool:
    """Whether the last two columns are gold and prediction. Where that is doubtful, the user is told what was read."""
    matches = [TAG.fullmatch(row[-2]) for row in sample if len(row) > 2]
    is_tagged = 2 * sum(map(bool, matches)) > len(sample)
    if is_tagged and side.is_gold and not side.is_shared:
        last = {match[2] for row in sample if (match := TAG.fullmatch(row[-1])) and match[1]}
        if last & {match[2] for match in matches if match and match[1]}:
            mend = "if the last is a prediction, give this file as both --data and --predictions, or remove that column"
            file.warn("the last two columns of the gold have the same labels, and the last was read as gold", mend)
    return side.is_shared and is_tagged
