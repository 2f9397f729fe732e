"""CoNLL: a token a line and a blank line after each sentence, with tags that are read as conlleval reads them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import TypeAlias

from benchreg_text._corpus.data_file import DataFile, read_blocks
from benchreg_text._corpus.document import Document
from benchreg_text._corpus.place import Place
from benchreg_text._formats.conll_layout import Layout, cells_of, choose_layout, is_comment
from benchreg_text._formats.marks import CONLL_HEADER, TAG
from benchreg_text._formats.side import Side
from benchreg_text._limits import MAX_SPANS

#: A label with a start and an end.
Chunk: TypeAlias = tuple[str, int, int]
#: A sentence's first line, its text, and the chunks of each column that is read.
Sentence: TypeAlias = tuple[int, str, Sequence[list[Chunk]]]

_UNTYPED = "entity"
_EMPTY_LINE = re.compile(r"\n[ \t]*+\n")
_LONGEST_GAP = 1000
_MARK = re.compile(r"\n(?:#|-DOCSTART-|-X-).*")
# The arrays for this many characters fit a processor's cache.
BATCH = 2**17
# For fewer batches than this, importing NumPy takes longer than it saves.
_LEAST_BATCHES = 4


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
BAD_TAG = ("a tag is not O, or B, I, E or S with a label", "write tags such as B-PER and I-PER")


def chunks(tags: Sequence[str]) -> list[Chunk]:
    """The chunks of IOB, BIOES or BMES tags, each from its first token to its last. A bad tag raises `KeyError`."""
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


def read_documents(file: DataFile, side: Side) -> Iterator[Document]:
    """A document for each sentence."""
    for line, text, found in read_sentences(file.place, side):
        yield Document(file.place.at(line), None, text, found[0 if side.is_gold else -1], key="conll")


def read_sentences(file: Place, side: Side) -> Iterator[Sentence]:
    """Each sentence's line, its text and its chunks. A file that is both sides has the gold's and the prediction's."""
    blocks = read_blocks(file)
    head = "".join(islice(blocks, 2))
    header = CONLL_HEADER.match(head)
    if header:
        head = head[header.end() :]
    layout = choose_layout(head, header[0].split() if header else [], file, side)
    if layout is None:
        return
    is_large = len(head) > _LEAST_BATCHES * BATCH
    line = 1
    for batch in _batches(chain([head], blocks)):
        found = _in_bulk(batch, line, layout) if is_large else None
        yield from _line_by_line(batch, line, layout, file) if found is None else found
        line += batch.count("\n")


def _batches(blocks: Iterable[str]) -> Iterator[str]:
    """Runs of whole sentences, so that the file is never held whole."""
    rest = ""
    for block in blocks:
        # What was held over has no gap but at its very end, and a file with none is not searched again and again.
        searched = max(0, len(rest) - _LONGEST_GAP)
        rest += block
        while gap := _EMPTY_LINE.search(rest, max(BATCH, searched)):
            yield rest[: gap.end()]
            rest, searched = rest[gap.end() :], 0
    yield rest + "\n"


def _in_bulk(batch: str, line: int, layout: Layout) -> Iterator[Sentence] | None:
    from benchreg_text._formats.conll_arrays import bulk_sentences

    def without_comment(match: re.Match[str]) -> str:
        return "\n" if is_comment(match[0][1:], layout.tags) else match[0]

    if "#" in batch or "-X-" in batch or "-DOCSTART-" in batch:
        batch = _MARK.sub(without_comment, f"\n{batch}")[1:]
    if layout.has_tabs and " " in batch:
        batch = re.sub(r" +(?=[\t\n])", "", batch)
        if " " in batch:
            return None
    found = bulk_sentences(batch, line, layout, _TAGS.__getitem__)
    if found is None and "\n\t" not in batch and not batch.startswith("\t"):
        tidied = re.sub(r"[ \t]+", " ", batch).replace(" \n", "\n").replace("\n ", "\n")
        return bulk_sentences(tidied, line, layout, _TAGS.__getitem__)
    return found


def _line_by_line(block: str, first: int, layout: Layout, file: Place) -> Iterator[Sentence]:
    rows: list[list[str]] = []
    columns, width = layout.tags, layout.width
    for number, line in enumerate(block.split("\n"), first):
        row = cells_of(line, layout.has_tabs)
        if row and not (line[0] in "#-" and is_comment(line, columns)):
            if len(row) != width and not _fit_to_layout(row, line, layout, file.at(number)):
                continue
            if all(row[column] == "O" or TAG.fullmatch(row[column]) for column in columns):
                rows.append(row)
            else:
                file.invalid(*BAD_TAG, number)
        elif rows:
            tokens = [row[layout.token] for row in rows]
            text = " ".join(tokens)
            place = file.at(number - len(rows))
            found = [token_chunks(tokens, [row[column] for row in rows]) for column in columns]
            if max(map(len, found)) > MAX_SPANS:
                place.too_large(f"a sentence has more than {MAX_SPANS:,} spans", "put a blank line after each sentence")
            elif place.takes_text(text):
                yield number - len(rows), text, found
            rows = []


def _fit_to_layout(row: list[str], line: str, layout: Layout, place: Place) -> bool:
    """Mend a row that has more or fewer cells than most. False after a fault."""
    first_tag = min(layout.tags)
    extra = len(row) - layout.width
    if extra == -1 and (line[0] in " \t" or (layout.token and re.search(r"\t *\t", line))):
        # The token is itself a blank.
        row.insert(layout.token, " ")
    elif len(row) + first_tag <= layout.token:
        place.invalid("a line lacks its token or a tag", "write a token and then its tags on each line")
        return False
    elif extra > 0 and re.match(r"[BIESLUM]-.", row[first_tag - extra]):
        place.invalid("a label has a blank in it, or a line has a cell too many", "put tabs between the columns")
        return False
    elif extra > 0 and layout.width + first_tag == layout.token + 1 and not layout.has_tabs:
        # Only the token stands before the tags, so the blanks are its own.
        row[layout.token : first_tag] = [" ".join(row[layout.token : first_tag])]
    return True
