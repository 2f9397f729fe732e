"""The decoder, the reader of JSON records and the spelling of values, which every reader shares."""

import json
import math

import pytest
from hypothesis import given, settings, strategies as st

from benchreg import (
    Refusal,
    ShapeError,
    Source,
    decode_text,
    is_missing,
    match_name,
    parse_json,
    parse_toml,
    read_records,
    whole_number,
)
from benchreg._tables import json_records
from benchreg._tables.json_lines import parse_lines

RECORDS = [{"id": 1, "text": "plain {"}, {"id": 2, "text": "café ≥2 → \u2028", "gold": [{"a": []}]}, {}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def records_of(tmp_path, content, source=None, **arguments):
    (tmp_path / "r").write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_records(source or Source(), tmp_path / "r", **arguments))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-le", "utf-16-be", "cp1252"])
def test_text_is_decoded_with_a_warning_only_where_the_encoding_is_a_guess(encoding):
    text, warned = "She smokes, at the café.\r\n" * 3, []
    assert decode_text(text.encode(encoding), warn=lambda cause, mend: warned.append(cause)) == text
    names = {"cp1252": "Windows-1252", "utf-16-le": "UTF-16-LE", "utf-16-be": "UTF-16-BE"}
    assert [cause.split()[-1] for cause in warned] == [names[encoding]] if encoding in names else not warned
    is_marked = encoding in ("utf-8-sig", "utf-16", "utf-32")
    assert decode_text(text.encode(encoding), keep_mark=True) == "\ufeff" * is_marked + text


@given(
    st.sampled_from(["", "MZ twin ", "ID3,", "<meta charset='cp1252'>"]),
    st.text(st.characters(codec="utf-8", min_codepoint=1)),
)
def test_valid_utf8_is_never_read_as_anything_else(opening, text):
    try:
        assert decode_text((opening + text).encode(), keep_mark=True) == opening + text
    except ShapeError:
        assert any(character < " " and character not in "\t\n\r" for character in text)


def test_an_accent_far_into_a_file_counts():
    assert decode_text(b"a,b\n" * 200_000 + b"caf\xe9\n").endswith("café\n")


def test_bytes_that_are_no_text_are_a_shape_error():
    with pytest.raises(ShapeError, match="not text"):
        decode_text(b"a\x01\x02\x03b")


def test_toml_parses_or_is_a_shape_error():
    assert parse_toml('name = "Zürich"'.encode("utf-16")) == {"name": "Zürich"}
    for content in (b"a =", b"a = " + b"[" * 10_000, b"a = " + b"1" * 5000, b"a = '\x81'"):
        with pytest.raises(ShapeError):
            parse_toml(content)


@pytest.mark.parametrize("block", [64, 2**20])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (LINES, [1, 2, 3]),
        ("\r\n" + LINES.replace("\n", "\r\n\r\n"), [2, 4, 6]),
        (LINES.replace("\n", "\r").rstrip(), [1, 2, 3]),
        (json.dumps(RECORDS), [1, 1, 1]),
        (json.dumps(RECORDS, indent=1, ensure_ascii=False), [2, 6, 15]),
        ("\n".join(json.dumps(record, indent=1) for record in RECORDS), [1, 5, 14]),
    ],
    ids=range(6),
)
def test_records_come_with_their_lines(tmp_path, monkeypatch, content, lines, encoding, block):
    monkeypatch.setattr(json_records, "BLOCK_SIZE", block)
    assert records_of(tmp_path, content.encode(encoding)) == list(zip(lines, RECORDS, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_fall_anywhere_in_a_block(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(json_records, "BLOCK_SIZE", 32)
    for length in range(70):
        record = {"a": "x" * length + "é is here"}
        assert records_of(tmp_path, json.dumps(record, ensure_ascii=False).encode(encoding)) == [(1, record)]


def test_nan_is_a_value(tmp_path):
    assert math.isnan(records_of(tmp_path, '{"a": NaN}')[0][1]["a"])


def test_validate_reads_on_past_a_bad_line(tmp_path):
    source = Source(validating=True)
    assert records_of(tmp_path, '{"a" 1}\n3\n{"a": 1}\n{', source, code="mine") == [(3, {"a": 1})]
    assert [(fault.code, fault.line) for fault in source.faults] == [("mine", 1), ("mine", 2), ("mine", 4)]


@pytest.mark.parametrize(
    "content", ["[{}", "[{} {}]", "[{},]", "[{}] x", '[{"a": 1, "a": 2}]', "[" * 9999, '{\n"a": 1'], ids=range(7)
)
def test_broken_json_is_refused(tmp_path, content):
    with pytest.raises(Refusal, match="table_malformed"):
        records_of(tmp_path, content)


@pytest.mark.parametrize("form", ['{"a": "%s"}', '[{"a": "%s"}]', '{\n"a": "%s"}'])
def test_a_huge_record_is_refused(tmp_path, form):
    with pytest.raises(Refusal, match="big"):
        records_of(tmp_path, form % ("x" * 20 * 2**20), code={"table_too_large": "big"})


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("PCR+", "PCR+"),
        ("pcr -", "PCR-"),
        ("PCR", None),
        ("-1", None),
        ("1", "1"),
        (" On-Hold", "on_hold"),
        ("A B", None),
        ("a-b", "A-B"),
    ],
)
def test_a_name_matches_only_where_no_meaning_is_lost(text, name):
    assert match_name(text, ["PCR+", "PCR-", "1", "on_hold", "A-B", "A/B"]) == name


def test_whole_numbers_and_missing_values_are_the_same_in_every_format():
    assert [whole_number(value) for value in (6, 6.0, "6", "6.0", 6.5, True, None, math.inf, [6])] == [6] * 4 + [
        None
    ] * 5
    assert all(map(is_missing, [None, math.nan, " ", "NA", "NULL", "\\N", "nan"]))
    assert not any(map(is_missing, [0, False, "none", "Nan", []]))


_STRINGS = st.sampled_from(['"a"', '"b"', '"a\\\\"', '"\\":"', '":"', '"x :"', '"\\u0061"', '"a\\\\\\":"'])
_JSON = st.recursive(
    _STRINGS | st.sampled_from(["1", "NaN", "1e999", "null", "[" * 63 + "]" * 63]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]")
        | st.lists(st.tuples(_STRINGS, st.sampled_from([":", ": ", ":", " :", "\t:"]), inner), max_size=3).map(
            lambda pairs: "{" + ",".join(map("".join, pairs)) + "}"
        )
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.lists(_JSON | st.sampled_from(['{"a":[{}', "{}]}", "{},{}", "{},0,{}", '{"a":"', '"}']), max_size=4))
def test_lines_that_are_parsed_together_give_what_each_gives_alone(lines):
    together = parse_lines(lines)
    if together is not None:
        assert repr(together) == repr([parse_json(line, allow_nan=True) for line in lines])


def test_ordinary_lines_are_parsed_together():
    records = [{"id": 1, "text": 'Plan : "stop": now', "spans": [{"start": 0}]}, {"id": 2, "text": "\t", "spans": []}]
    assert parse_lines([json.dumps(record) for record in records]) == records


@pytest.mark.parametrize("repeated", ['{"a":1,"a":2}', '{"a" :1,"a":2}', '{"b":[{"a\\\\":"\\":","a\\\\":2}]}'])
def test_a_repeated_key_is_refused_at_its_line_among_many(tmp_path, repeated):
    with pytest.raises(Refusal, match=r"a key is repeated.*line 302"):
        records_of(tmp_path, '{"a":1}\n' * 300 + "\n" + repeated + "\n{}\n")
