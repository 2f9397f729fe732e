"""What the charts share. Series differ by marker, dash or hatch as well as by colour."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which holds under colour blindness.
BLUE, RED, GREEN, ORANGE, GREY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#767676"
COLOURS = (BLUE, RED, GREEN, "#cc79a7", ORANGE, "#000000", "#56b4e9")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
WIDTH = 8


def short(label: str, length: int) -> str:
    """A label on one line, with its middle cut out if it is long, as IDs tend to differ at their ends."""
    label = "".join(letter if letter.isprintable() else " " for letter in label)
    return label if len(label) <= length else f"{label[: (length - 1) // 2]}…{label[-(length // 2) :]}"


def wrapped(label: str, width: int) -> str:
    """A run's name as a panel's title."""
    return textwrap.fill(short(label, 3 * width), width)


def count_days(axes: Axes, days: int) -> None:
    """Make the horizontal axis one of whole days."""
    axes.set_xlim(0.5 - days / 60, days + 0.5 + days / 60)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1, nbins="auto")
    axes.spines[["top", "right"]].set_visible(False)
