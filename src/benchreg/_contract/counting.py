"""Counts that an extractor, or the task that checks it, keeps beside a case's prediction."""

from __future__ import annotations

from contextvars import ContextVar

from attrs import Factory, define

from benchreg._errors import ContractBreach


@define
class Ledger:
    """What has been counted for the case, or the batch, in hand."""

    batched: bool = False
    outcomes: dict[str, int] = Factory(dict)
    usage: dict[str, int] = Factory(dict)


current_ledger: ContextVar[Ledger | None] = ContextVar("current_ledger", default=None)


def count_outcome(name: str, amount: int = 1) -> None:
    """Count how the case in hand went, such as an unparseable answer. The sums enter the report's `metadata.counts`.

    `name` is a fixed word. Call it on the thread that the host called. Outside a run it does nothing.
    """
    ledger = current_ledger.get()
    if ledger is None:
        return
    if ledger.batched:
        raise ContractBreach("an outcome was counted for a batch", "count outcomes only without batch_size")
    ledger.outcomes[name] = ledger.outcomes.get(name, 0) + amount


def count_usage(name: str, amount: int = 1) -> None:
    """Count a cost, such as tokens. The sums are shown beside the report, and never enter it."""
    ledger = current_ledger.get()
    if ledger is not None:
        ledger.usage[name] = ledger.usage.get(name, 0) + amount
