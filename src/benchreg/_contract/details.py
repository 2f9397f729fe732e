"""What a task hands to the host for a run's error analysis and its page. The host escapes all of its text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import field, frozen

from benchreg._contract.display import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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


@frozen
class Moment:
    """One step of a `History`. It is drawn as `symbol` in the row `lane`, at `position` on an axis of whole numbers.

    `when` is that position as people read it, such as a date. `text` says what happened.
    """

    position: int
    when: str
    lane: str
    symbol: str
    text: str = field(repr=False)


@frozen
class History:
    """One row of a `HistoryList`: its name, its other cells, and the moments that it opens to."""

    name: str = field(repr=False)
    cells: Sequence[str] = field(repr=False)
    moments: Sequence[Moment] = field(repr=False)


@frozen
class HistoryList:
    """A list for the page, each of whose rows opens to show what happened over time.

    `columns` are the headings of the name and the cells. `key` gives the meaning of each symbol, which is one
    character. A cell that starts with a symbol takes its colour, and its column can be filtered by it.
    """

    title: str
    caption: str
    columns: Sequence[str]
    histories: Sequence[History] = field(repr=False)
    key: Mapping[str, str]
