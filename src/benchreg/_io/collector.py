"""Keeping Python's garbage collector from walking, again and again, objects that all live to the end of a job."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_rarely(objects: int = 100_000) -> Iterator[None]:
    """Within this block or function, the collector waits for so many new `objects`, unless it waits longer already."""
    thresholds = gc.get_threshold()
    if not 0 < thresholds[0] < objects:
        yield
        return
    gc.set_threshold(objects)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
