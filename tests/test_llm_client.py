"""The language-model client, through the SDOH suite, against a server of the test's own."""

import itertools
import json
import logging
import os
import shutil
import ssl
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from attrs import evolve
from llm_server import Http, ModelServer, completion

import benchreg
from benchreg import Refusal, Unavailable, UsageError

KEY = "sk-test-0123456789"
NOTES = ["Ottoline smokes daily.", "Bartholomew smokes too.", "Nothing of note."]
SMOKES = {"category": "tobacco", "status": "current", "quote": "smokes"}
FAILURES = ["llm_provider_error", "llm_missing_output", "llm_cut_off_output", "llm_unparseable_output"]


def careful_model(seen):
    return {"findings": [SMOKES] if "smokes" in seen.text else []}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ModelServer(careful_model) as server:
        yield server


def write_notes(path, notes):
    def gold(text):
        start = text.find("smokes")
        return [{"category": "tobacco", "status": "current", "start": start, "end": start + 6}] if start >= 0 else []

    records = [{"id": f"n{number}", "text": text, "gold": gold(text)} for number, text in enumerate(notes)]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def run(server, tmp_path):
    def run(notes=NOTES, *, host=None, **options):
        options = {"model": "small", "base_url": server.url, "retries": 0, "concurrency": 1, **options}
        data = write_notes(tmp_path / "notes.jsonl", notes)
        return benchreg.evaluate("sdoh-extraction", data=data, extractor="llm", options=options, **(host or {}))

    return run


@pytest.fixture
def command(cli, server, tmp_path):
    write_notes(tmp_path / "notes.jsonl", NOTES)
    start = ["run", "sdoh-extraction", "--data", "notes.jsonl", "--extractor", "llm", "--set", "model=small"]
    return lambda *arguments: cli(*start, "--set", f"base_url={server.url}", *arguments)


def refusal_of(run, **options):
    with pytest.raises(Refusal) as caught:
        run(**options)
    assert caught.value.__context__ is None and caught.value.__cause__ is None
    return caught.value


def outcomes(finished):
    return {name: count for name, count in finished.report.metadata["counts"].items() if name.startswith("llm_")}


def test_a_model_and_an_address_are_enough_even_with_no_key(command, server):
    result = command("--json")
    assert result.exit_code == 0, result.stderr
    assert json.loads(result.stdout)["metrics"]["overall"]["exact_f1"] == 1.0
    assert sorted(seen.text for seen in server.seen) == sorted(NOTES)
    first = server.seen[0]
    assert first.path == "/v1/chat/completions" and "authorization" not in first.headers
    assert (first.body["model"], first.body["temperature"]) == ("small", 0)
    assert first.body["response_format"]["json_schema"]["strict"] is True


def test_the_report_lists_every_outcome_and_tokens_stay_outside_it(run):
    finished = run()
    assert outcomes(finished) == {"llm_answered": 3, "llm_no_findings": 1, **dict.fromkeys(FAILURES, 0)}
    assert finished.usage == {"requests": 3, "prompt_tokens": 21, "completion_tokens": 9}
    assert "prompt_tokens" not in finished.report.to_json()


def test_model_prompt_settings_and_policy_identify_the_extractor_and_nothing_else_does(run, tmp_path):
    report = run(seed=5).report
    recorded = report.metadata["extractor_options"]
    assert recorded.pop("prompt_digest").startswith("sha256:")
    assert recorded == {
        "model": "small",
        "temperature": 0,
        "max_tokens": 2048,
        "seed": 5,
        "response_format": "json_schema",
        "on_failure": "refuse",
    }
    other = run(seed=5, concurrency=3, retries=4, request_timeout=9, responses=tmp_path / "saved").report
    assert other.metadata["report_digest"] == report.metadata["report_digest"]


def test_a_model_named_by_its_path_is_recorded_without_it(run, server):
    names = [run(model=f"/srv/{user}/m.gguf").report.metadata["extractor_options"]["model"] for user in ("a", "b")]
    assert server.seen[0].body["model"] == "/srv/a/m.gguf"
    assert names[0] != names[1] and all(name.startswith("m.gguf@") and "/" not in name for name in names)


