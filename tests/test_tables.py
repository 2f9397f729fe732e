"""Tables as people save them read as clean ones do, and the rest is refused with its cause."""

import codecs
import datetime
import decimal
import gzip
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas
import pyarrow.parquet
import pytest
from hypothesis import given, settings, strategies as st

from benchreg import Column, Refusal, Source, Unavailable, fold_name, read_table, shown_id
from benchreg._tables import problems

COLUMNS = [Column("item_id", aliases=("id", "key")), Column("count"), Column("note", required=False)]
HEADER = ["item_id", "count", "note"]
ROWS = [["007", 3, "Zürich, north"], ["NA", 12, ""], ["x-1", 1, 'said "no"']]
EXPECTED = [("007", 3, "Zürich, north"), ("NA", 12, ""), ("x-1", 1, 'said "no"')]
CLEAN = 'item_id,count,note\n007,3,"Zürich, north"\nNA,12,\nx-1,1,"said ""no"""\n'
SEMICOLONS = 'item_id;count;note\n007;3,0;Zürich, north\nNA;12;\nx-1;1;said "no"\n'
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "table.xlsx")
        return tmp_path / "table.xlsx"

    return workbook


def read(path, columns=COLUMNS, **arguments):
    return read_table(Source(), path, columns, **arguments)


def rows_of(path):
    sheet = read(path)
    return list(zip(sheet["item_id"], sheet.whole_numbers("count"), sheet["note"], strict=True))


def refusal_of(path, **arguments):
    with pytest.raises(Refusal) as caught:
        read(path, **arguments)
    assert caught.value.__context__ is None and caught.value.__cause__ is None
    assert caught.value.mend
    return f"{caught.value.code}: {caught.value.cause}"


def validated(path):
    source = Source(validating=True)
    return source, read_table(source, path, COLUMNS)


SAVED_FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "sep line": "sep=~\r\n" + SEMICOLONS.replace(";", "~"),
    "sep line after a mark": "\ufeffsep=;\n" + SEMICOLONS,
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "titles": 'Items, by "week\nCount\nExported:,today\n\n' + CLEAN,
    "title with another separator": "North, south, east, west\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("NA,", "\n,,\n  \n , ,\nNA,") + ",,\n\n",
    "padded": ' item_id , count , note\n 007 , 3 , "Zürich, north" \nNA\xa0,\t12, \n"x-1" ,1, "said ""no"""\n',
    "headings as words": CLEAN.replace("item_id,count,note", "Item Id,COUNT,Note:"),
    "heading in camel case": CLEAN.replace("item_id", "ItemID"),
    "alias": CLEAN.replace("item_id", "Key"),
    "short row": CLEAN.replace("12,", "12"),
    "trailing separators": CLEAN.replace('"\n', '",,\n'),
    "point zero": CLEAN.replace(",3,", ",3.0,"),
    "web spaces and loose accents": CLEAN.replace("ü", "u\u0308").replace(" north", "\xa0north"),
    "totals": CLEAN + "Total,16,\n",
    "two exports joined": CLEAN.replace("NA,", "\ufeffitem_id,count,note\nNA,"),
    "json lines with NaN": JSON_LINES.replace('"note": ""', '"note": NaN, "other": Infinity'),
    "code fence": f"```csv\n{CLEAN}```\n",
    "json lines": JSON_LINES,
    "json lines in utf-16": JSON_LINES.encode("utf-16"),
    "json lines, loosely": JSON_LINES.replace(', "note": ""', "").replace(": 3,", ": 3.0,").replace("\n", "\r\n\r\n"),
    "json list": json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_form_reads_as_the_clean_table(save, form):
    assert rows_of(save(SAVED_FORMS[form])) == EXPECTED


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_what_pandas_writes_reads_despite_its_index_floats_and_blank_rows(tmp_path, suffix):
    frame = pandas.DataFrame([ROWS[0], [None] * 3, *ROWS[1:]], columns=HEADER).assign(extra=None)
    path = tmp_path / f"table.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[suffix](path)
    assert rows_of(path) == EXPECTED


