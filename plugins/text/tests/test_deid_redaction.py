"""Finding what a redacted text hides."""

import random
import re

import pytest
from hypothesis import given, strategies as st

import benchreg
from benchreg_text._deid import placing, rewriting
from benchreg_text._deid.redaction import masked_spans
from benchreg_text._deid.scoring import _Tokens, blanked, count_characters
from benchreg_text._deid.words import TOKEN

WORDS = ["Ann", "Anna", "May", "may", "Lee", "de", "12", "2031", "seen", "by", "Zoë", "Xu", "Name", "张伟", "a"]
STYLES = {
    "tags": lambda words: "[NAME]",
    "numbered tags": lambda words: "<PERSON_12>",
    "asterisks": lambda words: "*" * len(words),
    "three asterisks": lambda words: "***",
    "crosses": lambda words: re.sub(r"\w", "X", words),
    "deletions": lambda words: "",
    "surrogates": lambda words: "Quorbit Juk",
}


def left(text, redacted):
    return blanked(text, masked_spans(text, redacted), "*")


@pytest.mark.parametrize(
    ("text", "redacted", "expected"),
    [
        ("Ann Lee saw Ann.", "[NAME] saw Ann.", "******* saw Ann."),
        ("Ann Lee left.", "<PERSON> Lee left.", "*** Lee left."),
        ("Ann Lee left.", "A** *** left.", "A****** left."),
        ("Xavier left.", "XXXXXX left.", "****** left."),
        ("Xavier left.", "X***** left.", "X***** left."),
        ("Juan XXIII saw Lee.", "XXX XXIII saw XXXXX.", "**** XXIII saw ***."),
        ("SSN 123-45-6789.", "SSN ***-**-6789.", "SSN ******-6789."),
        ("On 1/2/2031 she left.", "On [DATE_1] she left.", "On ******** she left."),
        ("Aged 92 now.", "Aged [AGE_92] now.", "Aged 92 now."),
        ("At Hospital Orrin now.", "At [HOSPITAL] now.", "At ************** now."),
        ("Name: Ann Lee.", "Name: NAME.", "Name: *******."),
        ("By Ann Lee today.", "By [**Known lastname 123**] today.", "By ******* today."),
        ("By Ann Lee today.", "By [Ann Lee] today.", "By Ann Lee today."),
        ("By Ann Lee today.", "By [NAME: LEE] today.", "By ****Lee today."),
        ("By Santana Lamb today.", "By [NAAM] today.", "By ************ today."),
        ("By Ann Lee today.", "By 9fa3e07c11 today.", "By ******* today."),
        ("By Ann Street now.", "By [Ann Street] now.", "By Ann Street now."),
        ("By Ann Street now.", "BY ANN STREET NOW.", "By Ann Street now."),
        ("By Ann Street now.", "By [Street] now.", "By ****Street now."),
        ("BY ANN STREET NOW.", "BY [NAME] [STREET] NOW.", "BY *** STREET NOW."),
        ("By Ann Street now.", "By [NAME] STREET now.", "By *** Street now."),
        ("At 12 Elm Street now.", "At [STREET] now.", "At ************* now."),
        ("By John Lee now.", "By JMark Ray now.", "By J******* now."),
        ("By John Lee now.", "By JoMark Ray now.", "By Jo****** now."),
        ("By John Holt now.", "By MARK RAYt now.", "By ********t now."),
        ("By Jones now.", "By Jonest now.", "By Jones now."),
        ("By Holt, for Holt.", "By Jonest, for Jones.", "By ***t, for ****."),
        ("By Holt, for Holt.", "By Hjones, for Jones.", "By H***, for ****."),
        ("By Luis, for Rosa.", "By Juan, for Juana.", "By ****, for ****."),
        ("By Holt now.", "By Grant now.", "By **** now."),
        ("In September now.", "In November now.", "In ********* now."),
        ("By Ann now.", "By [PERSON_A] now.", "By *** now."),
        ("By José now.", "By JosÃ© now.", "By Jos* now."),
        ("Max is 20.", "Xxx is 00.", "*** is **."),
        ("By Ann Lee today.", "By <NAME>Ann Lee</NAME> today.", "By Ann Lee today."),
        ("By Zoë Lee today.", "by zoe\n[NAME]  today .", "By Zoë *** today."),
        ("By Ann Lee today.", "By  today.", "By ******* today."),
        ("By Brenwick today.", "By Brek today.", "By Bre****k today."),
        ("By Brenwick today.", "By Mark Jones today.", "By ******** today."),
        ("By Brenwick today.", "By Mark Brenwickson today.", "By Brenwick today."),
        ("On 03/12/2031 she left.", "On 07/25/2031 she left.", "On *****/2031 she left."),
        ("On 03/12/2031 she left.", "On 07/25/2034 she left.", "On ********** she left."),
        ("Ann saw Lee.", "Lee saw Ann.", "Ann saw Lee."),
        ("By Al Li today.", "By Li, Al today.", "By Al Li today."),
        ("Lee Lee left.", "Lee left.", "Lee Lee left."),
        ("Lee Lee left.", "[NAME] Lee left.", "*** Lee left."),
        ("患者张伟今天出院。", "患者李伟今天出院。", "患者*伟今天出院。"),
        (" Ann\r\nleft [sic].\r\n", "[NAME]\nleft [sic].", " ***\r\nleft [sic].\r\n"),
        ("Ann left.", "", "********."),
    ],
)
def test_what_is_left(text, redacted, expected):
    assert left(text, redacted) == expected