def test_extra_fields_are_added_to_the_request_or_removed_from_it(run, server):
    run(extra_body='{"max_tokens": null, "max_completion_tokens": 9}', response_format="none")
    assert server.seen[0].body.keys() == {"model", "messages", "temperature", "max_completion_tokens"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": None}, "--set model="),
        ({"base_url": None}, "no default endpoint"),
        ({"base_url": "127.0.0.1"}, "http or https"),
        ({"base_url": "http://127.0.0.1/v 1"}, "http or https"),
        ({"extra_body": "top_p=1"}, "JSON object"),
        ({"extra_body": '{"model": "other"}'}, "cannot set"),
        ({"api_key_env": KEY}, "name of an environment variable"),
    ],
)
def test_wrong_options_are_usage_errors_before_any_request(run, server, monkeypatch, options, words):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(UsageError, match=words) as caught:
        run(**options)
    assert not server.seen and KEY not in str(caught.value)


BAD_ANSWERS = {
    "server error": (Http(500, json.dumps({"error": NOTES[0]})), "llm_provider_error"),
    "request too large": (Http(413), "llm_provider_error"),
    "hang-up": (Http(None), "llm_provider_error"),
    "short body": (Http(200, "{", {"Content-Length": "99"}), "llm_provider_error"),
    "web page": (Http(200, "<html>", {"Content-Type": "text/html"}), "llm_provider_error"),
    "error with status 200": (Http(200, '{"error": {"message": "busy"}, "choices": []}'), "llm_provider_error"),
    "no choices": (Http(200, '{"choices": []}'), "llm_missing_output"),
    "declined": (completion(None, refusal="No."), "llm_missing_output"),
    "blank": (completion(" \n"), "llm_missing_output"),
    "filtered": (completion('{"findings": []}', "content_filter"), "llm_missing_output"),
    "cut off": (completion('{"findings": [', "length"), "llm_cut_off_output"),
    "cut off though it parses": (completion('{"findings": []}', "length"), "llm_cut_off_output"),
    "prose": (completion(NOTES[0]), "llm_unparseable_output"),
    "prose around a code fence": (completion('Here:\n```json\n{"findings": []}\n```'), "llm_unparseable_output"),
    "repeated key": (completion('{"findings": [], "findings": []}'), "llm_unparseable_output"),
    "deep nesting": (completion("[" * 100_000), "llm_unparseable_output"),
    "null": (completion("null"), "llm_unparseable_output"),
    "bare list": ([SMOKES], "llm_unparseable_output"),
    "unknown key": ({"findings": [{**SMOKES, "why": "x"}]}, "llm_unparseable_output"),
    "unknown category": ({"findings": [{**SMOKES, "category": "sleep"}]}, "llm_unparseable_output"),
    "another category's status": ({"findings": [{**SMOKES, "status": "retired"}]}, "llm_unparseable_output"),
    "quote that is a number": ({"findings": [{**SMOKES, "quote": 4}]}, "llm_unparseable_output"),
    "too many findings": ({"findings": [SMOKES] * 257}, "llm_unparseable_output"),
}


@pytest.mark.parametrize("kind", BAD_ANSWERS)
def test_a_failure_refuses_the_run_or_is_counted_with_its_case_still_scored(run, server, kind):
    answer, outcome = BAD_ANSWERS[kind]
    server.script = lambda seen: answer if seen.text == NOTES[0] else careful_model(seen)
    refusal = refusal_of(run)
    assert refusal.code == outcome and "on_failure=no_output" in refusal.mend
    assert "Ottoline" not in refusal.cause + refusal.mend

    finished = run(on_failure="no_output")
    assert outcomes(finished) == {"llm_answered": 2, "llm_no_findings": 1, **dict.fromkeys(FAILURES, 0), outcome: 1}
    assert (finished.report.fixture_count, finished.report.metrics["overall"]["recall"]) == (3, 0.5)
    assert finished.report.metadata["extractor_options"]["on_failure"] == "no_output"


