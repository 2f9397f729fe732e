"""What a policy returns, and its reduction to plain data."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial
from itertools import repeat
from numbers import Integral, Real
from typing import Any, NamedTuple

from attrs import field, frozen

from benchreg import ContractBreach
from benchreg_biosurveillance._records import Revision
from benchreg_biosurveillance._vocabulary import ACTIONS, EVIDENCE_STATES, REVIEW, ROUTING, SPANS, code

_NO_SUPPORT = ()


@frozen
class Proposal:
    """A decision on one report. A mapping with these keys, or any object with these attributes, serves as well.

    `action` is "review" (queue it), "needs_verification" (watch it) or "no_action". `event_key` is the policy's own
    name for the report's event, and `evidence` its own reading of the report's state. `confidence` is from 0 to 1.
    A finite queue takes a higher `priority` first; none counts as 0. `owner` is the team that it should go to, and
    `spans` are (start, end) offsets of the evidence in its text. Those two count only under the option `stages`.
    """

    report_id: str
    action: str = REVIEW
    supporting_ids: Iterable[str] = field(default=_NO_SUPPORT, kw_only=True)
    confidence: float | None = field(default=None, kw_only=True)
    event_key: str | int | tuple[str | int, ...] | None = field(default=None, kw_only=True)
    priority: float | None = field(default=None, kw_only=True)
    evidence: str | None = field(default=None, kw_only=True)
    owner: str | None = field(default=None, kw_only=True)
    spans: Iterable[tuple[int, int]] | None = field(default=None, kw_only=True)


class Decision(NamedTuple):
    """A proposal whose fields have been checked, and that nothing of the policy's can reach."""

    report_id: str
    action: str = REVIEW
    supporting_ids: Sequence[str] = ()
    confidence: float | None = None
    event_key: str | None = None
    priority: float | None = None
    evidence: str | None = None
    owner: str | None = None
    spans: Sequence[Sequence[int]] | None = None

    def is_item(self) -> bool:
        """Whether it queues its report, and adds at most a confidence and a priority."""
        return self.action == REVIEW and not self.supporting_ids and self.event_key is None and self[6:] == (None,) * 3

    def stored(self) -> tuple[Any, ...]:
        """The fields as a prediction holds and digests them. Those of the stages are there only if they are used."""
        return self[:7] if self.owner is None and self.spans is None else tuple(self)


class ItemNumbers(NamedTuple):
    """The checked confidences and priorities of some items, by column. None stands for no number."""

    confidences: Sequence[Any]
    priorities: Sequence[Any]


def stored_items(report_ids: Sequence[str], numbers: ItemNumbers) -> list[str | Sequence[Any]]:
    """Items as a prediction holds them: as `Decision.stored` gives them, or as an ID if they have no number."""
    return [
        report_id
        if confidence is None and priority is None
        else (report_id, REVIEW, (), confidence, None, priority, None)
        for report_id, confidence, priority in zip(report_ids, *numbers, strict=True)
    ]


def item_columns(entries: Sequence[Any]) -> tuple[Sequence[str], ItemNumbers] | None:
    """The IDs and numbers of some stored decisions. None unless all are IDs, or all are items that have numbers."""
    kinds = set(map(type, entries))
    if kinds <= {str}:
        return entries, ItemNumbers([None] * len(entries), [None] * len(entries))
    if str in kinds or set(map(len, entries)) != {7}:
        return None
    report_ids, actions, supports, confidences, keys, priorities, states = zip(*entries, strict=True)
    if set(actions) != {REVIEW} or any(supports) or {*keys, *states} != {None}:
        return None
    return report_ids, ItemNumbers(confidences, priorities)


#: Other names for `supporting_ids`, in mappings, objects and tables.
SUPPORT_ALIASES = ("supporting_report_ids", "supporting_reports", "supporting")
# A proposal may carry these, and they are ignored: the replay stamps the day itself.
_IGNORED_KEYS = ("day", "reason", "rationale")
_KNOWN_KEYS = frozenset((*Decision._fields, *SUPPORT_ALIASES, *_IGNORED_KEYS))
_NOTHING_MORE = Decision("")[1:]


