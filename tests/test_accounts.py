"""What a run and `validate` say of how each input was read."""

import pytest

from benchreg import Source, looks_like_heading
from benchreg._contract.accounts import account_lines, account_tables


def told(source):
    accounts = list(source.accounts.values())
    return account_lines(accounts), [row for table in account_tables(accounts) for row in table.rows]


def test_calls_for_one_input_add_up_and_a_name_with_a_role_is_not_left_out():
    source = Source()
    source.account("gold", "CSV", roles={"id": "Note ID"}, left_out={"column": ["smoker", "ward"], "relation": 2})
    source.account("gold", roles={"text": "text", "labels": ["smoker"]}, left_out={"relation": 1, "key": []})
    assert told(source)[0] == [
        'Read gold as CSV (id from "Note ID"; text; labels from "smoker"), leaving out column "ward"; 3 relations.'
    ]


def test_only_validate_names_files_and_neither_names_what_is_no_heading():
    source = Source()
    left_out = {"file": ["quenby.pdf"], "column": ["MRN889900", "ward", "She smokes, at times."]}
    source.account("gold", "BRAT", file="orla.ann", left_out=left_out)
    lines, rows = told(source)
    assert lines == ['Read gold as BRAT, leaving out 1 file; columns "ward" and 2 more.']
    assert [row[2] for row in rows] == ["BRAT", "orla.ann", "file quenby.pdf", "columns ward and 2 more"]


def test_a_run_says_it_in_three_lines_at_most():
    source = Source()
    for name in ("reports", "events", "links", "alerts"):
        source.account(name, "CSV")
    assert told(source)[0] == ["Read reports as CSV. Read events as CSV.", "Read links as CSV.", "Read alerts as CSV."]


@pytest.mark.parametrize("text", ["17", "2031-03-02", "3/4/31", "MRN889900", "a@b.org", "Feels well.", "a b c d e f"])
def test_data_does_not_look_like_a_heading(text):
    assert not looks_like_heading(text)
