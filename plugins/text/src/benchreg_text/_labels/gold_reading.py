"""What the reading of the gold leaves for that of the predictions, or of the next annotator."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import Factory, frozen

from benchreg import is_missing
from benchreg_text._classes import Classes
from benchreg_text._corpus.decision import spelt
from benchreg_text._corpus.grid import Grid
from benchreg_text._labels.entries import Entries
from benchreg_text._labels.layout import Layout, Shape


@frozen(eq=False, repr=False)
class GoldReading:
    """How the gold was read: each of its grids with its layout, the entries that are scored, and their classes."""

    files: Sequence[tuple[Grid, Layout]] = ()
    entries: Entries = Factory(Entries)
    classes: Classes = Factory(Classes)

    def has_column(self, heading: str) -> bool:
        """Whether any of its files has this heading."""
        return any(spelt([heading], grid.columns) for grid, _ in self.files)

    @property
    def has_label_columns(self) -> bool:
        """Whether it has a column for each label, and so says which labels were asked."""
        return bool(self.files) and all(layout.shape is Shape.COLUMNS for _, layout in self.files)

    def blank_columns(self) -> list[str]:
        """In a sheet of ones and blanks, an empty column is a label that no case has."""
        found = []
        for grid, layout in self.files:
            if layout.shape is Shape.COLUMNS and not layout.strict:
                found += [str(heading) for heading in layout.left_out if all(map(is_missing, grid.columns[heading]))]
        return found
