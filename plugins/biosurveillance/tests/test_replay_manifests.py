"""Manifests: a feed's own names, several timelines, and snapshots."""

import pytest
from replay_making import EVENTS, LINKS, REPORTS, C, U, W, overall, refusal, run, save, seen, validate

import benchreg

SEVERAL = """days = 6
[[timelines]]
name = "north"
data = "north"
split = "development"
source_versions = { wire = "2026.1" }
ingestion_failures = [{ source = "wire", first_day = 2, last_day = 3 }]

[[timelines]]
name = "quiet"
data = "quiet"
split = "acceptance"
days = 4
event_free = true
"""
SNAPSHOTS = 'start = 2026-03-01\n[reports]\nsnapshots = "copies"\n'


@pytest.fixture
def several(tmp_path):
    save(tmp_path / "north")
    save(tmp_path / "quiet", "report_id,available_day,evidence\nr-a,1,corroborated", "report_id,event_id\nr-a,", None)
    return save(tmp_path, None, None, None, SEVERAL)


def snapshots(folder, copies, manifest=SNAPSHOTS):
    """`copies` maps a file's name, or its day in March, to its rows of report_id,evidence,location."""
    (folder / "copies").mkdir()
    for name, rows in copies.items():
        name = f"list-2026-03-{name:02}.csv" if isinstance(name, int) else name
        (folder / "copies" / name).write_text("\n".join(["report_id,evidence,location", *rows]))
    report_ids = {row.split(",")[0] for rows in copies.values() for row in rows}
    links = "\n".join(["report_id,event_id", *(f"{report_id},e" for report_id in report_ids)])
    return save(folder, None, links, "event_id,ready_day\ne,1", manifest)


def test_a_manifest_maps_a_feeds_own_names(tmp_path):
    reports = REPORTS.replace("report_id", "Case").replace(C, "LAB Confirmed").replace(U, "?").replace(W, "-")
    manifest = """\ufeff[reports]
table = 'feed\\log.csv'
columns = { report_id = "case" }
evidence = { "lab confirmed" = "corroborated", "?" = "unverified", "-" = "withdrawn" }
[reference]
event_columns = { ready_day = "actionable" }
"""
    save(tmp_path, None, LINKS, EVENTS.replace("ready_day", "actionable"), manifest)
    (tmp_path / "feed").mkdir()
    (tmp_path / "feed" / "log.csv").write_text(reports)
    assert run(tmp_path / "replay.toml").to_json() == run().to_json()


@pytest.mark.parametrize(
    "manifest",
    [
        "days = ",
        "days = 0",
        "days = 6.5",
        "version = 2",
        'event_free = "no"',
        'timezone = "CEST+9"',
        'start = "03/04/2026"',
        'date_order = "ymd"',
        "a = " + "[" * 5000,
        '[reports]\nevidence = { confirmed = "true" }',
        '[reports]\ntable = "reports.csv"\nsnapshots = "."',
        "ingestion_failures = [{ first_day = 3, last_day = 2 }]",
    ],
    ids=lambda manifest: manifest[:30],
)
def test_a_faulty_manifest_is_refused(tmp_path, manifest):
    assert refusal(save(tmp_path, manifest=manifest)) == "invalid_manifest"


def test_a_misspelt_key_gets_the_nearest_name(tmp_path):
    (fault,) = validate(save(tmp_path, manifest='timzone = "UTC"')).faults
    assert "Did you mean timezone" in fault.cause


def test_each_timeline_is_a_case_and_the_top_level_gives_defaults(several):
    report = run(several)
    assert report.fixture_count == 2
    assert [report.metrics["overall"][name] for name in ("days", "detected_events", "unsupported_episodes")] == [
        10,
        2,
        1,
    ]
    assert "days" not in report.metadata["options"]
    assert overall(several, days=8)["days"] == 16


def test_provenance_is_counted_in_the_report_and_shown_by_validate(several):
    assert run(several).metadata["counts"] == {"ingestion_failures": 1}
    tables = {table.title: list(table.rows) for table in validate(several).tables}
    assert tables["Known ingestion failures"] == [("north", "wire", 2, 3, "")]
    assert tables["Source versions"] == [("north", "wire", "2026.1")]


def test_a_run_opens_only_its_split_and_validate_checks_all(several):
    (several / "quiet" / "links.csv").unlink()
    assert run(several, split="development").metrics == run().metrics
    assert len(validate(several, split="development").faults) == 1
    with pytest.raises(benchreg.UsageError, match="acceptance, development"):
        run(several, split="test")


@pytest.mark.parametrize(("second", "code"), [("south", "event_in_two_timelines"), ("north", "repeated_timeline")])
def test_timelines_share_neither_an_event_nor_a_name(tmp_path, second, code):
    assert refusal(save(tmp_path, manifest=f'timelines = [{{ name = "north" }}, {{ name = "{second}" }}]')) == code


def test_snapshots_become_revisions_and_oddities_are_warned_of(tmp_path):
    copies = {
        1: [f"a,{U},p", f"b,{C},p"],
        2: [f"b,{C},p", f"a,{U},q", f"a,{U},q"],
        4: [f"a,{C},q"],
        5: [f"a,{C},q", f"b,{C},p"],
        7: [f"a,{C},q", f"b,{C},p"],
    }
    folder = snapshots(tmp_path, copies)
    (folder / "copies" / ".DS_Store").write_text("")
    assert [(*row[:4], row.location) for row in seen(folder)] == [
        ("a", 1, 1, U, "p"),
        ("b", 1, 1, C, "p"),
        ("a", 2, 2, U, "q"),
        ("a", 3, 4, C, "q"),
        ("b", 2, 4, W, "p"),
        ("b", 3, 5, C, "p"),
    ]
    assert overall(folder)["days"] == 7
    warnings = validate(folder, days=7).warnings
    assert [warning.detail for warning in warnings] == ["ID a", "ID b", "ID b"]
    assert all(word in w.cause for word, w in zip(["duplicated", "vanished", "returned"], warnings, strict=True))


