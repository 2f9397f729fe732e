"""Making a plugin known to benchreg without installing it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def plugged_in(module: str) -> Iterator[None]:
    """Within the block, treat the module of this name as an installed plugin. One that is installed stays as it is."""
    if any(entry_point.value == module for entry_point in entry_points(group="benchreg")):
        yield
        return
    distribution = f"{module.replace('.', '_')}_plugged_in"
    with TemporaryDirectory() as folder:
        record = Path(folder, f"{distribution}-0.dist-info")
        record.mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 0\n", "utf-8")
        (record / "entry_points.txt").write_text(f"[benchreg]\n{module} = {module}\n", "utf-8")
        sys.path.append(folder)
        try:
            yield
        finally:
            if folder in sys.path:
                sys.path.remove(folder)