def decide(proposal: object, stages: Container[str] = ()) -> str | Decision:
    """Check the form of one thing that a policy returned. A plain item for review becomes its report's ID."""
    if isinstance(proposal, Revision):
        proposal = proposal.report_id
    if isinstance(proposal, str):
        return _exact(proposal)
    get: Callable[[str, None], Any]
    if type(proposal) is not Proposal and isinstance(proposal, Mapping):
        if not _KNOWN_KEYS.issuperset(proposal):
            raise _invalid("a proposal has an unknown key", f"use the keys {', '.join(Decision._fields)}")
        get = proposal.get
    else:
        get = partial(getattr, proposal)
    report_id, action, support, confidence, event_key, priority, evidence = map(get, Decision._fields[:7], repeat(None))
    if support is None:
        support = next((found for name in SUPPORT_ALIASES if (found := get(name, None)) is not None), None)
    cited = () if support is None or support is _NO_SUPPORT else _support(support)
    if report_id is None and len(cited) > 1:
        raise _invalid("a proposal cites several reports and has no report_id", "name the one that it is about")
    if report_id is None and cited:
        report_id = cited[0]
    if not isinstance(report_id, str):
        mend = 'return IDs as text, or proposals such as {"report_id": ..., "action": "review"}'
        raise _invalid("the policy returned something with no report ID", mend)
    decision = Decision(
        _exact(report_id),
        REVIEW if action is None else _choice(action, "action", ACTIONS),
        cited,
        None if confidence is None else _confidence(confidence),
        None if event_key is None else _event_key(event_key),
        None if priority is None else _number(priority, "priority"),
        None if evidence is None else _choice(evidence, "evidence", EVIDENCE_STATES),
        _owner(get("owner", None)) if ROUTING in stages else None,
        _spans(get("spans", None)) if SPANS in stages else None,
    )
    return decision.report_id if decision[1:] == _NOTHING_MORE else decision


def _invalid(cause: str, mend: str) -> ContractBreach:
    return ContractBreach(cause, mend, code=code("invalid_proposal"))


def _exact(text: str) -> str:
    """The text as a true `str`. A subclass could compare and hash as it pleased."""
    return str.__str__(text)


def _choice(value: object, name: str, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or _exact(value) not in choices:
        raise _invalid(f"a proposal's {name} is not a known one", f"use one of {', '.join(choices)}")
    return _exact(value)


def _support(value: object) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        cited = list(value)
        if all(isinstance(report_id, str) for report_id in cited):
            return tuple(sorted(set(map(_exact, cited))))
    raise _invalid("a proposal's supporting_ids is not a list of IDs", "give a list of report IDs as text")


def _owner(value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise _invalid("a proposal's owner is not text", "name the team as the events table does")
    return None if value is None else _exact(value).strip() or None


def _spans(value: object) -> tuple[tuple[int, ...], ...] | None:
    if value is None:
        return None
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        pairs = [pair if isinstance(pair, list | tuple) else () for pair in value]
        if all(
            len(pair) == 2
            and all(isinstance(at, Integral) and not isinstance(at, bool) for at in pair)
            and 0 <= pair[0] < pair[1]
            for pair in pairs
        ):
            return tuple(sorted({tuple(map(int, pair)) for pair in pairs}))
    raise _invalid(
        "a proposal's spans are not pairs of offsets", "give (start, end) pairs, from 0 and with start before end"
    )


def _number(value: Any, name: str) -> float:
    # Asking whether something is `Real` takes longer than all the rest.
    is_real = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    try:
        if is_real and math.isfinite(number := float(value)):
            return number or 0.0  # -0.0 has a spelling of its own in JSON
    except OverflowError:
        pass
    raise _invalid(
        f"a proposal's {name} is not a finite number", "give one, with no thousands separator, or leave it out"
    )


def _confidence(value: object) -> float:
    confidence = _number(value, "confidence")
    if not 0 <= confidence <= 1:
        raise _invalid("a proposal's confidence is outside 0 to 1", "give a probability, not a percentage")
    return confidence


def _event_key(value: Any) -> str | None:
    if isinstance(value, tuple | list):
        return json.dumps([_key_part(part) for part in value], ensure_ascii=False)
    return _key_part(value).strip() or None


def _key_part(value: object) -> str:
    if isinstance(value, str):
        return _exact(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(int(value))
    raise _invalid("a proposal's event_key is not text or a whole number", "give text, a number or a tuple of them")