def test_rows_know_the_line_on_which_they_start(save, workbook):
    sheet = read(save('sep=,\nTitle\n\nitem_id,count,note\na,1,"two\r\nlines"\n\nb,2,\n'))
    assert (sheet.header_line, list(sheet.lines), sheet["note"][0]) == (4, [5, 8], "two\nlines")
    assert list(read(save("\n" + JSON_LINES.replace("\n", "\n\n"))).lines) == [2, 4, 6]
    assert list(read(save(json.dumps(RECORDS, indent=1))).lines) == [2, 7, 12]
    assert list(read(workbook([["Title"], [], HEADER, ROWS[0], [], ROWS[1]])).lines) == [4, 6]


def test_a_verbatim_column_is_left_as_written(save):
    sheet = read(save('id,text\n1," u\u0308\r\n\xa0"\n2, b \n'), [Column("id"), Column("text", verbatim=True)])
    assert sheet["text"] == [" u\u0308\r\n\xa0", " b "]


def test_a_cell_may_be_longer_than_the_csv_module_allows(save):
    note = "a,b\n" * 100_000
    assert read(save(f'item_id,count,note\na,1,"{note}"\nb,2,\n'))["note"] == [note.strip(), ""]


def test_an_absent_optional_column_is_blank_and_an_unasked_one_is_an_error(save):
    sheet = read(save("item_id,count,other\na,1,x\n"))
    assert "note" not in sheet and sheet["note"] == [""]
    assert sheet.headings == ("item_id", "count", "other")
    with pytest.raises(KeyError):
        sheet["other"]


def test_a_table_may_have_no_rows(save):
    assert len(read(save("item_id,count\n"))) == 0
    source, sheet = validated(save("", "table.jsonl"))
    assert len(sheet) == 0 and "count" in sheet and len(source.warnings) == 1


def test_a_row_with_only_unasked_cells_is_kept_for_the_caller_to_refuse(save):
    assert read(save("item_id,count,other\n,,x\n"))["item_id"] == [""]
    assert read(save('{"item_id": null, "count": null, "other": "x"}'))["item_id"] == [""]


def test_a_last_row_named_total_stays_unless_it_adds_up(save):
    assert read(save("item_id,count\na,1\nb,2\nTotal,4\n"))["item_id"] == ["a", "b", "Total"]


@pytest.mark.parametrize(
    "content", ["id,item_id,count\n1,a,2\n", '{"id": 1, "item_id": "a", "count": 2}', [{"id": 1, "item_id": "a"}]]
)
def test_two_headings_for_one_column_that_differ_are_refused_with_the_option_that_chooses(save, content):
    table = save(content) if isinstance(content, str) else content
    columns = [Column("item_id", aliases=["id"], option="--set item=HEADING")]
    with pytest.raises(Refusal, match="table_ambiguous") as refused:
        read(table, columns)
    assert "item_id, id" in refused.value.cause
    assert "--set item=HEADING" in refused.value.mend
    assert read(table, columns, mapping={"item_id": "id"})["item_id"] == ["1"]


def test_a_mapping_names_headings_and_takes_them_from_other_columns(save):
    sheet = read(save("#,id,ID,note\n1,a,b,2\n"), mapping={"item_id": "ID", "count": "Note"})
    assert (sheet["item_id"], sheet["count"], "note" in sheet) == (["b"], ["2"], False)
    assert read(save("#,%,count\n1,5,2\n"), mapping={"item_id": "#"})["item_id"] == ["1"]


