"""The choices that filters offer. The page calls each by a token, so the browser remembers no user's text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from attrs import Factory, define

#: A filter offers at most this many choices, the commonest. The rest show under "All".
_MAX_CHOICES = 200


@define
class Filters:
    """The choices that have been met, such as ("sex", "F"). `letter` keeps their tokens apart from other filters'."""

    letter: str
    _numbers: dict[tuple[str, str], int] = Factory(dict)
    _met: Counter[tuple[str, str]] = Factory(Counter)

    def tokens(self, choices: Mapping[str, str]) -> list[str]:
        """The tokens of a row that has these choices, by the names of their filters."""
        tokens = []
        for choice in choices.items():
            self._met[choice] += 1
            tokens.append(self._token(choice))
        return tokens

    def menus(self) -> dict[str, list[tuple[str, str]]]:
        """Each filter's choices in alphabetical order, with their tokens."""
        found: dict[str, list[tuple[str, str]]] = {}
        for (name, value), _ in self._met.most_common():
            found.setdefault(name, []).append((value, self._token((name, value))))
        return {name: sorted(found[name][:_MAX_CHOICES]) for name in sorted(found)}

    def count(self, name: str, value: str) -> int:
        """How often a choice was met."""
        return self._met[name, value]

    def _token(self, choice: tuple[str, str]) -> str:
        return f"{self.letter}{self._numbers.setdefault(choice, len(self._numbers))}"
