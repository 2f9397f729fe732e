"""Each check of benchreg.testing fails on a plugin that breaks it, and says why."""

import itertools
import random
import socket
import subprocess
import sys
import textwrap
import threading
from contextlib import ExitStack, suppress

import pytest

import benchreg
from benchreg import testing

CASES = ["even,Mrs Okafor keeps bees", "odd,allergic to penicillin", "even,record 8675309"]

#: A suite like the toy's, which the lines in the middle then break.
SUITE = """
import benchreg
from benchreg import Metric, Tally, hookimpl
from toy_plugin import Parity, count_words

class Task(Parity):
    name = "broken"

task = Task()

def read(lines):
    return [tuple(line.split(",", 1)) for line in lines]

def count(case, prediction):
    return Tally({{"cases": 1, "right": int(prediction == case[0])}})

{}

@hookimpl
def describe_suites():
    return benchreg.Suite("broken", task, extractor="counter")

@hookimpl
def provide_cases(source):
    return read(source.cases)

@hookimpl
def provide_extractor():
    return benchreg.Extractor("counter", "broken", count_words)

@hookimpl
def score(case, prediction):
    return count(case, prediction)
"""

pytestmark = [pytest.mark.usefixtures("toy"), pytest.mark.filterwarnings("error:The extractor or the data")]


@pytest.fixture
def module(write, tmp_path, monkeypatch):
    """Write the module `breaker`, which is forgotten after the test."""
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda source: write("breaker.py", source)
    sys.modules.pop("breaker", None)


@pytest.fixture
def suite(module):
    """Plug in the suite `broken`, with these lines in it."""
    with ExitStack() as stack:

        def plug_in(lines):
            module(SUITE.format(textwrap.dedent(lines)))
            stack.enter_context(testing.plugged_in("breaker"))

        yield plug_in


@pytest.fixture
def server():
    """A loopback listener of this test's own."""
    with socket.create_server(("127.0.0.1", 0), backlog=64) as listener:
        listener.setblocking(False)
        yield listener


def failure(check, *arguments, **keywords):
    with pytest.raises(AssertionError) as caught:
        check(*arguments, **keywords)
    return str(caught.value)


def was_reached(listener):
    with suppress(BlockingIOError):
        listener.accept()[0].close()
        return True
    return False


def test_the_kit_imports_without_pytest_and_loads_no_plugin():
    script = "import sys, benchreg.testing; print({'pytest', 'benchreg_sdoh', 'toy_plugin'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_the_unbroken_suite_conforms_on_cases_from_an_iterator(suite):
    suite("")
    testing.assert_conforms("broken", data=iter(CASES))


def test_a_plugged_in_module_is_gone_after_the_block(module):
    module(SUITE.format(""))
    with testing.plugged_in("breaker"), testing.plugged_in("breaker"):
        assert benchreg.run("broken", data=CASES).fixture_count == 3
    assert "There is no suite 'broken'" in failure(testing.assert_contract, "broken")


def test_a_refusal_is_told_once_with_its_cause_and_fix():
    message = failure(testing.assert_conforms, "toy", lambda text: "maybe")
    assert message == (
        "[contract] Refused: parity_extractor_contract_failed\n"
        "  Cause: the answer is not even or odd (at case 1)\n  Next:  answer even or odd"
    )


@pytest.mark.parametrize("name", [name for name in testing.__all__ if name not in ("plugged_in", "assert_conforms")])
def test_no_check_passes_without_a_report(name):
    assert "raised KeyError" in failure(getattr(testing, name), "toy", lambda text: {}[text])