def test_a_wrong_mapping_is_refused(save):
    assert "no column for note" in refusal_of(save(CLEAN), mapping={"note": "Remark"})
    assert "unknown key" in refusal_of(save(CLEAN), mapping={"remark": "note"})


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[(cell, 3) for cell in ["3", "03", "+3", "3.", "3.0", "3,00", "3.0000", "\uff13", "3.000e+00"]],
        *[("-3", -3), ("\u22123", -3), ("1\xa0500", 1500), ("1.5E+03", 1500), ("1000.000", 1000)],
        *[(cell, None) for cell in ["", "3.5", "1.000", "1,000", "1,500", "1_0", "²", "nan", "true", "1.2E+11", "3 4"]],
        pytest.param("9" * 5000, None, id="endless"),
    ],
)
def test_whole_numbers_are_read_only_where_there_is_no_doubt(save, cell, number):
    assert read(save(f"item_id;count\na;{cell}\n")).whole_numbers("count") == [number]


def test_convert_calls_its_function_once_for_each_different_cell(save):
    seen = []
    sheet = read(save("item_id,count\nOn Hold,1\nDONE,2\nOn Hold,3\n"))
    assert sheet.convert("item_id", lambda cell: seen.append(cell) or fold_name(cell)) == ["on_hold", "done", "on_hold"]
    assert seen == ["On Hold", "DONE"]


def test_json_values_have_one_spelling(save):
    values = {"2": 2.0, "0.5": 0.5, "true": True, "": None, '[{"a": 1, "b": "é"}]': [{"b": "é", "a": 1}]}
    lines = [json.dumps({"Item ID": "a", "count": 1, "note": value}) for value in values.values()]
    assert read(save("\n".join(lines)))["note"] == list(values)


def test_workbook_values_have_one_spelling(workbook):
    values = {
        "007": 7,
        "2": 2.0,
        "0.5": 0.5,
        "false": False,
        "2031-02-01": datetime.date(2031, 2, 1),
        "2031-02-01T09:30:00": datetime.datetime(2031, 2, 1, 9, 30),
    }
    rows = [HEADER, *(["a", 1, value] for value in values.values())]
    assert read(workbook(rows, lambda sheet: setattr(sheet["C2"], "number_format", "000")))["note"] == list(values)


def test_the_sheet_with_the_columns_is_found_unless_there_are_two(workbook):
    assert rows_of(workbook([HEADER, *ROWS], lambda s: s.parent.create_sheet("About", 0).append(["count"]))) == EXPECTED
    assert "more than one sheet" in refusal_of(workbook([HEADER, *ROWS], lambda s: s.parent.copy_worksheet(s)))
    hidden = workbook([HEADER, *ROWS], lambda s: setattr(s.parent.copy_worksheet(s), "sheet_state", "hidden"))
    assert rows_of(hidden) == EXPECTED


def rewrite(path, replacements):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for old, new in replacements.items():
        assert old in members["xl/worksheets/sheet1.xml"]
        members["xl/worksheets/sheet1.xml"] = members["xl/worksheets/sheet1.xml"].replace(old, new)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_workbook_that_understates_its_size_is_read_whole(workbook):
    assert rows_of(rewrite(workbook([HEADER, *ROWS]), {b'ref="A1:C4"': b'ref="A1:B2"'})) == EXPECTED


def test_a_formula_gives_its_saved_value_even_an_empty_one(workbook):
    saved = {b"<f>1+1</f>": b"<f>1+1</f><v>2</v>", b'<c r="C2">': b'<c r="C2" t="str">'}
    assert rows_of(rewrite(workbook([HEADER, ["a", "=1+1", '=""']]), saved)) == [("a", 2, "")]


def test_cells_that_would_read_as_blank_by_mistake_are_faults(workbook):
    rows = [[*HEADER, "other"], ["a", "=1+1"], ["b", 1, "#N/A"], ["c", 1, "both"], ["d", 1, None, "#REF!"]]
    source, _ = validated(workbook(rows, lambda sheet: sheet.merge_cells("C4:C5")))
    assert {(fault.line, fault.detail, fault.cause) for fault in source.faults} == {
        (2, "count", problems.UNCOMPUTED_CELL.cause),
        (3, "note", problems.ERROR_CELL.cause),
        (4, "note", problems.MERGED_ROWS.cause),
    }


