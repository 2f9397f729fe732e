"""Progress within one case, shown only once that case has proved slow."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

from benchreg.tools import progress_bar

_PATIENCE_SECONDS = 1.0


@contextmanager
def slow_case_progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """A function to tell how much of `total` is done. While cases are quick, the run's own count stays in view."""
    shown_from = monotonic() + _PATIENCE_SECONDS
    bars: list[Callable[[int, int | None], None] | None] = []
    with ExitStack() as stack:

        def tell(done: int) -> None:
            if not bars:
                if monotonic() < shown_from:
                    return
                bars.append(stack.enter_context(progress_bar(title)))
            if bars[0] is not None:
                bars[0](done, total)

        yield tell
