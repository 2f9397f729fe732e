"""Names of places and diseases: one key for all spellings of each, and finding them in a text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from benchreg_biosurveillance._words import folded, words

#: A name as its words.
Name = tuple[str, ...]

# Official lists and news differ on these.
_PLACES = (
    ("united states", "united states of america", "usa", "u s a"),
    ("united kingdom", "uk", "britain", "great britain", "united kingdom of great britain and northern ireland"),
    ("russia", "russian federation"),
    ("south korea", "republic of korea", "korea republic of"),
    ("north korea", "democratic people s republic of korea", "korea democratic people s republic of", "dprk"),
    ("vietnam", "viet nam"),
    ("laos", "lao people s democratic republic", "lao pdr"),
    ("iran", "islamic republic of iran", "iran islamic republic of"),
    ("syria", "syrian arab republic"),
    ("tanzania", "united republic of tanzania", "tanzania united republic of"),
    ("moldova", "republic of moldova", "moldova republic of"),
    ("taiwan", "chinese taipei", "taiwan province of china"),
    ("turkey", "turkiye"),
    ("czechia", "czech republic"),
    ("ivory coast", "cote d ivoire"),
    ("myanmar", "burma"),
    ("eswatini", "swaziland"),
    ("united arab emirates", "uae"),
    ("drc", "dr congo", "democratic republic of the congo", "democratic republic of congo"),
)
_DISEASES = (
    ("avian influenza", "bird flu", "avian flu", "hpai", "lpai"),
    ("influenza", "flu"),
    ("african swine fever", "asf"),
    ("foot and mouth disease", "foot and mouth", "fmd"),
    ("mpox", "monkeypox"),
    ("covid 19", "covid", "sars cov 2"),
    ("ebola", "ebola virus disease", "evd"),
    ("pertussis", "whooping cough"),
    ("polio", "poliomyelitis"),
    ("salmonella", "salmonellosis"),
)
# Each of these has another country's name inside its own.
_LONGER_PLACES = ("papua new guinea", "equatorial guinea", "guinea bissau", "south sudan", "new mexico")
_MOST_WORDS = 10
_BRACKETED = re.compile(r"\([^()]*\)")
_BETWEEN_NAMES = re.compile(r"[;|/]")


def split_words(text: str) -> Name:
    """A text's words, without capitals or accents."""
    return tuple(words(folded(text)))


class Names:
    """The names that some cells hold, with their usual other names."""

    def __init__(self, cells: Iterable[str], *, of_places: bool) -> None:
        self._of_places = of_places
        self._keys: dict[Name, Name] = {}
        for usual, *others in _PLACES if of_places else _DISEASES:
            self._keys.update(dict.fromkeys(map(split_words, (usual, *others)), split_words(usual)))
        for cell in (*cells, *(_LONGER_PLACES if of_places else ())):
            for name in self._written(cell):
                self._keys.setdefault(name, name)
        self._first_words = {name[0] for name in self._keys}

    def _written(self, cell: str) -> list[Name]:
        """A cell's names. It may list several, and may qualify one in brackets or after a comma."""
        names = []
        for part in _BETWEEN_NAMES.split(cell):
            if split_words(part) in self._keys:
                names.append(split_words(part))
            else:
                names += map(split_words, _BRACKETED.sub(" ", part).split(","))
        return [name for name in names if name]

    def in_cell(self, cell: str) -> set[Name]:
        """The keys of a cell. A disease also has those of the names inside its own, as one of its kinds does."""
        keys = {self._keys.get(name, name) for name in self._written(cell)}
        if not self._of_places:
            keys |= self._scan(split_words(cell), shortest=1, inside_others=True)
        return keys

    def in_text(self, text: Name) -> set[Name]:
        """The keys of the names among a text's words. A code of two letters, such as IN, is too often a word."""
        return self._scan(text, shortest=3, inside_others=False)

    def _scan(self, text: Name, *, shortest: int, inside_others: bool) -> set[Name]:
        found = set()
        taken = 0
        for start, word in enumerate(text):
            if word not in self._first_words or start < taken:
                continue
            for end in range(min(len(text), start + _MOST_WORDS), start, -1):
                name = text[start:end]
                if name in self._keys and (len("".join(name)) >= shortest or name == ("uk",)):
                    found.add(self._keys[name])
                    if not inside_others:
                        taken = end
                        break
        return found
