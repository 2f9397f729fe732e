"""What the two tasks have in common. Their reading and scoring are parts, which are imported when they are used."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from benchreg import ContractBreach, ScorecardTask, digest
from benchreg_text._patients import PATIENT_ID_NAMES, PERSONAL_NAMES

if TYPE_CHECKING:
    from benchreg_text._classes import Classes
    from benchreg_text._relations.rows import Entities


class Case(NamedTuple):
    """A text with its sorted gold: rows for `spans`, and names for `labels`. Gold may come without its text.

    `gold_names` has the labels and the attributes' values of the whole gold, which a report may name.
    `offset_conventions` says how the gold's file counted offsets. `notes` are the cases that `per` has made into this
    one, and `id_names` the headings under which `--attributes` may then hold its ID. For `labels`, `classes` describes
    the whole gold, and `unanswered` has the labels that nobody filled in for this case, which leave its score. For
    `relations`, `entities` has the spans that they may link.
    """

    id: str | None
    text: str | None
    gold: tuple[Any, ...]
    gold_names: tuple[Collection[str], ...] = ((),)
    offset_conventions: tuple[str, ...] = ()
    notes: tuple[Case, ...] = ()
    attributes: Mapping[str, Any] = {}
    id_names: tuple[str, ...] = ()
    classes: Classes | None = None
    unanswered: tuple[str, ...] = ()
    entities: Entities | None = None
    #: For each gold quote that could stand elsewhere in the text: the place that it was given, and then the others.
    open_quotes: tuple[tuple[tuple[int, int], ...], ...] = ()


class TextTask(ScorecardTask):
    """Text in, annotations out."""

    case_noun = "text"
    cluster_names = PATIENT_ID_NAMES
    private_names = PERSONAL_NAMES
    max_cases = 1_000_000

    def case_digest(self, case: Case) -> str:
        # Without its text, only the ID tells a case from another with the same gold.
        texts = [note.text for note in case.notes] or case.text
        parts = [texts if case.text else {"id": case.id}, case.gold]
        if case.unanswered:
            parts.append(case.unanswered)
        return digest(parts)

    def given(self, case: Case) -> str:
        if case.text is None:
            mend = "give the gold its text, or name that column with --set columns=text:HEADING"
            raise ContractBreach("the gold has no text for an extractor to read", mend, code=self.code("gold_invalid"))
        return case.text
