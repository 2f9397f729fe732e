"""How each input was read: its format, what fills each role, and what was left out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from attrs import Factory, define

from benchreg._contract.display import Table
from benchreg._io.wording import format_count

_MOST_NAMES = 1000
_NAMES_IN_A_LINE = 6
_FILES_IN_A_TABLE = 20
_LINES = 3
_LONGEST_HEADING = 48
_MOST_WORDS = 5
# A long number is an ID or a date, "@" is an address, and the others end a clause of prose.
_MARKS_OF_DATA = re.compile(r"\d{4}|\d[-/:]\d|@|[,;!\r\n\t]|\.\s|\.$")


def looks_like_heading(text: str) -> bool:
    """Whether a text is a short name, such as a column or a key has, and not a number, an ID, a date or prose."""
    if len(text) > _LONGEST_HEADING or len(text.split()) > _MOST_WORDS:
        return False
    return any(map(str.isalpha, text)) and not _MARKS_OF_DATA.search(text)


@define
class Account:
    """What `Source.account` was told of one input. Names are kept in dicts, which serve as ordered sets."""

    name: str
    formats: dict[str, None] = Factory(dict)
    files: dict[str, None] = Factory(dict)
    roles: dict[str, dict[str, None]] = Factory(dict)
    left_out: dict[str, dict[str, None]] = Factory(dict)
    unnamed: Counter[str] = Factory(Counter)

    def add(
        self,
        format: str,
        file: str,
        roles: Mapping[str, str | Iterable[str]],
        left_out: Mapping[str, int | Iterable[str]],
    ) -> None:
        """Merge one more call of `Source.account`."""
        if format:
            self.formats[format] = None
        if file:
            self.files[file] = None
        for role, names in roles.items():
            self.roles.setdefault(role, {}).update(dict.fromkeys([names] if isinstance(names, str) else names))
        for kind, found in left_out.items():
            known = self.left_out.setdefault(kind, {})
            if isinstance(found, int):
                self.unnamed[kind] += found
            else:
                known.update(dict.fromkeys([found] if isinstance(found, str) else found))

    def sentence(self) -> str:
        """The account in brief, for a run. It names no file."""
        text = self.name
        if self.formats:
            text += f" as {' and '.join(self.formats)}"
        roles = []
        for role, names in self.roles.items():
            if list(names) == [role]:
                roles.append(role)
            elif names:
                roles.append(f"{role} from {_listed(list(names), 'name', _NAMES_IN_A_LINE, quote=True)}")
        if roles:
            text += f" ({'; '.join(roles)})"
        left_out = self._left_out(_NAMES_IN_A_LINE, in_sentence=True)
        if left_out:
            text += f", leaving out {'; '.join(left_out)}"
        return text

    def rows(self) -> list[list[str]]:
        """The whole account, as rows of the table that `validate` prints."""
        rows = [[self.name, "format", name] for name in self.formats]
        if self.files:
            rows.append([self.name, "read from", _listed(list(self.files), "file", _FILES_IN_A_TABLE, are_safe=True)])
        for role, names in self.roles.items():
            if names:
                rows.append([self.name, role, _listed(list(names), "name", _MOST_NAMES)])
        for text in self._left_out(_MOST_NAMES, in_sentence=False):
            rows.append([self.name, "left out", text])
        return rows

    def _left_out(self, most: int, *, in_sentence: bool) -> list[str]:
        used = set(self.files).union(*self.roles.values())
        texts = []
        for kind, found in self.left_out.items():
            names = [name for name in found if name not in used]
            total = len(names) + self.unnamed[kind]
            if kind != "file":
                shown = list(filter(looks_like_heading, names))[:most]
            else:
                shown = [] if in_sentence else names[:most]
            if not shown:
                if total:
                    texts.append(format_count(total, kind))
                continue
            text = f"{kind if total == 1 else kind + 's'} {_joined(shown, quote=in_sentence)}"
            if total > len(shown):
                text += f" and {total - len(shown):,} more"
            texts.append(text)
        return texts


def account_lines(accounts: Sequence[Account]) -> list[str]:
    """What a run says of its inputs, in at most three lines. The first inputs share one if there are more."""
    sentences = [f"Read {account.sentence()}." for account in accounts]
    if len(sentences) <= _LINES:
        return sentences
    shared = len(sentences) - _LINES + 1
    return [" ".join(sentences[:shared]), *sentences[shared:]]


def account_tables(accounts: Sequence[Account]) -> list[Table]:
    """What `validate` says of its inputs: one table, or none if no reader gave an account."""
    rows = []
    for account in accounts:
        rows += account.rows()
    if not rows:
        return []
    return [Table("How the data was read", ["Input", "Role", "Taken from"], rows)]


def _listed(names: Sequence[str], noun: str, most: int, *, are_safe: bool = False, quote: bool = False) -> str:
    shown = [name for name in names if are_safe or looks_like_heading(name)][:most]
    if not shown:
        return format_count(len(names), f"unlisted {noun}")
    text = _joined(shown, quote=quote)
    if len(names) > len(shown):
        text += f" and {len(names) - len(shown):,} more"
    return text


def _joined(names: Sequence[str], *, quote: bool) -> str:
    """In a sentence, quotation marks tell the user's own headings from the words around them."""
    if quote:
        names = [f'"{name}"' for name in names]
    return ", ".join(names)