def test_a_counted_failure_is_warned_of_once(run, server, caplog):
    server.script = lambda seen: Http(500) if "smokes" in seen.text else careful_model(seen)
    with caplog.at_level(logging.WARNING, "benchreg"):
        run(on_failure="no_output")
    assert caplog.text.count("HTTP status 500") == 1


def test_an_invented_quote_is_a_false_positive_and_no_failure(run, server):
    server.script = lambda seen: {"findings": [SMOKES, SMOKES]}
    overall = run(["He smokes."]).report.metrics["overall"]
    assert (overall["exact_matches"], overall["false_positives"]) == (1, 1)


def test_a_retry_waits_as_long_as_the_server_asks(run, server):
    server.script = lambda seen: Http(429, headers={"Retry-After": "1"}) if len(server.seen) == 1 else {"findings": []}
    assert outcomes(run(NOTES[:1], retries=1))["llm_provider_error"] == 0
    assert server.seen[1].at - server.seen[0].at >= 1


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (401, 1)])
def test_retries_are_bounded_and_only_for_what_may_pass(run, server, status, tries):
    server.script = lambda seen: Http(status, headers={"Retry-After": "0.01"})
    assert str(status) in refusal_of(run, retries=2).cause
    assert len(server.seen) == tries


def test_a_silent_server_times_out(run, server):
    released = threading.Event()
    server.script = lambda seen: released.wait(30) and Http(None)
    assert "in time" in refusal_of(run, request_timeout=0.1).cause
    released.set()


def test_a_server_that_keeps_sending_blanks_times_out_and_is_tried_again(run, server):
    answer = completion('{"findings": []}')
    server.script = lambda seen: evolve(answer, stall=20)
    assert "in time" in refusal_of(run, request_timeout=0.1).cause
    server.seen.clear()
    server.script = lambda seen: evolve(answer, stall=20 if len(server.seen) == 1 else 0.02)
    assert outcomes(run(NOTES[:1], request_timeout=0.5, retries=3))["llm_answered"] == 1
    assert len(server.seen) > 1


@pytest.mark.parametrize(("ending", "query"), [("/ ", ""), ("/chat/completions", ""), ("?version=1", "?version=1")])
def test_an_address_may_be_pasted_with_its_whole_path_or_a_query(run, server, ending, query):
    run(base_url=server.url + ending)
    assert {seen.path for seen in server.seen} == {f"/v1/chat/completions{query}"}


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is needed to make a certificate")
def test_a_site_s_own_certificate_is_named_as_the_cause_until_it_is_trusted(run, tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out site.pem -subj /CN=site -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "site.pem", tmp_path / "key.pem")
    with ModelServer(careful_model, tls) as secure:
        assert "SSL_CERT_FILE" in refusal_of(run, base_url=secure.url).mend
        assert not secure.seen
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
        assert outcomes(run(base_url=secure.url))["llm_answered"] == len(NOTES)


def test_concurrency_is_reached_and_never_passed(run, server):
    together = threading.Barrier(3, timeout=30)
    places = threading.BoundedSemaphore(3)

    def script(seen):
        if not places.acquire(blocking=False):
            return Http(400)
        together.wait()
        places.release()
        return careful_model(seen)

    server.script = script
    assert outcomes(run([f"Note {number}." for number in range(12)], concurrency=3))["llm_answered"] == 12


def test_the_environment_s_proxy_and_a_redirect_get_nothing(run, server, monkeypatch):
    with ModelServer(careful_model) as bystander:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, bystander.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert outcomes(run())["llm_answered"] == 3
        server.script = lambda seen: Http(307, headers={"Location": f"{bystander.url}/chat/completions"})
        assert "redirects are never followed" in refusal_of(run).mend
        assert not bystander.seen


def test_an_endpoint_that_is_not_loopback_needs_permission(run, server, monkeypatch):
    monkeypatch.setattr("benchreg._execution.guard.is_loopback", lambda host: False)
    assert refusal_of(run).code == "network_not_allowed" and not server.seen
    assert outcomes(run(host={"allow_network": True}))["llm_answered"] == 3


