"""What an extractor may return, what a caller may give, and each limit from both sides."""

import itertools
import json
import subprocess
import sys
import traceback
from types import SimpleNamespace

import attrs
import pytest

import benchreg
from benchreg_sdoh import (
    SDOH_GOLD_PATH,
    SDOHBenchmarkCase,
    SDOHBenchmarkError,
    SDOHFinding,
    SDOHGoldFinding,
    load_sdoh_extraction_fixtures,
    run_sdoh_extraction_benchmark,
)

MIB = 1024 * 1024
NOTE = "Zebulon smokes."
GOLD = SDOHGoldFinding("tobacco", "current", 8, 14)
CASE = SDOHBenchmarkCase(NOTE, [GOLD])
GOOD = {"category": "tobacco", "status": "current", "start": 8, "end": 14}
MANIFEST = {
    "schema_version": 1,
    "synthetic": True,
    "contains_real_phi": False,
    "cases": [{"text": NOTE, "gold": [GOOD]}],
}

BROKEN = {
    "int(text)": "raised ValueError",
    "sys.exit(text)": "sys.exit",
    "(int(text) for _ in text)": "raised ValueError",
    "None": "returned None",
    "text": "not a list",
    "''": "not a list",
    "GOOD": "not a list",
    "[text]": "neither a finding object nor a mapping",
    "itertools.repeat(GOOD)": "more than 256",
    "[GOOD | {'start': True}]": "plain whole number",
    "[GOOD | {'end': 13.5}]": "plain whole number",
    "[GOOD | {'end': 'x'}]": "plain whole number",
    "[GOOD | {'end': None, 'quote': 'smokes'}]": "plain whole number",
    "[GOOD | {'end': 16}]": "past the end",
    "[GOOD | {'end': 8}]": "empty",
    "[GOOD | {'end': 7}]": "before it starts",
    "[GOOD | {'start': -1, 'end': -1}]": "negative",
    "[GOOD | {'category': text}]": "category",
    "[GOOD | {'status': None}]": "status",
    "[GOOD | {'status': [text]}]": "status",
    "[GOOD | {'status': 'retired'}]": "not listed for tobacco",
    "[{'category': 'drug', 'status': 'none', 'span': itertools.count()}]": "not a pair",
}


def refusal(action):
    with pytest.raises(SDOHBenchmarkError) as caught:
        action()
    error = caught.value
    assert error.__cause__ is None and error.__context__ is None
    assert "Zebulon" not in "".join(traceback.format_exception(error)) + repr(vars(error))
    return error


def run(cases=(CASE,), extractor=lambda text: []):
    return run_sdoh_extraction_benchmark(cases, extractor=extractor)


@pytest.mark.parametrize("output", BROKEN)
def test_a_broken_extractor_is_refused_with_a_cause_and_no_text(output, cli, tmp_path):
    error = refusal(lambda: run(extractor=eval(f"lambda text: {output}")))
    assert str(error) == "sdoh_extractor_contract_failed" and BROKEN[output] in error.cause

    (tmp_path / "broken.py").write_text(f"import itertools, sys\nGOOD = {GOOD}\nextract = lambda text: {output}\n")
    (tmp_path / "cases.json").write_text(json.dumps(MANIFEST))
    result = cli("run", "sdoh-extraction", "--data", "cases.json", "--extractor", "broken:extract")
    assert (result.exit_code, result.stdout) == (3, "")
    assert str(error) in result.stderr and BROKEN[output] in result.stderr and "Zebulon" not in result.stderr


@pytest.mark.parametrize(
    "finding",
    [
        GOOD,
        GOLD,
        SDOHFinding("tobacco", "current", (8, 14), value="ignored", confidence=0.1),
        SimpleNamespace(category="tobacco", status="current", span=[8, 14]),
        SimpleNamespace(**GOOD),
        {"category": "tobacco", "status": "current", "span": (8, 14)},
        {"category": "tobacco", "status": "current", "quote": "smokes"},
    ],
)
def test_a_finding_may_take_any_of_the_documented_forms(finding):
    assert run(extractor=lambda text: iter([finding])).metrics["overall"]["exact_f1"] == 1


def test_a_live_extractors_quotes_are_counted_when_ambiguous_or_unfound():
    quotes = [{"category": "tobacco", "status": "current", "quote": quote} for quote in ("s", "pipe", "")]
    report = run(extractor=lambda text: quotes)
    assert report.metadata["counts"] == {"ambiguous_quotes": 1, "unfound_quotes": 2}
    assert report.metrics["overall"]["false_positives"] == 2
    batched = benchreg.Extractor("batched", "sdoh", lambda texts: [quotes for _ in texts], batch_size=2)
    assert run([CASE] * 3, batched).metadata["counts"] == {"ambiguous_quotes": 3, "unfound_quotes": 6}


def test_a_window_may_have_256_findings_on_each_side_and_no_more():
    report = run([SDOHBenchmarkCase(NOTE, [GOLD] * 256)], lambda text: [GOOD] * 256)
    assert report.metrics["overall"]["exact_matches"] == 256
    assert refusal(lambda: run(extractor=lambda text: [GOOD] * 257)).code == "sdoh_extractor_contract_failed"
    for gold in ([GOLD] * 257, itertools.repeat(GOLD)):
        assert refusal(lambda gold=gold: SDOHBenchmarkCase(NOTE, gold)).code == "sdoh_limit_exceeded"