def test_the_last_snapshot_of_a_day_in_the_zone_counts(tmp_path):
    copies = {"z_20260301_0900.csv": [f"a,{C},"], "2026-03-01T230000Z.csv": [f"a,{W},"]}
    folder = snapshots(tmp_path, copies)
    assert [row[2:4] for row in seen(folder)] == [(1, W)]
    assert [row[2:4] for row in seen(folder, timezone="Asia/Tokyo")] == [(1, C), (2, W)]


@pytest.mark.parametrize(
    "name",
    ["2026-03-01T230000.123Z", "2026-03-01T23Z", "2026_03_01 23.00 UTC", "v2-20260301T18-00-00-0500", "20260302"],
)
def test_a_zone_in_a_snapshots_name_is_heeded(tmp_path, name):
    folder = snapshots(tmp_path, {f"{name}.csv": [f"a,{C},"]})
    assert seen(folder, timezone="Asia/Tokyo")[0].available_day == 2


def numbered(places, first=0):
    return [f"{number},{C},{place}" for number, place in enumerate(places, first)]


RUNS_OF_PLACES = [f"place-{number // 8}" for number in range(200)]


@pytest.mark.parametrize(
    ("copies", "code"),
    [
        ({1: [f"a,{U},p", f"a,{C},p"]}, "conflicting_rows"),
        ({1: numbered("pq"), 2: numbered("pq", 100)}, "renumbered_snapshot"),
        ({1: numbered("pqr"), 2: numbered("xyz", 100)}, "renumbered_snapshot"),
        ({1: numbered("pqrs"), 2: numbered("opqrs")}, "renumbered_snapshot"),
        ({1: numbered(RUNS_OF_PLACES), 2: numbered(["new", *RUNS_OF_PLACES])}, "renumbered_snapshot"),
        ({1: numbered("p"), "latest.csv": numbered("p")}, "invalid_snapshot"),
        ({1: numbered("p"), "2026-03-01 copy.csv": numbered("p")}, "invalid_snapshot"),
        ({"03-04-2026.csv": numbered("p")}, "ambiguous_date"),
        ({"2026-02-01.csv": numbered("p")}, "invalid_day"),
        ({}, "invalid_snapshot"),
    ],
)
def test_snapshots_that_cannot_be_trusted_are_refused(tmp_path, copies, code):
    assert refusal(snapshots(tmp_path, copies)) == code


def test_respelling_every_place_is_no_renumbering(tmp_path):
    copies = {1: numbered(RUNS_OF_PLACES), 2: numbered(place.upper() for place in RUNS_OF_PLACES)}
    assert len(seen(snapshots(tmp_path, copies))) == 400


@pytest.mark.parametrize(
    "name",
    ["4 March 2026", "list_04Mar2026_final", "Cases March 4, 2026", "2026-mar-04", "2026 03 04", "4-mar-2026 0930"],
)
def test_a_snapshots_name_may_spell_its_month(tmp_path, name):
    assert seen(snapshots(tmp_path, {f"{name}.csv": [f"a,{C},x"]}))[0].available_day == 4


def test_a_snapshot_that_pandas_saved_keeps_its_ids(tmp_path):
    folder = snapshots(tmp_path, {1: [f"1,{U},x", f"2,{U},y"]})
    (folder / "copies" / "2026-03-02.csv").write_text(f"report_id,evidence,location\n1.0,{C},x\n,,\n2.0,{U},y")
    assert [row[:4] for row in seen(folder)] == [("1", 1, 1, U), ("2", 1, 1, U), ("1", 2, 2, C)]


@pytest.mark.parametrize(
    "manifest",
    [
        'timelines = ["north"]',
        '[timelines.north]\ndata = "north"',
        'reports = "north/reports.csv"\nlinks = "north/links.csv"\nevents = "north/events.csv"',
        '[[timelines]]\nreports = "north/reports.csv"\nlinks = "north/links.csv"\nevents = "north/events.csv"',
    ],
)
def test_a_manifest_has_short_forms(tmp_path, manifest):
    save(tmp_path / "north")
    assert run(save(tmp_path, None, None, None, manifest)).to_json() == run().to_json()


def test_an_ingestion_failure_may_be_a_day_a_date_or_a_note(tmp_path):
    failures = '[2, 2026-03-03, "The wire was down.", { day = 4, reason = "Strike" }, { date = 2026-03-05 }]'
    found = validate(save(tmp_path, manifest=f"start = 2026-03-01\ningestion_failures = {failures}"))
    (table,) = (table for table in found.tables if table.title == "Known ingestion failures")
    assert [row[2:] for row in table.rows] == [
        (2, 2, ""),
        (3, 3, ""),
        (None, None, "The wire was down."),
        (4, 4, "Strike"),
        (5, 5, ""),
    ]


def test_the_real_snapshots_add_to_its_tables_only_changes_of_source(outside_data):
    feed = outside_data / "mpox-2022"
    tabled = {(row.report_id, *row[2:]) for row in seen(feed / "tables", days=49)}
    latest, added = {}, []
    for row in seen(feed / "replay.toml"):
        if (row.report_id, *row[2:]) not in tabled:
            before = latest[row.report_id]
            added.append((before.evidence, before.location, before.source) == (row.evidence, row.location, ""))
        latest[row.report_id] = row
    assert (len(tabled), added) == (8363, [True] * 14)
