"""Whether offsets with no quotes count CRLF as one, or the like. The evidence is whether they fall on whole words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from benchreg_text._corpus.document import Document
from benchreg_text._corpus.offsets import is_whole_word, to_stored
from benchreg_text._corpus.place import Place
from benchreg_text._matching import Offsets


class _Tie(NamedTuple):
    """A text whose `spans` are whole words as often under the `conventions` as without them."""

    text: str
    spans: frozenset[Offsets]
    conventions: tuple[str, ...]
    place: Place


class ConventionEvidence:
    """What the texts of one side show. A text that shows nothing itself waits for `settle`, and follows the others.

    Unless it `can_wait`, such a text is refused at once.
    """

    def __init__(self, *, can_wait: bool = True) -> None:
        self._can_wait = can_wait
        self._margin = 0
        self._latest: _Tie | None = None
        self._waiting: list[tuple[Document, list[Any], _Tie]] = []

    def follows(self, spans: Sequence[Offsets], text: str, conventions: tuple[str, ...], place: Place) -> bool:
        """Whether the `spans` of one `text` are seen to follow the `conventions`."""
        margin = _margin(spans, text, conventions)
        if margin is None:
            return False
        self._margin += margin
        if margin == 0 and place.source.options.get("offsets") != "as-written":
            self._latest = _Tie(text, frozenset(spans), conventions, place)
            if not self._can_wait:
                _refuse(self._latest)
        return margin > 0

    def hold(self, document: Document, rows: list[Any]) -> None:
        """Keep the `rows` of the `document` that was read last, if they are still in doubt."""
        if self._latest is not None:
            self._waiting.append((document, rows, self._latest))
            self._latest = None

    def settle(self) -> dict[Document, tuple[str, ...]]:
        """Move the rows that wait, in place, or refuse them. It gives the conventions of those that were moved."""
        moved = {}
        for document, rows, tie in self._waiting:
            if self._margin == 0:
                _refuse(tie)
            elif self._margin > 0:
                _move(rows, tie)
                moved[document] = tie.conventions
        self._waiting.clear()
        return moved


def follows_as_written(spans: Sequence[Offsets], text: str, conventions: tuple[str, ...], place: Place) -> bool:
    """`ConventionEvidence.follows` for a suite that must equal another scorer, which takes offsets as they are."""
    move = to_stored(text, conventions)
    moved = [(move(start), move(end)) for start, end in spans]
    margin = _count_whole(moved, text) - _count_whole(spans, text)
    if margin == 0 and moved != list(spans):
        cause = f"offsets with no quotes may {' and '.join(conventions)}, and were read as they are written"
        place.warn(cause, "give each span its quote, which settles it")
    return margin > 0


def _margin(spans: Sequence[Offsets], text: str, conventions: tuple[str, ...]) -> int | None:
    """How many more spans are whole words under the conventions. It is None if they move no span."""
    move = to_stored(text, conventions)
    moved = [(move(start), move(end)) for start, end in spans]
    if moved == list(spans):
        return None
    margin = _count_whole(moved, text) - _count_whole(spans, text)
    return margin or _count_outside(spans, text) - _count_outside(moved, text)


def _count_whole(spans: Sequence[Offsets], text: str) -> int:
    return sum(is_whole_word(text, start, end) for start, end in spans)


def _count_outside(spans: Sequence[Offsets], text: str) -> int:
    return sum(end > len(text) for _, end in spans)


def _move(rows: list[Any], tie: _Tie) -> None:
    move = to_stored(tie.text, tie.conventions)
    for index, row in enumerate(rows):
        if row[2:4] in tie.spans:
            rows[index] = (*row[:2], move(row[2]), move(row[3]), *row[4:])
    rows.sort(key=lambda row: row[:4])


def _refuse(tie: _Tie) -> None:
    cause = f"offsets with no quotes may {' and '.join(tie.conventions)}, and the texts do not show whether they do"
    mend = "give each span its quote or, if the offsets count the text as it is stored, add --set offsets=as-written"
    tie.place.invalid(cause, mend)