@pytest.mark.parametrize(
    ("label", "words", "tags", "leaks"),
    [
        ("NAME", "Street", "[STREET]", 1),
        ("identifier", "Street", "<STREET_1>", 1),
        ("PATIENT", "Ann Street", "[STREET]", 1),
        ("NAME", "Ann Street", "[NAME] [street]", 1),
        ("NAME", "Ann Street", "Mark STREET", 1),
        ("NAME", "Ann Street", "[NAME]", 0),
        ("STREET", "12 Elm Street", "[STREET]", 0),
        ("LOCATION", "12 Elm Street", "[STREET]", 0),
        ("NAME", "Doctor Lee", "[DOCTOR]", 0),
    ],
)
@pytest.mark.parametrize("opening", ["Seen by", "seen  by"], ids=["as it was", "another layout"])
def test_a_tag_that_spells_a_person_s_name_leaks_it(label, words, tags, leaks, opening):
    gold = [{"text": f"Seen by {words} today.", "spans": [{"label": label, "start": 8, "end": 8 + len(words)}]}]
    report = benchreg.run("deid", data=gold, extractor=lambda text: f"{opening} {tags} today.")
    assert report.metrics["overall"]["leaked_spans"] == leaks


def test_the_tag_of_an_address_does_not_leak_a_name_elsewhere():
    spans = [{"label": "NAME", "start": 0, "end": 10}, {"label": "STREET", "start": 14, "end": 24}]
    gold = [{"text": "Ann Street of Elm Street left.", "spans": spans}]
    report = benchreg.run("deid", data=gold, extractor=lambda text: "[NAME] of [STREET] left.")
    assert report.metrics["overall"]["leaked_spans"] == 0


@pytest.mark.parametrize("output", ["", " \n", "{}", "500", "[ERROR]", "Error"])
def test_a_failed_extractor_does_not_count_as_perfect(output):
    gold = [{"text": "Ann Lee was seen for a cough.", "spans": [{"label": "NAME", "start": 0, "end": 7}]}]
    with pytest.raises(benchreg.Refusal, match="a redacted text"):
        benchreg.run("deid", data=gold, extractor=lambda text: output)


def test_a_note_of_identifiers_alone_may_be_deleted_whole():
    gold = [{"text": "Ann Lee", "spans": [{"label": "NAME", "start": 0, "end": 7}]}]
    assert benchreg.run("deid", data=gold, extractor=lambda text: "").metrics["overall"]["leaked_spans"] == 0