@pytest.mark.parametrize("policy", ["refuse", "no_output"])
def test_the_key_is_sent_and_never_written_or_printed_even_if_echoed(command, server, tmp_path, monkeypatch, policy):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    server.script = lambda seen: (
        Http(413, json.dumps({"error": {"code": KEY}}))
        if "smokes" in seen.text
        else completion('{"findings": []}', model=KEY)
    )
    result = command("--set", "responses=saved", "--set", f"on_failure={policy}", "--out", "run", "--debug")
    assert result.exit_code == (3 if policy == "refuse" else 0)
    assert {seen.headers["authorization"] for seen in server.seen} == {f"Bearer {KEY}"}
    written = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "[key]" in written
    for secret in (KEY, server.url):
        assert secret not in result.stdout + result.stderr + written


def test_an_echo_of_the_key_is_blanked_however_its_json_is_escaped(run, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first/second+third")
    echoes = r'"id": "first\/second\u002Bthird", "note": "first\\\/second\\u002bthird"'
    server.script = lambda seen: Http(200, completion('{"findings": []}').body[:-1] + f", {echoes}}}")
    assert outcomes(run(NOTES[:1], responses=tmp_path / "saved"))["llm_answered"] == 1
    [saved] = [path.read_text() for path in (tmp_path / "saved").glob("*.json")]
    assert saved.count("[key]") == 2 and "third" not in saved


def test_a_placeholder_key_that_is_a_word_of_the_note_changes_no_score(run, server, monkeypatch):
    server.script = lambda seen: {"findings": [{**SMOKES, "quote": "smokes anything"}]}
    without_key = run(["He smokes anything."]).report
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    assert run(["He smokes anything."]).report.to_json() == without_key.to_json()
    assert without_key.metrics["overall"]["overlap_matches"] == 1


def test_a_key_that_cannot_be_sent_is_not_shown(command, monkeypatch):
    monkeypatch.setenv("WARD_KEY", f"{KEY}\nsecond line")
    result = command("--set", "api_key_env=WARD_KEY", "--debug")
    assert result.exit_code == 2 and KEY not in result.stderr


def test_saved_responses_come_with_a_warning_and_are_private(command, tmp_path):
    assert command("--set", "responses=saved").stderr.count("hold source text") == 1
    saved = tmp_path / "saved"
    assert len(list(saved.glob("*.json"))) == 3
    if os.name == "posix":
        assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [saved, *saved.iterdir()])


def test_saved_responses_replay_offline_to_the_same_bytes_failures_included(run, server, tmp_path, monkeypatch):
    answers = {f"Note {kind}": answer for kind, (answer, _) in BAD_ANSWERS.items()}
    server.script = lambda seen: answers.get(seen.text) or careful_model(seen)
    settings = {"notes": [*NOTES, *answers], "responses": tmp_path / "saved", "on_failure": "no_output"}
    live = run(**settings)
    server.seen.clear()
    monkeypatch.setitem(sys.modules, "openai", None)
    replayed = run(**settings, base_url=None)
    assert replayed.report.to_json() == live.report.to_json()
    assert not server.seen and replayed.usage == {"saved_responses_used": len(settings["notes"])}


def test_equal_cases_share_one_answer_across_threads_and_workers(run, server, tmp_path):
    turns = itertools.count()
    answers = [Http(413), {"findings": []}, {"findings": [SMOKES]}]
    server.script = lambda seen: answers[1 if seen.text == "Last." else next(turns) % 3]
    settings = {"notes": [*NOTES * 8, "Last."], "responses": tmp_path / "saved", "on_failure": "no_output"}
    live = run(**settings, concurrency=4, host={"workers": 2})
    assert run(**settings, base_url=None).report.to_json() == live.report.to_json()


