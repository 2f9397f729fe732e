"""What a task hands to the host to show. It is all plain text: the host escapes it for each medium."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from attrs import field, frozen

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Cell: TypeAlias = str | int | float | None


@frozen
class Table:
    """A titled table. For people, floats are rounded and None shows as "n/a"; CSV keeps every digit.

    Under `--by`, the host fills `groups` in a table of details whose rows are cases: for each row, as in a `Passage`.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]] = field(repr=False)
    note: str = ""
    groups: Sequence[Mapping[str, str]] = field(default=(), repr=False)

    def is_numeric(self, column: int) -> bool:
        """Whether a column holds numbers alone, and so lines up on the right."""
        return not any(isinstance(row[column], str) and row[column] for row in self.rows)


@frozen
class Mark:
    """How one span of a passage came out. Marks may overlap, and one at -1 to -1 is about the passage as a whole.

    `kind` is "match" for what is right, "extra" for a prediction without gold, or another word, such as "miss", for an
    error at a piece of gold. Such marks have the gold's offsets, by which the page pairs them across runs. `label` is a
    caption, and `category` is the label that the page filters by.
    """

    start: int
    end: int
    kind: str
    label: str = ""
    category: str = ""


@frozen
class Passage:
    """Source text with its marks. Under `--by`, the host fills `groups` with its case's, such as {"sex": "F"}."""

    title: str = field(repr=False)
    text: str = field(repr=False)
    marks: Sequence[Mark] = field(repr=False)
    groups: Mapping[str, str] = field(factory=dict, repr=False)


@frozen
class Details:
    """A run's error analysis. It may hold source text, so it is made only on request."""

    tables: Sequence[Table] = ()
    passages: Sequence[Passage] = ()


@frozen
class Picture:
    """A chart for the page. `draw` gets an empty matplotlib figure, and may set its size.

    The host turns off mathtext, so labels stay text. Tell series apart by marker, dash or hatch, not by colour alone.
    """

    title: str
    caption: str
    draw: Callable[[Figure], None]
