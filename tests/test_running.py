import itertools
import json
import stat
import sys
import threading
import traceback

import pytest
from processes import finish

import benchreg
from benchreg import Extractor, Option, Refusal, UsageError
from benchreg._discovery.plugins import installed

pytestmark = pytest.mark.usefixtures("toy")

SECRET = "very private words"
CASES = [("odd", SECRET)]


def refusal(**arguments):
    with pytest.raises(Refusal) as caught:
        benchreg.run("toy", **{"data": CASES} | arguments)
    error = caught.value
    assert error.__cause__ is None and error.__context__ is None and str(error) == error.code
    assert SECRET not in "".join([*traceback.format_exception(error), error.cause, error.mend])
    return error


def raising(make):
    def extractor(text):
        raise make(text)

    return extractor


@pytest.mark.parametrize(
    ("extractor", "cause"),
    [
        (raising(KeyError), "raised KeyError (at case 1)"),
        (raising(Refusal), "raised ValueError"),
        (raising(UsageError), "raised ValueError"),
        (raising(GeneratorExit), "raised GeneratorExit"),
        (raising(lambda text: type(text, (OSError,), {"__module__": "builtins"})()), "raised OSError"),
        (sys.exit, "called sys.exit"),
        (str.upper, "the answer is not even or odd"),
    ],
)
def test_a_broken_extractor_is_refused_with_a_cause_and_no_text(extractor, cause):
    error = refusal(extractor=extractor)
    assert error.code == "parity_extractor_contract_failed" and cause in error.cause


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"call": len, "batch_size": "8"}, "batch_size of the extractor mine must be a whole number"),
        ({"call": len, "concurrency": 0}, "above 0"),
        ({"call": len, "version": 1.0}, "must be text"),
        ({"call": "json:no_such_name"}, "'json:no_such_name' cannot be imported"),
        ({"load": lambda options: None}, "must return a callable"),
    ],
)
def test_a_faulty_declaration_says_what_is_wrong(declared, message):
    with pytest.raises(UsageError, match=message):
        benchreg.run("toy", extractor=Extractor("mine", "parity", **declared))


@pytest.mark.parametrize("parts", [[{"right": 0.5}], [{1: 1}], [{"right": []}], [{}, {"line": [{"id": {1}}]}]])
def test_a_tally_that_cannot_be_summed_or_stored_is_refused(monkeypatch, parts):
    monkeypatch.setattr(
        benchreg.Tally, "__init__", lambda self, counts, real=benchreg.Tally.__init__: real(self, *parts)
    )
    error = refusal(out="run")
    assert error.code == "parity_scoring_failed" and "counts must map text to int" in error.cause


def test_an_unforeseen_exception_shows_its_place_and_not_its_message(write):
    write(
        "meddler.py",
        f"import toy_plugin as toy\ntoy.Parity.csv_table = lambda *_: {{}}[{SECRET!r}]\nextract = toy.count_words",
    )
    result = finish("run", "toy", "--extractor", "meddler:extract", "--format", "csv")
    assert result.returncode == 3 and "KeyError in <lambda>" in result.stderr and SECRET not in result.stderr


def test_only_debug_shows_the_extractors_traceback(cli, write):
    write("cases.txt", f"odd,{SECRET}")
    write("broken.py", "def extract(text):\n    raise ValueError(text)")
    command = ["run", "toy", "--data", "cases.txt", "--extractor", "broken:extract"]
    quiet, loud = cli(*command), cli(*command, "--debug")
    assert (quiet.exit_code, loud.exit_code) == (3, 3)
    assert SECRET not in quiet.output and "Traceback" not in quiet.output and "--debug" in quiet.stderr
    assert f"ValueError: {SECRET}" in loud.stderr and "may hold source text" in loud.stderr


def test_a_failing_iterator_of_cases_is_a_fixed_code():
    def cases():
        yield CASES[0]
        raise Refusal(SECRET, SECRET)

    assert refusal(data=cases()).code == "parity_cases_failed"


def test_no_cases_is_a_refusal():
    assert refusal(data=[]).code == "parity_no_cases"


