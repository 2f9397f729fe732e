"""Words as they are compared, and those that name a type of identifier."""

from __future__ import annotations

import re
import unicodedata

#: A token, as the scores count them.
TOKEN = re.compile(r"[^\W_]+")

# Thai, Lao, Japanese, Chinese and Korean join their words, so each of their characters stands alone.
_JOINED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_JOINED}]"
#: A number, or a run of letters with their accents.
WORD = re.compile(rf"\d+|{_LETTER}+(?:[\u0300-\u036f]+{_LETTER}*)*|[^\W_]")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")

_TYPES = """
account address age biometric birth city code company contact country county credit card date department device dob
doctor email facility fax first full health holiday hospital id identifier initials institution ip last licence license
loc location mail mask masked medical misc month mrn name number of org organisation organization other over patient per
person phi phone pii place plan postcode profession provider record redacted relative removed serial ssn staff
state street tel telephone time type unit url username vehicle year zip
aseguramiento asistencia asistencial calle centro contacto correo direccion edad electronico familiares fecha fechas
institucion nombre numero otros pais personal profesion salud sanitario sexo sujeto telefono territorio titulacion
"""
_PEOPLE = """
doctor family first full given last middle name names patient per person provider relative staff surname
apellido apellidos asistencia nombre personal sanitario sujeto
"""
#: A tag or a label that is made of these gives nobody away, though a note may have them too.
TYPE_WORDS = frozenset(_TYPES.split())
#: Those of them that are also people's names.
NAME_LIKE = frozenset(("calle", "card", "doctor", "holiday", "pais", "per", "person", "place", "salud", "street"))
#: The words of which the types for a person's name are made.
PERSON_WORDS = frozenset(_PEOPLE.split())


def fold(word: str) -> str:
    """A word without its capitals and accents, which hide nothing."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word)
    return "".join([letter for letter in letters if not unicodedata.combining(letter)]).casefold()


def split_at_capitals(word: str) -> list[str]:
    """The parts of a word in which a change of case shows a join, as in JMark, JoMark and MARKt."""
    starts = [0]
    for place in range(1, len(word)):
        before, letter, after = word[place - 1], word[place], word[place + 1 : place + 2]
        begins_word = letter.isupper() and (before.islower() or after.islower())
        ends_capitals = letter.islower() and place > 1 and word[place - 2 : place].isupper()
        if begins_word or ends_capitals:
            starts.append(place)
    return [word[start:end] for start, end in zip(starts, [*starts[1:], len(word)], strict=True)]


def name_words(name: str) -> list[str]:
    """The folded words of a tag, a label, a heading or a file's name."""
    return [fold(word) for word in WORD.findall(_CAMEL_CASE.sub(" ", name))]
