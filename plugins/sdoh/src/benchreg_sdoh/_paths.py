"""The files that ship with the plugin."""

from pathlib import Path

_DATA = Path(__file__).parent / "data"

#: The bundled synthetic windows, as a manifest.
SDOH_GOLD_PATH = _DATA / "synthetic.json"
#: The report of `extract_sdoh` on them.
SDOH_REPORT_PATH = _DATA / "synthetic_report.json"
