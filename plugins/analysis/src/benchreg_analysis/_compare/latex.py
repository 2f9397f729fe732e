"""Tables for a paper. They need the booktabs package alone, and users' text stays text under every TeX engine."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from benchreg import Cell, Table, format_cell
from benchreg.tools import plain

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon "
    "phi chi psi omega"
)
_COMMANDS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # A row's first character would otherwise be an argument of the line break before it.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{chr(0x3B1 + place): f"$\\{name}$" for place, name in enumerate(_GREEK.split()) if name != "-"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{MINUS SIGN}": "$-$",
}
#: What pdfLaTeX sets with no package: ASCII, most Latin letters, and common signs.
_NATIVE = re.compile(
    "[ -~¡-ª¬®-º¼-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİ-ķĹ-ľŁ-ňŌ-ťŨ-űŴ-žȘ-ț\u2013\u2014\u2018\u2019\u201c\u201d\u2026\u20ac\u2192]"
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_MINUS = re.compile(r"(?:^|(?<=to )|(?<=\())-(?=\d)")
_FIGURE = re.compile(r"[<+-]?\d[\d.]*( to [+-]?\d[\d.]*)?")
#: A figure, perhaps with a deviation and a mark, and then its interval. It is set on several lines.
_WITH_INTERVAL = re.compile(r"([+-]?\d[\d.]*\*?)(?: (± [\d.]+\*?))?(?: (\([+-]?[\d.]+ to [+-]?[\d.]+\)))?")
#: In a table of such cells, a heading wraps at about this many characters.
_HEADING_WIDTH = 10
#: A float cannot break across pages, so a longer table goes on in another.
_MAX_LINES = 36
#: A column with a longer cell wraps, at about this many characters.
_MAX_WIDTH = 32
#: How many characters fit across the page of a plain article, at each size.
_SIZES = (
    (72, r"\small"),
    (86, r"\footnotesize\setlength{\tabcolsep}{3pt}"),
    (100, r"\scriptsize\setlength{\tabcolsep}{2pt}"),
    (120, r"\tiny\setlength{\tabcolsep}{2pt}"),
)
#: Sets box 0, which holds a wider table, scaled if graphicx is loaded and otherwise centred into both margins.
_FITTED = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\resizebox{\linewidth}{!}{\usebox0}"
    r"\else\makebox[\linewidth]{\usebox0}\fi\else\usebox0\fi"
)


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is. What pdfLaTeX has no glyph for, it prints as a code point."""
    return _LIGATURE.sub(r"\1{}", "".join(map(_character, unicodedata.normalize("NFC", plain(text)))))


def _character(character: str) -> str:
    if character in _COMMANDS or _NATIVE.match(character):
        return _COMMANDS.get(character, character)
    return f"{{\\ifdefined\\Umathcode{{}}{character}\\else[U+{ord(character):04X}]\\fi}}"


def blocks_to_latex(blocks: Iterable[Table | str]) -> str:
    """The blocks as `table` floats and paragraphs, for `\\input`."""
    parts = [r"% The preamble needs \usepackage{booktabs}."]
    for block in blocks:
        parts += [latex_text(block)] if isinstance(block, str) else _floats(block)
    return "\n\n".join(parts)


def _floats(table: Table) -> Iterator[str]:
    columns = "".join(_column(table, place) for place in range(len(table.columns)))
    is_stacked = any(len(_lines(cell)) > 1 for row in table.rows for cell in row)
    headings = [_heading_lines(heading, is_stacked) for heading in table.columns]
    width = 0
    for place, heading in enumerate(headings):
        texts = [*heading, *(line for row in table.rows for line in _lines(row[place]))]
        width += 2 + min(_MAX_WIDTH, max(map(len, texts)))
    is_too_wide = width > _SIZES[-2][0]
    size = next((size for widest, size in _SIZES if width <= widest), _SIZES[-1][1])
    pages: list[list[Sequence[Cell]]] = [[]]
    lines = 0
    for row in table.rows:
        height = max(map(_height, row), default=1)
        if lines and lines + height > _MAX_LINES:
            pages.append([])
            lines = 0
        pages[-1].append(row)
        lines += height
    for number, rows in enumerate(pages):
        title = table.title + (" (continued)" if number else "")
        note = table.note if rows is pages[-1] else ""
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                rf"\centering{size}",
                *([f"\\caption{{{latex_text(title)}}}"] if table.title else []),
                *([r"\sbox0{%"] if is_too_wide else []),
                f"\\begin{{tabular}}{{{columns}}}",
                r"\toprule",
                " & ".join(_stacked([*map(latex_text, heading)]) for heading in headings) + r" \\",
                r"\midrule",
                *(_row(row) + (r"\addlinespace" if is_stacked and row is not rows[-1] else "") for row in rows),
                r"\bottomrule",
                r"\end{tabular}" + ("}" + _FITTED if is_too_wide else ""),
                *([f"\\par\\smallskip{{\\footnotesize {latex_text(note)}\\par}}"] if note else []),
                r"\end{table}",
                # LaTeX holds only a few dozen floats that wait for a page.
                *([r"\clearpage"] if number % 10 == 9 else []),
            ]
        )


def _column(table: Table, place: int) -> str:
    cells = [row[place] for row in table.rows]
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    if any(len(_lines(text)) > 1 for text in texts):
        return "c"
    if all(map(_FIGURE.fullmatch, texts)):
        return "r"
    return "l" if max(map(len, texts)) <= _MAX_WIDTH else r"p{0.3\linewidth}"


def _height(cell: Cell) -> int:
    """How many lines a cell takes once it is wrapped."""
    return sum(1 + len(line) // (_MAX_WIDTH + 1) for line in _lines(cell))


def _lines(cell: Cell) -> list[str]:
    text = format_cell(cell)
    parts = _WITH_INTERVAL.fullmatch(text)
    return [part for part in parts.groups() if part] if parts else [text]


def _heading_lines(heading: str, is_stacked: bool) -> list[str]:
    text = format_cell(heading)
    lines = textwrap.wrap(text, _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False) if is_stacked else []
    return lines or [text]


def _stacked(lines: Sequence[str]) -> str:
    return lines[0] if len(lines) == 1 else r"\shortstack{" + r"\\".join(lines) + "}"


def _row(cells: Sequence[Cell]) -> str:
    texts = []
    for cell in cells:
        lines = _lines(cell)
        if len(lines) > 1 or _FIGURE.fullmatch(lines[0].removesuffix("*")):
            lines = [_MINUS.sub("\N{MINUS SIGN}", line) for line in lines]
        text = _stacked([*map(latex_text, lines)])
        # A stack stands on its last line, and the row's other cells should be level with its first.
        texts.append(text if len(lines) == 1 else rf"\raisebox{{\dimexpr1.6ex-\height}}{{{text}}}")
    return " & ".join(texts) + r" \\"
