"""Reading a report's state from its text, where the replay hides it. Cues are English, Spanish, French and German."""

from __future__ import annotations

import re

from benchreg_biosurveillance._records import Revision
from benchreg_biosurveillance._vocabulary import CORROBORATED, UNVERIFIED, WITHDRAWN
from benchreg_biosurveillance._words import folded

# How words begin, in lower case and without accents. "unconfirmed" does not begin like "confirmed".
_WITHDRAWING = (
    *("withdr[ae]w", "retract", "false", "hoax", "disregard", "discarded", "ruled out", "denie[ds]", "debunk"),
    *("retir(?:ad|e)", "fals[oa]", "ignorar", "descart", "desmen"),
    *("fau(?:x|sse)", "dementi", "ecarte"),
    *("zuruckgezogen", "widerruf", "falsch"),
)
_DOUBTING = (
    *("unconfirmed", "unverified", "uncorroborated", "suspected", "rumou?r", "alleged", "pending"),
    *("sospech", "pendiente", "presunt"),
    *("suspect", "rumeur", "en attente"),
    *("unbestatigt", "verdacht", "gerucht"),
)
_CONFIRMING = ("confirm", "verifi", "corrobor", "bestatig", "checked", "revisad", "controle\\b", "gepruft")
_NEGATING = (
    *("not", "no", "nobody", "never", "cannot", "n't", "without"),
    *("sin", "nadie", "nunca"),
    *("pas", "non", "sans", "n'a"),
    *("nicht", "keine?", "niemand", "ohne"),
)

_WITHDRAWN, _DOUBTED, _CONFIRMED = (
    re.compile(rf"\b(?:{'|'.join(cues)})") for cues in (_WITHDRAWING, _DOUBTING, _CONFIRMING)
)
_NEGATED = re.compile(rf"(?:\b|(?=n't))(?:{'|'.join(_NEGATING)})\b")
_CLAUSE_END = re.compile(r"[.!?;,\n]")


class StateReader:
    """Reads the states of one timeline's revisions, in order."""

    def __init__(self) -> None:
        self._last_stated: dict[str, str] = {}
        self._stated = self._silent = 0

    def read(self, revision: Revision) -> str:
        """What the text says, or else what the report's text last said.

        Where most texts give a state, one that does not is unverified. Where most do not, as in a feed without text,
        waiting for word would queue nothing, so a report is taken at face value.
        """
        stated = stated_evidence(revision.text)
        if stated is not None:
            self._stated += 1
            self._last_stated[revision.report_id] = stated
            return stated
        self._silent += 1
        return self._last_stated.get(revision.report_id, UNVERIFIED if self._stated >= self._silent else CORROBORATED)


def stated_evidence(text: str) -> str | None:
    """The state that the last clause on the matter gives, or None if no clause speaks of it."""
    for clause in reversed(_CLAUSE_END.split(folded(text).replace("\u2019", "'"))):
        if _WITHDRAWN.search(clause) and not _NEGATED.search(clause):
            return WITHDRAWN
        if _CONFIRMED.search(clause):
            return UNVERIFIED if _NEGATED.search(clause) or _DOUBTED.search(clause) else CORROBORATED
        if _DOUBTED.search(clause):
            return UNVERIFIED
    return None
