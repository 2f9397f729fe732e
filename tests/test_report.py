import hashlib
import json
import random

import pandas
import pytest
from hypothesis import given, strategies as st

import benchreg
from benchreg._io.digest import digest_of_digests

pytestmark = pytest.mark.usefixtures("toy")


def test_digest_is_the_hash_of_compact_sorted_ascii_json():
    expected = hashlib.sha256(b'{"a":[1,null],"b":"\\u00e9"}').hexdigest()
    assert benchreg.digest({"b": "é", "a": [1, None]}) == f"sha256:{expected}"


@pytest.mark.parametrize("count", [0, 1, 2, 4096, 4097, 9000])
def test_the_streamed_digest_of_digests_equals_the_plain_one(count):
    digests = [benchreg.digest(number % 5000) for number in range(count)]
    assert digest_of_digests(b"".join(bytes.fromhex(each[7:]) for each in digests)) == benchreg.digest(sorted(digests))


def test_many_hashes_are_sorted_as_their_digests_are_even_with_zero_bytes():
    chance = random.Random(0)
    hashes = [bytes(chance.choices(b"\x00\x7f\x80\xff", k=32)) for _ in range(100_000)]
    hashes += [bytes(32), bytes(31) + b"\x01", b"\x01" + bytes(31), bytes(32)]
    expected = benchreg.digest(sorted(f"sha256:{each.hex()}" for each in hashes))
    assert digest_of_digests(bytearray().join(hashes)) == expected


def test_a_report_has_the_contracts_keys_and_digests():
    cases = [("odd", "b"), ("odd", "a b"), ("odd", "b")]
    report = benchreg.run("toy", data=cases, label="Zoë").to_dict()
    claimed = report["metadata"].pop("report_digest")
    bound = [
        {"fixture_digest": benchreg.digest(c), "prediction": p}
        for c, p in zip(cases, ["odd", "even", "odd"], strict=True)
    ]
    assert report == {
        "suite": "toy",
        "model_name": "Zoë",
        "device": "cpu",
        "fixture_count": 3,
        "generated_at": None,
        "metrics": {"overall": {"right": 2, "accuracy": 2 / 3}},
        "metadata": {
            "schema_version": 1,
            "task": "parity",
            "task_version": 1,
            "extractor_version": "2",
            "options": {"weight": 1},
            "fixture_digest": benchreg.digest(sorted(map(benchreg.digest, cases))),
            "prediction_digest": benchreg.digest(sorted(map(benchreg.digest, bound))),
        },
    }
    assert claimed == benchreg.digest(report)


@given(st.lists(st.tuples(st.sampled_from(["even", "odd"]), st.text("ab ", max_size=4)), min_size=1), st.randoms())
def test_case_order_changes_no_byte(cases, random):
    shuffled = random.sample(cases, len(cases))
    assert benchreg.run("toy", data=shuffled).to_json() == benchreg.run("toy", data=cases).to_json()


def test_json_output_is_exactly_to_json_and_a_newline(cli):
    result = cli("run", "toy", "--json", "--label", "Zoë", "--intervals")
    assert result.stdout == benchreg.run("toy", label="Zoë").to_json() + "\n"
    assert result.stdout.startswith('{\n  "device": "cpu",\n') and "Zoë" in result.stdout
    assert "interval" in result.stderr.lower()


def test_the_table_ends_with_a_signature_to_cite(cli):
    short = benchreg.run("toy").metadata["report_digest"][7:15]
    lines = cli("run", "toy").stdout.splitlines()
    assert lines[-1].startswith("toy|task:parity@1|weight=1|system:counter@2|cases:")
    assert lines[-1].endswith(f"|report:{short}")
    assert "It is a toy." in lines


def test_pandas_takes_the_rows_directly():
    frame = pandas.DataFrame(benchreg.run("toy").to_rows())
    assert list(frame.columns) == ["suite", "model_name", "slice", "metric", "value"]
    assert frame.set_index(["slice", "metric"]).value["overall", "right"] == 2


@pytest.mark.parametrize("label", ["=1+1", "[bold]x[/bold]", "<script>alert(1)</script>", "\x1b[31mred", "a;=1|b"])
def test_a_hostile_label_stays_text_everywhere(cli, label):
    shown = label.replace("\x1b", "\\x1b")
    assert f"toy: {shown} on 3 cases" in cli("run", "toy", "--label", label).stdout
    sheet = cli("run", "toy", "--label", label, "--format", "csv").stdout
    assert ",=" not in sheet and ";=" not in sheet and "\x1b" not in sheet
    heading = cli("run", "toy", "--label", label, "--format", "markdown").stdout.splitlines()[0]
    assert "<" not in heading and "[bold]" not in heading and "\x1b" not in heading
    page = benchreg.run("toy", label=label)._repr_html_()
    assert "<table>" in page and "<script>" not in page


def test_verify_accepts_a_report_however_it_was_saved(cli, tmp_path):
    text = benchreg.run("toy", label="Zoë").to_json()
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (tmp_path / "report.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert cli("verify", "report.json").exit_code == 0
    assert benchreg.read_report(tmp_path / "report.json").to_json() == text


@pytest.mark.parametrize(
    "edit",
    [
        lambda report: report["metrics"]["overall"].update(right=3),
        lambda report: report.update(model_name="other"),
        lambda report: report.update(note="added"),
        lambda report: report.pop("device"),
        lambda report: report["metadata"].pop("report_digest"),
        lambda report: report.update(metadata=[]),
    ],
)
def test_verify_fails_an_edited_report(cli, write, edit):
    report = benchreg.run("toy").to_dict()
    edit(report)
    result = cli("verify", write("report.json", json.dumps(report)))
    assert (result.exit_code, result.stdout[:7]) == (1, "Failed:")


@pytest.mark.parametrize("content", ["", "{", "[" * 100_000, '{"a": 1, "a": 2}', '{"a": NaN}'], ids=range(5))
def test_verify_refuses_what_is_not_json(cli, write, content):
    result = cli("verify", write("report.json", content))
    assert result.exit_code == 3 and "report_unreadable" in result.stderr
