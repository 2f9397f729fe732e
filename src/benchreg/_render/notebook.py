"""A report as a notebook shows it."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from typing import Any

from benchreg import BenchmarkReport, Card, Run, Table, Tally, Task, format_cell, list_suites


def report_html(report: BenchmarkReport) -> str:
    """The task's own tables where its plugin is installed, and else the overall figures."""
    tasks = {suite.task.name: suite.task for suite in list_suites(registry=False).suites.values()}
    task = tasks.get(report.metadata.get("task", ""), Task())
    run = Run(report=report, task=task, card=Card(), cases=(), total=Tally({}))
    heading = f"<p><strong>{_text(report.suite)}</strong>: {_text(report.model_name)}</p>"
    tables = "".join(map(_table, run.tables()))
    # The classes keep a notebook from typesetting text between dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{tables}<code>{_text(report.signature)}</code></div>'


def _table(table: Table) -> str:
    caption = f"<caption>{_text(table.title)}</caption>" if table.title else ""
    body = "".join(_row("td", row) for row in table.rows)
    note = f"<p>{_text(table.note)}</p>" if table.note else ""
    return f"<table>{caption}<thead>{_row('th', table.columns)}</thead><tbody>{body}</tbody></table>{note}"


def _row(tag: str, cells: Iterable[Any]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(cell: Any) -> str:
    return escape(format_cell(cell))