@pytest.mark.parametrize(
    "change",
    [{"model": "large"}, {"temperature": 0.5}, {"seed": 1}, {"response_format": "none"}, {"notes": ["Another."]}],
)
def test_no_model_setting_or_input_gets_another_s_answer(run, tmp_path, change):
    run(responses=tmp_path / "saved")
    refusal = refusal_of(run, responses=tmp_path / "saved", base_url=None, on_failure="no_output", **change)
    assert refusal.code == "llm_response_not_saved"


def test_a_resumed_run_asks_only_for_what_failed_and_its_responses_replay(run, server, tmp_path):
    unbroken = run().report.to_json()
    settings = {"responses": tmp_path / "saved", "host": {"out": tmp_path / "run"}}
    server.script = lambda seen: Http(503) if seen.text == NOTES[2] else careful_model(seen)
    refusal_of(run, **settings)
    with ModelServer(careful_model) as restarted:
        assert run(**settings, base_url=restarted.url).report.to_json() == unbroken
        assert [seen.text for seen in restarted.seen] == NOTES[2:]
    assert run(responses=tmp_path / "saved", base_url=None).report.to_json() == unbroken


def test_answers_saved_before_a_kill_are_not_paid_for_again(run, server, tmp_path):
    data = write_notes(tmp_path / "notes.jsonl", NOTES)
    options = {"model": "small", "base_url": server.url, "concurrency": 1, "responses": str(tmp_path / "saved")}
    script = f"import benchreg; benchreg.run('sdoh-extraction', data={str(data)!r}, extractor='llm', options={options})"
    server.script = lambda seen: careful_model(seen) if seen.text != NOTES[2] else process.kill() or Http(None)
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        assert process.wait(60) != 0
    server.script = careful_model
    usage = run(responses=tmp_path / "saved").usage
    assert (usage["saved_responses_used"], usage["requests"]) == (2, 1)


def test_a_damaged_or_misplaced_saved_response_is_refused(run, tmp_path):
    run(responses=tmp_path / "saved")
    first, second, _ = (tmp_path / "saved").glob("*.json")
    for content in (first.read_text()[:-20], second.read_text()):
        first.write_text(content)
        refusal = refusal_of(run, responses=tmp_path / "saved", base_url=None)
        assert refusal.code == "llm_saved_response_invalid" and first.name in refusal.cause


def test_a_place_that_cannot_hold_responses_is_refused_before_any_request(run, server, tmp_path):
    for place in ("notes.jsonl", "notes.jsonl/saved"):
        assert refusal_of(run, responses=tmp_path / place).code == "output_not_writable"
    assert "names a file" in refusal_of(run, responses=tmp_path / "notes.jsonl").cause
    assert not server.seen


def test_a_mistyped_folder_is_not_blamed_on_the_model_or_its_settings(run, tmp_path):
    assert "names no folder" in refusal_of(run, base_url=None, responses=tmp_path / "svaed").cause


def test_without_the_extra_the_message_gives_the_install_command(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(Unavailable) as caught:
        run()
    assert "benchreg[llm]" in caught.value.cause and 'pip install "openai' in caught.value.mend


def test_declaring_the_extractors_imports_no_client():
    script = "import sys, benchreg; benchreg.run('sdoh-extraction'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert {name for name in modules if "llm" in name or name == "openai"} == {
        "benchreg.llm",
        "benchreg.llm._declaration",
    }


def test_the_manual_s_own_extractor_runs(cli, server, tmp_path):
    manual = (Path(__file__).parents[1] / "docs/reference/llm.md").read_text(encoding="utf-8")
    (tmp_path / "my_llm.py").write_text(manual.split("```python")[1].split("```")[0])
    server.script = lambda seen: {"quotes": ["smokes"] if "smokes" in seen.text else []}
    data = write_notes(tmp_path / "notes.jsonl", NOTES)
    settings = ["--set", "model=small", "--set", f"base_url={server.url}"]
    result = cli("run", "sdoh-extraction", "--data", data, "--extractor", "my_llm:TOBACCO", *settings, "--json")
    report = json.loads(result.stdout)
    assert (report["model_name"], report["metrics"]["overall"]["exact_f1"]) == ("tobacco-llm", 1.0)