def test_the_case_limit_holds_on_both_sides_and_before_any_extraction():
    assert benchreg.run("toy", data=CASES * 500).fixture_count == 500
    assert refusal(data=CASES * 501).code == "parity_case_limit_exceeded"
    assert refusal(data=itertools.cycle(CASES), extractor=sys.exit).code == "parity_case_limit_exceeded"
    assert benchreg.run("toy", data=CASES * 900, max_cases=900).fixture_count == 900
    assert refusal(data=CASES * 901, max_cases=900).code == "parity_case_limit_exceeded"


def test_run_stops_at_the_first_fault_and_validate_lists_them_all(cli, write):
    write("cases.txt", f"odd, padded\nwhat,{SECRET}\nodd,a\nwho,b")
    ran, checked = (cli(verb, "toy", "--data", "cases.txt") for verb in ("run", "validate"))
    assert (ran.exit_code, checked.exit_code) == (3, 3)
    assert "toy_gold_invalid" in ran.stderr and "(line 2)" in ran.stderr and "benchreg validate" in ran.stderr
    for line in ("cases.txt:1: warning", "cases.txt:2: toy_gold_invalid", "cases.txt:4: toy_gold_invalid"):
        assert line in checked.stdout
    assert cli("validate", "toy").stdout == "Valid: 3 cases, 0 warnings.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "tyo"], "Did you mean toy?"),
        (["rnu", "toy"], "Did you mean run?"),
        (["run", "toy", "--extractor", "countr"], "Did you mean counter?"),
        (["run", "toy", "--extractor", "extract_sdoh"], "is for the task sdoh"),
        (["run", "toy", "--policy", "rules:extrct"], "Did you mean extract?"),
        (["run", "toy", "--extractor", "rule:extract"], "Did you mean rules?"),
        (["run", "toy", "--extractor", "rules:NUMBER"], "not callable"),
        (["run", "toy", "--extractor", ":extract"], "MODULE:CALLABLE"),
        (["run", "toy", "--set", "wieght=2"], "Did you mean weight?"),
        (["run", "toy", "--set", "weight=2.5"], "a whole number"),
        (["run", "toy", "--set", "weight=0"], "at least 1"),
        (["run", "toy", "--set", "weight"], "KEY=VALUE"),
        (["run", "toy", "--set", "weight=1", "--set", "weight=2"], "two values"),
        (["run", "toy", "--json", "--format", "csv"], "not both"),
        (["run", "toy", "--extractor", "counter", "--predictions", "p.json"], "not both"),
        (["run", "toy", "--workers", "0"], "--workers"),
        (["run", "toy", "--timeout", "nan"], "--timeout"),
        (["run", "toy", "--data", ""], "needs a path"),
        (["run", "toy", "--save-predictions", "rules.py"], "would replace"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_is_right(cli, write, arguments, message):
    write("rules.py", "NUMBER = 1\ndef extract(text):\n    return 'odd'")
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_a_callable_is_named_by_its_registration_or_its_label():
    from toy_plugin import count_words

    assert benchreg.run("toy", extractor=count_words) == benchreg.run("toy")
    assert benchreg.run("toy", extractor=lambda text: "odd").model_name == "injected-extractor"
    assert benchreg.run("toy", extractor=lambda text: "odd", label="mine").model_name == "mine"


def test_what_an_extractor_prints_stays_out_of_the_result(cli, write):
    write("sub/chatty.py", "print('loading')\ndef extract(text):\n    print('working')\n    return 'odd'")
    result = cli("run", "toy", "--extractor", "sub/chatty.py:extract", "--json")
    assert json.loads(result.stdout)["fixture_count"] == 3 and "loading\nworking" in result.stderr


def test_an_extractor_loads_once_with_its_options_and_takes_batches():
    loads, batches = [], []

    def load(options):
        loads.append(options)
        return lambda texts: batches.append(len(texts)) or [options["answer"]] * len(texts)

    options = [
        Option("answer", "", default="even", choices=("even", "odd")),
        *(Option(kind, "", kind) for kind in ("path", "address", "secret")),
        Option("patience", "", "number", 5, affects_result=False),
    ]
    extractor = Extractor("fixed", "parity", load=load, options=options, batch_size=4, version="7", identity={"k": 1})
    given = {"answer": "ODD", "weight": "2", "path": SECRET, "address": SECRET, "secret": SECRET}
    report = benchreg.run("toy", data=CASES * 10, extractor=extractor, options=given)
    assert (len(loads), loads[0]["secret"], batches) == (1, SECRET, [4, 4, 2])
    assert (report.model_name, report.metrics["overall"]["right"]) == ("fixed", 20)
    assert report.metadata["options"] == {"weight": 2}
    assert report.metadata["extractor_options"] == {"answer": "odd", "k": 1}
    assert report.metadata["extractor_version"] == "7"


@pytest.mark.parametrize("outputs", [["odd"], itertools.repeat("odd")])
def test_a_batch_needs_one_output_for_each_input(outputs):
    extractor = Extractor("short", "parity", lambda texts: outputs, batch_size=2)
    assert "one output for each input" in refusal(data=CASES * 2, extractor=extractor).cause


def test_a_task_counts_outcomes_for_each_case_of_a_batch():
    def extract(texts):
        benchreg.count_usage("calls")
        return [[{"category": "drug", "status": "none", "quote": "not in any note"}] for _ in texts]

    run = benchreg.evaluate("sdoh-extraction", extractor=Extractor("quoting", "sdoh", extract, batch_size=10))
    assert {case.outcomes["unfound_quotes"] for case in run.cases} == {1} and run.usage == {"calls": 4}


def test_concurrent_calls_overlap_and_each_keeps_its_own_counts():
    together = threading.Barrier(3, timeout=30)

    def extract(text):
        together.wait()
        benchreg.count_outcome(text)
        benchreg.count_usage("tokens", 5)
        return "odd"

    cases = [("odd", "a"), ("odd", "b"), ("odd", "b")] * 2
    run = benchreg.evaluate("toy", data=cases, extractor=Extractor("slow", "parity", extract, concurrency=3))
    assert run.report.metadata["counts"] == {"a": 2, "b": 4}
    assert sorted(list(case.outcomes.items()) for case in run.cases) == [[("a", 1)]] * 2 + [[("b", 1)]] * 4
    assert run.usage == {"tokens": 30} and "tokens" not in run.report.to_json()


def test_saved_predictions_are_private_and_read_back_as_recorded(cli, tmp_path):
    live = cli("run", "toy", "--json", "--save-predictions", "saved.json")
    assert "source text" in live.stderr
    assert stat.S_IMODE((tmp_path / "saved.json").stat().st_mode) == 0o600
    first, again = json.loads(live.stdout), benchreg.run("toy", predictions="saved.json")
    assert (again.metrics, again.metadata["recorded"]) == (first["metrics"], True)
    assert again.metadata["prediction_digest"] == first["metadata"]["prediction_digest"]


def test_a_reader_of_predictions_cannot_drop_a_case(write):
    assert refusal(predictions=write("saved.json", "{}")).code == "parity_cases_failed"


def test_a_missing_extra_is_unavailable_with_its_install_command(cli, write):
    write("heavy.py", "import benchreg\nbenchreg.import_extra('no_such_package', 'spacy')")
    result = cli("run", "toy", "--extractor", "heavy:extract", "--json")
    assert result.exit_code == 4 and 'pip install "spacy<4,>=3.7"' in result.stderr
    assert json.loads(result.stdout) == {"suite": "toy", "availability": "unavailable", "reason": "spacy_not_installed"}


def test_predictions_that_could_not_be_saved_are_refused_before_the_work(write):
    write("file", "")
    assert refusal(extractor=raising(KeyError), save_predictions="file/saved.json").code == "output_not_writable"


def test_validate_prints_a_files_faults_by_line(cli, monkeypatch):
    def provide_cases(suite, source):
        for file, line in (("b", 8), ("a", 3), ("b", 1)):
            source.fault("toy_gold_invalid", "wrong", "", file=file, line=line)
        return []

    cli("list")
    monkeypatch.setattr(installed().plugins["toy"].hook, "provide_cases", provide_cases)
    assert [line[:3] for line in cli("validate", "toy").stdout.split("\n")[:3]] == ["b:1", "b:8", "a:3"]
