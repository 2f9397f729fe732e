"""Writing a whole new folder, or nothing."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from benchreg import Refusal


def write_folder(target: Path, files: Mapping[str, bytes]) -> None:
    """Create the folder `target` with `files`, whose keys are paths inside it."""
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    try:
        for path, content in files.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_bytes(content)
        draft.rename(target)
        return
    except OSError as error:
        refusal = Refusal("output_not_writable", f"cannot write {target}: {error.strerror}", "name another --into")
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    raise refusal
