"""Which heading fills each column, what is said of the others, and tables that are no files."""

from collections import namedtuple
from dataclasses import make_dataclass
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from benchreg import Column, Refusal, Source, read_table, split_sheet
from benchreg._contract.accounts import account_lines

COLUMNS = [Column("item", aliases=["thing"], fallbacks=["name", "title"]), Column("count", required=False)]


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS, **arguments):
        source, table = Source(), content
        if isinstance(content, str):
            table = tmp_path / "table.txt"
            table.write_text(content)
        sheet = read_table(source, table, columns, **arguments)
        return sheet, account_lines(list(source.accounts.values()))

    return read


@pytest.mark.parametrize("content", ["item,thing\na, a\n", "item,thing\n,a\n", '{"item": null, "thing": "a"}'])
def test_a_heading_whose_cells_are_the_same_or_blank_is_no_rival(read, content):
    assert read(content)[0]["item"] == ["a"]


def test_a_fallback_yields_to_a_better_name_and_is_listed_as_left_out(read):
    assert read("title,name\na,b\n")[0]["item"] == ["b"]
    sheet, said = read("name,thing\na,b\n")
    assert (sheet["item"], said) == (["b"], ['Read data as CSV (item from "thing"), leaving out column "name".'])


def test_every_column_and_title_is_accounted_for(read):
    _, said = read("Stock list\n,Item,count,ward,2031-03-02,\n0,a,1,b,c,\n", account="stock")
    left_out = 'columns "ward" and 1 more; 1 unnamed column; 1 title row'
    assert said == [f'Read stock as CSV (item from "Item"; count), leaving out {left_out}.']


@pytest.mark.parametrize(
    "content",
    ["MRN889900,Orla Quenby smokes,thing\nMRN889901,Feels well,other\n", "1,Feels well,other\n2,Orla Quenby,thing\n"],
)
def test_a_row_of_data_with_a_known_word_is_no_header(read, content):
    with pytest.raises(Refusal, match="table_column_missing"):
        read(content)


def test_a_header_of_codes_is_read_and_one_that_may_be_data_is_not_quoted(read):
    sheet, said = read("item,0,Orla Quenby\nShe smokes.,1,x\n")
    assert (sheet["item"], said) == (["She smokes."], ["Read data as CSV (item), leaving out 2 columns."])


@pytest.mark.parametrize("content", ["item,ward\na, x\n,\nb,\n", '{"item": "a", "ward": " x"}\n{}\n{"item": "b"}'])
def test_one_reading_can_keep_every_column(read, content):
    sheet, _ = read(content, keep_others=True)
    assert (sheet["item"], dict(sheet.others)) == (["a", "b"], {"ward": [" x", ""]})


def test_an_error_cell_of_another_column_is_a_fault_only_when_that_is_looked_at(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["item", "ratio", "ward"])
    book.active.append(["a", "#DIV/0!", "x"])
    book.create_sheet("Notes")
    book.save(tmp_path / "book.xlsx")
    assert read(tmp_path / "book.xlsx")[1] == [
        'Read data as xlsx (item), leaving out columns "ratio", "ward"; 1 sheet.'
    ]
    sheet, _ = read(tmp_path / "book.xlsx#Sheet", keep_others=True)
    assert split_sheet(sheet.path) == (tmp_path / "book.xlsx", "Sheet")
    assert sheet.others["ward"] == ["x"]
    with pytest.raises(Refusal, match="table_malformed"):
        sheet.others["ratio"]


@pytest.mark.parametrize(
    "make",
    [
        lambda item, count: {"Item": item, "count": count},
        namedtuple("Row", "item count"),
        make_dataclass("Row", ["item", "count"]),
    ],
)
def test_records_are_spelt_as_a_table_would_spell_them(read, make):
    values = [(date(2031, 3, 2), np.float64(3)), (np.datetime64("2031-03-02", "ns"), pd.NA), (np.True_, (1, 2))]
    sheet, _ = read(make(*pair) for pair in values)
    assert (sheet["item"], sheet["count"]) == (["2031-03-02", "2031-03-02", "true"], ["3", "", "[1, 2]"])


def test_a_frame_s_named_range_index_is_a_column_in_memory_and_in_parquet(read, tmp_path):
    frame = pd.DataFrame({"count": [4, None, 6]}, index=pd.RangeIndex(10, 16, 2, name="item"))
    frame.to_parquet(tmp_path / "table.parquet")
    for table in (frame, tmp_path / "table.parquet"):
        sheet, _ = read(table)
        assert (sheet["item"], sheet["count"]) == (["10", "12", "14"], ["4", "", "6"])