def redact(chance, style, size):
    """A repetitive note, its redacted form, and the offsets of the words that were kept."""
    vocabulary = chance.sample(WORDS, chance.randint(2, len(WORDS)))
    text = redacted = ""
    kept = []
    for _ in range(size):
        word = chance.choice(vocabulary)
        if chance.random() < 0.35:
            redacted += style(word)
        else:
            kept.append((len(text), len(text) + len(word)))
            redacted += word
        between = chance.choice([" ", " ", ", ", "\n", "/"])
        text += word + between
        redacted += between
    return text, redacted, kept


@pytest.mark.parametrize("style", [*STYLES, "mixed"])
def test_what_can_still_be_read_is_never_masked(style):
    chance = random.Random(style)
    hide = STYLES.get(style) or (lambda words: chance.choice(list(STYLES.values()))(words))
    for _ in range(400):
        text, redacted, kept = redact(chance, hide, chance.randint(1, 12 if style in STYLES else 8))
        try:
            readable = left(text, redacted)
        except benchreg.ShapeError:
            continue
        for start, end in kept:
            assert readable[start:end] == text[start:end], (text, redacted)


@pytest.mark.parametrize("style", STYLES)
def test_a_long_repetitive_note_keeps_its_count_of_leaks(style, monkeypatch):
    monkeypatch.setattr(rewriting, "_WINDOW", 200)
    line = "Patient {} was seen today.\n"
    names = ["Brenwick" if number % 10 == 3 else STYLES[style]("Brenwick") for number in range(500)]
    readable = left(line.format("Brenwick") * 500, "".join(map(line.format, names)))
    assert ["Brenwick" in own for own in readable.splitlines()] == [name == "Brenwick" for name in names]


def test_surrogates_that_the_note_also_has_are_compared_in_windows(monkeypatch):
    monkeypatch.setattr(rewriting, "_WINDOW", 200)
    line = "Patient {} was seen in room {} today.\n"
    text = "".join(line.format("Brenwick", number) for number in range(300))
    redacted = "".join(line.format("Brenwick" if number == 150 else "the room", number) for number in range(300))
    assert left(text, redacted).count("Brenwick") == 1


@pytest.mark.parametrize("passes", [0, 1, 200])
def test_every_place_covers_what_a_plain_search_finds(passes, monkeypatch):
    monkeypatch.setattr(placing, "_MOST_PASSES", passes)
    chance = random.Random(passes)
    for _ in range(300):
        text = "".join(chance.choices("ab", k=30))
        pieces = ["".join(chance.choices("ab", k=chance.randint(1, 3))) for _ in range(4)]
        starts = placing.outermost_starts(text, pieces)
        assert bool(starts) == bool(re.search(".*".join(pieces), text))
        found = blanked(text, placing.every_place(text, list(zip(pieces, *starts, strict=True))), "*") if starts else ""
        for index, piece in enumerate(pieces):
            for start in range(len(text)):
                before, after = ".*".join(pieces[:index]), ".*".join(pieces[index + 1 :])
                end = start + len(piece)
                if text[start:end] == piece and re.search(before, text[:start]) and re.search(after, text[end:]):
                    assert set(found[start:end]) == {"*"}


@given(
    st.text("aB3é_ ²\u0301张,", max_size=14), st.lists(st.tuples(st.integers(0, 14), st.integers(1, 14)), max_size=5)
)
def test_tokens_and_characters_are_those_of_a_plain_search(text, pairs):
    spans = [(start, min(start + size, len(text))) for start, size in pairs if start < len(text)]
    assert _Tokens(text).inside(spans) == {token.span() for span in spans for token in TOKEN.finditer(text, *span)}
    assert count_characters(text) == len("".join(TOKEN.findall(text)))


def test_too_many_notes_are_refused_before_their_spans_are_read():
    gold = [{"text": f"Note {number}", "spans": [{"label": "NAME", "start": 0, "end": 99}]} for number in (1, 2)]
    with pytest.raises(benchreg.Refusal, match="more than 1 notes"):
        benchreg.run("deid", data=gold, max_cases=1)