def test_a_damaged_workbook_is_refused(workbook, save):
    assert "damaged" in refusal_of(rewrite(workbook([HEADER, *ROWS]), {b"</sheetData>": b""}))
    assert "damaged" in refusal_of(save(workbook([HEADER]).read_bytes()[:900]))


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        ("", "table_malformed", "empty"),
        ("item_id,SECRET\na,1\n", "table_column_missing", "no column for count (line 1)"),
        ("SECRET,1\n", "table_column_missing", "item_id, count"),
        ("item_id,count,Count\na,1,2\n", "table_ambiguous", "more than one column for count"),
        ("id,key,count\na,b,2\n", "table_ambiguous", "more than one column for item_id"),
        ("item_id,count\na,1\nb,2,SECRET\n", "table_malformed", "more cells than the header (line 3)"),
        ('item_id,count\n"SECRET,1\n"b",2\n', "table_malformed", "does not close at its end (line 2)"),
        ('id\tcount\tnote\na\t1\t"SECRET\nb\t2\tx\nc\t3\tend"\n', "table_ambiguous", "rows of their own (line 2)"),
        ("item_id,count\na,1\ncount,item_id\n2,b\n", "table_ambiguous", "another order (line 3)"),
        (b"item_id,count\n\x81,1\n", "table_encoding_invalid", "(line 2)"),
        (CLEAN.encode("utf-16")[:-1], "table_encoding_invalid", "not valid"),
        (gzip.compress(CLEAN.encode(), mtime=0), "table_unreadable", "compressed"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "table_unreadable", "old xls"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "table_unreadable", "not text"),
        (JSON_LINES + '{"SECRET": ', "table_malformed", "(line 4)"),
        (JSON_LINES + '["SECRET"]', "table_malformed", "not a JSON object (line 4)"),
        ('{"item_id": "a", "count": 1, "count": 2}', "table_malformed", "repeated"),
        ('{"item_id": "a", "count": 1, "Count": 2}', "table_ambiguous", "count"),
        ('{"item_id": "\\ud83d", "count": 1}', "table_encoding_invalid", "surrogate"),
        ('{"item_id": "SECRET"}', "table_column_missing", "count"),
        ('[{"item_id": "a",\n"count": }]', "table_malformed", "(line 2)"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause_and_none_of_its_text(save, content, code, cause):
    refusal = refusal_of(save(content))
    assert refusal.startswith(code) and cause in refusal and "SECRET" not in refusal
    assert "SECRET" not in repr(validated(save(content))[0].faults)


def test_a_missing_file_or_a_folder_is_refused_under_the_caller_s_code(tmp_path):
    assert refusal_of(tmp_path / "absent.csv").startswith("table_unreadable")
    assert refusal_of(tmp_path, code="items_invalid").startswith("items_invalid")
    assert validated(tmp_path)[1] is None


def test_validating_lists_every_bad_row_and_keeps_the_good_ones(save):
    path = save('item_id,count\na,1,x\nb,2\n"c,3\nd,x\ne,5,y\nf\n')
    source, sheet = validated(path)
    sheet.fault(1, "count_invalid", "a count is not a number", "type one")
    assert sheet["item_id"] == ["b", "d", "f"]
    assert [(fault.file, fault.line) for fault in source.faults] == [(str(path), line) for line in (2, 4, 6, 5)]
    assert [warning.line for warning in source.warnings] == [7]


def test_a_guess_at_windows_1252_is_a_warning(save):
    source, _ = validated(save(CLEAN.encode("cp1252")))
    assert [warning.cause for warning in source.warnings] == ["a file is not UTF-8, and was read as Windows-1252"]


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_every_format_is_refused_past_a_limit(save, workbook, monkeypatch, limit):
    monkeypatch.setattr(problems, limit, 2)
    for path in (save(CLEAN), save(JSON_LINES, "table.jsonl"), workbook([HEADER, *ROWS])):
        assert refusal_of(path).startswith("table_too_large")


def test_a_workbook_that_unpacks_too_large_is_refused(workbook, monkeypatch):
    path = workbook([HEADER, *ROWS])
    monkeypatch.setattr(problems, "MAX_UNPACKED_BYTES", path.stat().st_size)
    assert "unpacks" in refusal_of(path)


def test_reading_csv_does_not_import_the_workbook_library(save):
    script = (
        "import sys, benchreg as b; b.read_table(b.Source(), sys.argv[1], [b.Column('count')]); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script, save(CLEAN)], capture_output=True, text=True).stdout.split()
    assert "csv" in modules and not {"openpyxl", "numpy"} & set(modules)


def test_the_manual_s_example_reads_a_table(save):
    manual = (Path(__file__).parents[1] / "docs/reference/tables.md").read_text(encoding="utf-8")
    example = {}
    exec(manual.split("```python")[1].split("```")[0], example)
    source = Source(save("Unit;Beds;State\nA;4,0;On Hold\nB;few;\n"), validating=True)
    assert list(example["read_wards"](source)) == [("A", 4, "on_hold")]
    assert [(fault.code, fault.line) for fault in source.faults] == [("ward_beds_invalid", 3)]


def test_a_last_row_that_adds_up_stays_if_its_label_is_a_name(save):
    assert len(read(save("item_id,count\na,1\nb,2\nsum,3\n"))) == 3
    assert len(read(save("item_id,count\na,1\nb,2\nTotal,3\n"), is_id=lambda label: label == "Total")) == 3


def test_prose_over_several_lines_is_no_swallowed_row(save):
    note = "fever\nday 2, day 3, and after"
    assert read(save(f'item_id,count,note\na1,1,"{note}"\n'))["note"] == [note]


def test_headings_that_no_column_took_are_listed(save):
    assert read(save(",id,Count,Alarm\n0,a,1,no\n")).unread == ("Alarm",)


def test_a_workbook_s_escapes_and_east_asian_dates_are_read(workbook):
    def style(sheet):
        sheet["C3"].number_format = "0.00"
        sheet["C3"]._style.numFmtId = 31

    path = workbook([HEADER, ["a", 1, "x_x000A_y _x005F_x000A_"], ["b", 1, 46085]], style)
    assert read(path)["note"] == ["x\ny _x000A_", "2026-03-04"]


def test_json_without_the_columns_is_refused_before_it_is_all_parsed(save):
    assert refusal_of(save("[" + "{}," * 20_000 + "broken", "t.json")).startswith("table_column_missing")


@pytest.mark.parametrize("name", ["k1", "well", "ward 1/a", "Zürich-7", "https://news.example/a?b=1", "病例12"])
def test_an_id_is_shown(name):
    assert shown_id(name) == name


@pytest.mark.parametrize("text", ["Mary Smith", "aged 58, a baker", "患者58岁。发热三天", "a\nb", "x" * 101])
def test_text_in_an_id_column_is_not_shown(save, text):
    source, sheet = validated(save(f'item_id,count\n"{text}",1\n'))
    sheet.fault(0, "unknown", "an item is unknown", "add it", f"item {sheet['item_id'][0]}")
    assert (shown_id(text), source.faults[0].detail) == ("", "")


def test_validate_groups_a_repeated_fault(cli, tmp_path):
    (tmp_path / "a.csv").write_text("report_id,day\n" + "r-a,x\n" * 480 + ",1\n")
    shown = cli("validate", "event-review", "--predictions", str(tmp_path / "a.csv")).stdout
    assert (shown.count("invalid_day"), shown.count("Fix:")) == (5, 2)
    assert "And 475 more" in shown and "481 faults" in shown


@settings(max_examples=300, deadline=None)
@given(
    st.sampled_from([*SAVED_FORMS.values()]),
    st.lists(
        st.tuples(
            st.integers(0, 200),
            st.integers(0, 3),
            st.sampled_from([b"the SECRET words", b'"', b"\xff"]) | st.binary(max_size=2),
        ),
        max_size=4,
    ),
)
def test_a_damaged_table_gives_rows_or_faults_and_none_of_its_text(tmp_path_factory, content, edits):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for start, length, replacement in edits:
        content[start : start + length] = replacement
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(content)
    source, sheet = validated(path)
    assert source.faults if sheet is None else len(sheet["item_id"]) == len(sheet["note"]) == len(sheet)
    assert "SECRET" not in repr([source.faults, source.warnings])


@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        (0.1, pyarrow.float32(), "0.1"),
        (decimal.Decimal("3.00"), None, "3"),
        (decimal.Decimal("12345678901234567890"), pyarrow.decimal128(38, 10), "12345678901234567890"),
        (decimal.Decimal("0.250"), None, "0.25"),
        (float("nan"), None, ""),
        (2**60 + 1, None, str(2**60 + 1)),
        (b"bytes", None, "bytes"),
        (["a", "b"], None, '["a", "b"]'),
        ("word", pyarrow.dictionary(pyarrow.int8(), pyarrow.string()), "word"),
        (datetime.date(2031, 2, 1), None, "2031-02-01"),
        (1, pyarrow.timestamp("ns", "Asia/Tokyo"), "1970-01-01T09:00:00+09:00"),
    ],
    ids=str,
)
def test_parquet_values_have_one_spelling(tmp_path, value, kind, text):
    table = pyarrow.table({"ID": ["a"], "count": [1], "note": pyarrow.array([value], kind)})
    pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet")["note"] == [text]


