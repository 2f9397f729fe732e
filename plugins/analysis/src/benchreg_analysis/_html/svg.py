"""Drawing a task's picture as SVG that can stand inside the page."""

from __future__ import annotations

import io
import re
import warnings
from typing import Any
from xml.etree import ElementTree

import matplotlib
from matplotlib.figure import Figure

from benchreg import Picture, format_cell

_SIZE = (8.0, 3.6)
#: Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]
_STYLE: dict[str, Any] = {
    # Text stays text, so the browser sets it in any script that it has a font for.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": "medium",
    "axes.prop_cycle": f"cycler(color={_COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#66707a",
    "grid.color": "#e2e6ea",
    "axes.axisbelow": True,
    "legend.frameon": False,
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_REFERENCE = re.compile(r"#([\w-]+)")


def to_svg(picture: Picture, name: str) -> str:
    """The picture's markup, the same every time. `name` keeps its IDs apart from other pictures'."""
    # The defaults come first, so that a user's own matplotlibrc cannot change the page.
    settings: Any = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    settings.update(_STYLE, **{"svg.hashsalt": name})
    drawn = io.StringIO()
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"(?s)Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=_SIZE, layout="constrained")
        picture.draw(figure)
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    root = ElementTree.fromstring(_NOT_XML.sub(lambda found: format_cell(found[0]), drawn.getvalue()))
    _fit_for_html(root)
    root.attrib.update({"role": "img", "aria-label": format_cell(picture.title)})
    return ElementTree.tostring(root, encoding="unicode")


def _fit_for_html(root: ElementTree.Element) -> None:
    """Drop namespaces, the style sheet that would reach the whole page, and IDs that other pictures have too."""
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    for parent in root.findall(".//style/.."):
        parent[:] = [child for child in parent if child.tag != "style"]
    used = set()
    for element in root.iter():
        for value in element.attrib.values():
            used.update(_REFERENCE.findall(value))
    for element in root.iter():
        if element.get("id") not in used:
            element.attrib.pop("id", None)
        if element.tag == "text" and element.text:
            element.text = format_cell(element.text)