@pytest.mark.parametrize("text", ["a" * MIB, "é" * (MIB // 2)], ids=["ascii", "accents"])
def test_a_window_may_have_one_mebibyte_of_utf8_and_no_more(text, corpus):
    forms = (lambda text: {"n.txt": text, "n.ann": ""}, lambda text: {"n.jsonl": [{"text": text, "gold": []}]})
    for form in forms:
        assert run(corpus(form(text))).fixture_count == 1
        assert refusal(lambda form=form: run(corpus(form(text + "a")))).code == "sdoh_limit_exceeded"


def test_a_run_may_have_10000_windows_and_more_only_on_request():
    assert run([CASE] * 10_000).fixture_count == 10_000
    for cases in ([CASE] * 10_001, itertools.repeat(CASE)):
        assert refusal(lambda cases=cases: run(cases)).code == "sdoh_case_limit_exceeded"
    assert benchreg.run("sdoh-extraction", data=[CASE] * 10_001, extractor=lambda _: [], max_cases=10_001)


def test_a_manifest_may_have_16_mebibytes_and_no_more(corpus):
    content = json.dumps(MANIFEST).ljust(16 * MIB)
    assert run(corpus({"m.json": content}) / "m.json").fixture_count == 1
    assert refusal(lambda: run(corpus({"m.json": content + " "}) / "m.json")).code == "sdoh_limit_exceeded"


def test_bad_cases_from_a_caller_get_fixed_codes():
    def failing():
        yield CASE
        raise RuntimeError(NOTE)

    assert refusal(lambda: run([])).code == "sdoh_no_cases"
    assert refusal(lambda: run(failing())).code == "sdoh_cases_failed"
    assert refusal(lambda: run([NOTE])).code == "sdoh_case_invalid"
    assert refusal(lambda: SDOHBenchmarkCase(NOTE, (int(NOTE) for _ in NOTE))).code == "sdoh_case_invalid"
    assert refusal(lambda: SDOHBenchmarkCase(NOTE + "\ud800", [])).code == "sdoh_case_invalid"
    assert refusal(lambda: SDOHBenchmarkCase("short", [GOLD])).code == "sdoh_span_invalid"
    assert refusal(lambda: SDOHGoldFinding("tobacco", NOTE, 0, 1)).code == "sdoh_label_invalid"


def test_a_case_hides_its_text():
    assert "Zebulon" not in repr(SDOHBenchmarkCase(NOTE, [GOLD], id=NOTE))


@pytest.mark.parametrize(
    "content",
    [
        MANIFEST | {"synthetic": False},
        MANIFEST | {"synthetic": 1},
        MANIFEST | {"contains_real_phi": True},
        MANIFEST | {"schema_version": 2},
        MANIFEST | {"schema_version": True},
        MANIFEST | {NOTE: 1},
        MANIFEST | {"cases": {}},
        MANIFEST | {"cases": [{"text": NOTE, "gold": [], "id": "a"}]},
        MANIFEST | {"cases": [{"text": NOTE, "gold": [GOOD | {"value": NOTE}]}]},
        MANIFEST | {"cases": [{"text": NOTE, "gold": [GOOD | {"start": 8.5}]}]},
        {"cases": MANIFEST["cases"]},
        json.dumps(MANIFEST).replace('{"schema_version": 1,', '{"schema_version": 1, "schema_version": 1,'),
        "[" * 100_000,
    ],
    ids=lambda content: str(content)[-40:],
)
def test_a_manifest_is_read_strictly(content, corpus):
    path = corpus({"m.json": content}) / "m.json"
    assert refusal(lambda: load_sdoh_extraction_fixtures(path)).code == "sdoh_gold_invalid"


@pytest.mark.parametrize("name", ["notes.jsonl", "notes.json", "notes.data"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines_read_however_they_were_saved(name, encoding, corpus):
    records = [{"id": number, "text": NOTE + "\u2028é", "gold": [GOOD], "ward": 3} for number in (1, 2)]
    content = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode(encoding)
    cases = load_sdoh_extraction_fixtures(corpus({name: content}) / name)
    assert [(case.id, case.text, case.gold) for case in cases] == [(n, NOTE + "\u2028é", (GOLD,)) for n in "12"]


@pytest.mark.parametrize(
    "line",
    [
        b'{"id": "a", "text": "", "gold": []}',
        b'{"id": "b", "text": "\\ud800", "gold": []}',
        b'{"text": ""}',
        b"[]",
        b"{",
    ],
)
def test_a_bad_json_line_is_refused_with_its_number(line, corpus):
    path = corpus({"n.jsonl": b'{"id": "a", "text": "", "gold": []}\n' + line}) / "n.jsonl"
    assert "(line 2)" in refusal(lambda: run(path)).cause


def test_json_lines_may_come_through_a_pipe_that_never_ends():
    line = json.dumps({"text": NOTE, "gold": [GOOD]})
    program = f"while True: print({line!r})"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
        assert refusal(lambda: run(f"/dev/fd/{writer.stdout.fileno()}")).code == "sdoh_case_limit_exceeded"


def test_a_generator_that_raises_the_suites_own_error_does_not_get_its_words_shown():
    def extract(text):
        yield GOOD
        raise SDOHBenchmarkError(text, text, text)

    assert refusal(lambda: run(extractor=extract)).code == "sdoh_extractor_contract_failed"


def test_a_case_that_was_read_has_every_field_of_one_that_was_made():
    read = load_sdoh_extraction_fixtures(SDOH_GOLD_PATH)
    for case, made in zip(read, load_sdoh_extraction_fixtures(), strict=True):
        assert attrs.asdict(case) == attrs.asdict(made)