def test_the_traceback_is_logged_only_on_request(caplog):
    assert "debug=True" in failure(testing.assert_contract, "toy", lambda text: {}[text])
    assert "KeyError" not in caplog.text
    failure(testing.assert_contract, "toy", lambda text: {}[text], debug=True)
    assert "KeyError: 'a b'" in caplog.text


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("Task.given = lambda self, case: case\ncount_words = lambda case: case[0]", "can read the gold"),
        ("Task.case_digest = lambda self, case: benchreg.digest(case[0])", "case 3 has the digest of an earlier one"),
        ("Task.case_digest = lambda self, case: benchreg.digest(__import__('random').random())", "digest changed"),
        ("Task.metrics = []", "has no `metrics`"),
        ("Task.metrics = [Metric('overall.acuracy', 'A')]", "Did you mean overall.accuracy"),
        ("Task.metrics = [Metric('overall.accuracy', 'A', terms=lambda c: (c['rihgt'], 1))]", "do not add up"),
        ("Task.tables = lambda self, report: report.metrics['missing']", "`tables` raised KeyError"),
        ("count = lambda case, prediction: Tally({'cases': 1}, {'word': [{'id': {1}}]})", "must be JSON data"),
        (
            """
            count = lambda case, prediction: Tally({"cases": 1, "right": int(case[0] == "odd")})
            Task.summarise = lambda self, total, options: {"overall": {"accuracy": 1 / 3 / total.counts["right"]}}
            """,
            "A zero denominator must give None",
        ),
        (
            """
            calls = iter(range(1000))
            Task.summarise = lambda self, total, options: {"overall": {"accuracy": 2 / 3, "call": next(calls)}}
            """,
            "does not verify",
        ),
        (
            """
            read = lambda lines: [(*line.split(",", 1), lambda: None) for line in lines]
            Task.case_digest = lambda self, case: benchreg.digest(case[:2])
            """,
            "cannot be pickled",
        ),
    ],
)
def test_contract_fails_on_a_task_that_would_let_the_host_down(lines, words, suite):
    suite(lines)
    assert words in failure(testing.assert_contract, "broken", data=CASES)


def test_determinism_fails_on_unseeded_randomness():
    cases = [("even", f"case {number}") for number in range(80)]
    message = failure(testing.assert_deterministic, "toy", lambda text: random.choice(["even", "odd"]), data=cases)
    assert "On a second run, the prediction changed" in message


def test_determinism_fails_on_the_order_of_a_set_which_one_process_would_hide():
    def by_first_of_set(text):
        return ("even", "odd")[len(next(iter(set(text.split())))) % 2]

    cases = [("even", f"a{number} bb{number}") for number in range(40)]
    assert "From one process to the next" in failure(testing.assert_deterministic, "toy", by_first_of_set, data=cases)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("count = lambda case, prediction: Tally({'cases': 1, 'time': time.perf_counter_ns()})", "the tally changed"),
        ("Task.summarise = lambda *_: {'overall': {'time': time.perf_counter_ns()}}", "the report changed"),
        ("Task.case_digest = lambda self, case: benchreg.digest(hash(case))", "the cases got other digests"),
    ],
)
def test_determinism_fails_on_a_suite_that_reads_a_clock_or_a_hash(lines, words, suite):
    suite(f"import time\n{lines}")
    assert words in failure(testing.assert_deterministic, "broken", data=CASES)


def test_order_fails_on_a_cache_that_a_second_run_would_hide():
    answers = {}

    def cached_by_first_letter(text):
        return answers.setdefault(text[0], ("even", "odd")[len(text.split()) % 2])

    message = failure(testing.assert_conforms, "toy", cached_by_first_letter)
    assert message.startswith("[order]") and "the prediction changed for 2 of 3 (case 1, 2)" in message


def test_order_fails_on_state_even_where_there_is_one_case():
    def load(options):
        calls = itertools.count()
        return lambda text: "odd" if next(calls) else "even"

    extractor = benchreg.Extractor("stateful", "parity", load=load)
    assert "carry over" in failure(testing.assert_order_independent, "toy", extractor, data=[("even", "a b")])


def test_order_fails_on_a_reader_that_puts_a_cases_place_in_its_digest(suite):
    suite("read = lambda lines: [(*line.split(',', 1), place) for place, line in enumerate(lines)]")
    assert "other digests" in failure(testing.assert_order_independent, "broken", data=CASES)


def test_an_extractor_that_cannot_be_sent_is_checked_here_with_a_warning():
    lock, calls = threading.Lock(), itertools.count()

    def locked(text):
        with lock:
            return ("even", "odd")[next(calls) == 0]

    with pytest.warns(UserWarning, match="cannot be sent to a new process"):
        assert "carry over" in failure(testing.assert_order_independent, "toy", locked)


def test_a_process_that_dies_is_a_failure(module):
    module("import os\nextract = lambda text: os._exit(7)")
    assert "exit code 7" in failure(testing.assert_order_independent, "toy", "breaker:extract")


PING = """
import socket

def ping():
    try:
        socket.create_connection({}).close()
    except {}:
        pass
"""


