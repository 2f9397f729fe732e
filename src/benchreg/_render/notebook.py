"""A report as a notebook shows it."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from benchreg._contract.display import Cell, Table
from benchreg._contract.report import BenchmarkReport
from benchreg._contract.task import Task
from benchreg._discovery.plugins import installed
from benchreg._render.formats import cell_text


def report_html(report: BenchmarkReport) -> str:
    """The task's own tables where its plugin is installed, and else the overall figures."""
    found = installed().tasks.get(report.metadata.get("task", ""))
    task = found[0] if found and found[0].version == report.metadata.get("task_version") else Task()
    heading = f"<p><strong>{_text(report.suite)}</strong>: {_text(report.model_name)}</p>"
    tables = "".join(map(_table, task.tables(report)))
    # The classes keep a notebook from typesetting text between dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{tables}<code>{_text(report.signature)}</code></div>'


def _table(table: Table) -> str:
    caption = f"<caption>{_text(table.title)}</caption>" if table.title else ""
    body = "".join(_row("td", row) for row in table.rows)
    note = f"<p>{_text(table.note)}</p>" if table.note else ""
    return f"<table>{caption}<thead>{_row('th', table.columns)}</thead><tbody>{body}</tbody></table>{note}"


def _row(tag: str, cells: Iterable[Cell]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(cell: Cell) -> str:
    return escape(cell_text(cell))