def test_parquet_that_is_damaged_or_lacks_its_extra_says_so(tmp_path, save, monkeypatch):
    pandas.DataFrame(RECORDS).to_parquet(tmp_path / "t.parquet")
    assert "damaged" in refusal_of(save((tmp_path / "t.parquet").read_bytes()[:-20]))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(Unavailable, match="parquet"):
        read(tmp_path / "t.parquet")


def test_a_sheet_may_be_named_after_the_path(workbook):
    path = workbook([HEADER, *ROWS], lambda sheet: sheet.parent.copy_worksheet(sheet).delete_rows(2))
    assert (rows_of(f"{path}#sheet"), rows_of(f"{path}#Sheet Copy")) == (EXPECTED, EXPECTED[1:])
    assert "no sheet of the given name" in refusal_of(f"{path}#Other")


def test_workbook_cells_are_placed_without_addresses_and_joined_from_their_runs(workbook):
    runs = b"<is><r><t>Z</t></r><r><rPr><b/></rPr><t>oo</t></r><rPh><t>guide</t></rPh></is>"
    cells = b'<c t="inlineStr">' + runs + b'</c><c><v>4</v></c></row><row r="9"><c r="A9" t="str"><v>b</v></c>'
    added = {b"</sheetData>": b"<row>" + cells + b'<c r="B9"><v>5</v></c></row></sheetData>'}
    path = rewrite(workbook([HEADER]), added)
    assert rows_of(path) == [("Zoo", 4, ""), ("b", 5, "")]
    assert list(read(path).lines) == [2, 9]


def test_a_row_that_has_only_an_error_in_another_column_is_not_blank(workbook):
    rows = [[*HEADER, "other"], ["a", 1], [None, None, None, "#REF!"]]
    assert list(read(workbook(rows)).lines) == [2, 3]


def test_a_workbook_with_two_rows_of_one_number_or_with_entities_is_refused(workbook):
    assert "damaged" in refusal_of(rewrite(workbook([HEADER, *ROWS]), {b'<row r="4"': b'<row r="3"'}))
    declared = {b"<worksheet": b'<!DOCTYPE worksheet [<!ENTITY a "b">]><worksheet'}
    assert "damaged" in refusal_of(rewrite(workbook([HEADER, *ROWS]), declared))