@pytest.mark.parametrize(
    ("swallowed", "lines"),
    [
        ("()", "extract = lambda text: ping() or 'odd'"),
        ("OSError", "extract = lambda text: ping() or 'odd'"),
        ("OSError", "ping()\nextract = lambda text: 'odd'"),
    ],
    ids=["raised", "swallowed", "swallowed on import"],
)
def test_offline_fails_on_any_attempt_and_lets_none_through(swallowed, lines, module, server):
    module(PING.format(server.getsockname(), swallowed) + lines)
    assert "The network was tried" in failure(testing.assert_offline, "toy", "breaker:extract")
    assert not was_reached(server)


def test_offline_fails_on_an_import_that_this_process_has_behind_it(module, server):
    module(PING.format(server.getsockname(), "OSError") + "ping()\ndef extract(text): return 'odd'")
    assert "tried once" in failure(testing.assert_offline, "toy", __import__("breaker").extract)


def test_offline_fails_on_a_suite_that_fetches_its_data(suite, server):
    suite(PING.format(server.getsockname(), "OSError") + "local = read\nread = lambda lines: ping() or local(lines)")
    assert "tried once" in failure(testing.assert_offline, "broken", data=CASES)
    assert not was_reached(server)


def test_offline_allows_a_declared_loopback_endpoint(server):
    address = server.getsockname()

    def ask(text):
        socket.create_connection(address).close()
        return "odd"

    testing.assert_offline("toy", benchreg.Extractor("remote", "parity", ask, endpoint="{}:{}".format(*address)))
    assert was_reached(server)


@pytest.mark.parametrize(
    ("lines", "place"),
    [
        ("count = lambda case, _: Tally({'cases': 1, case[1]: 1})", "A key in a tally's counts"),
        ("count = lambda case, _: Tally({'cases': 1, 'seen.' + case[1].split()[1].upper(): 1})", "a tally's counts"),
        ("count = lambda case, _: Tally({'cases': 1}, {'miss': [{'id': case[1][:12]}]})", "a tally's rows.miss.id"),
        ("count = lambda case, _: Tally({'cases': 1, case[1].strip('record '): 1})", "a tally's counts"),
        ("count_words = lambda text: benchreg.count_outcome(text) or 'odd'", "the report's metadata.counts"),
        ("count_words = lambda text: benchreg.count_usage(text) or 'odd'", "the usage counts"),
        (
            """
            count = lambda case, _: Tally({}, {"miss": [{"id": case[1]}]})
            Task.summarise = lambda self, total, options: {"overall": {}, "worst": total.rows["miss"]}
            """,
            "A value in the report's metrics.worst.id",
        ),
    ],
)
def test_source_text_fails_on_a_leak_and_names_its_place_without_repeating_it(lines, place, suite):
    suite(lines)
    message = failure(testing.assert_no_source_text, "broken", data=CASES)
    assert f"{place} repeats source text of the case" in message
    assert not any(word in message.lower() for word in ("okafor", "penicillin", "8675309"))


@pytest.mark.parametrize("text", ["患者每天吸烟二十支", "it is so"])
def test_source_text_is_found_in_a_script_without_blanks_and_in_short_words(text, suite):
    suite("count = lambda case, _: Tally({'cases': 1, case[1][:8]: 1})")
    assert "repeats source text" in failure(testing.assert_no_source_text, "broken", data=[f"odd,{text}"])


def test_source_text_fails_on_gold_that_quotes_the_text_unless_it_is_allowed(suite):
    suite("count = lambda case, _: Tally({'cases': 1, case[0]: 1})")
    cases = ["penicillin,allergic to penicillin"]
    assert "repeats source text" in failure(testing.assert_no_source_text, "broken", data=cases)
    testing.assert_no_source_text("broken", data=cases, allow=["penicillin"])


def test_labels_of_the_code_or_of_the_data_are_no_leak_though_the_text_has_them_too(suite):
    suite("count = lambda case, _: Tally({'cases': 1, 'right': 0, case[0]: 1})")
    testing.assert_no_source_text("broken", data=["bees,keeps bees", "bees,has hives", "odd,the right cases"])


def test_the_kit_takes_a_data_frame_as_a_run_does():
    frame = pytest.importorskip("pandas").DataFrame({"text": ["one", "two"], "label": ["a", "b"]})
    testing.assert_contract("labels", lambda text: "a", data=frame)
