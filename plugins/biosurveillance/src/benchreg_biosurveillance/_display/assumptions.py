"""What a replay's figures assume of misses and of staff, in words, and the tables of staffing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from benchreg import Options, Table, format_count
from benchreg_biosurveillance._working_week import describe_week

_WORKLOAD = {
    "working_days": "Working days",
    "items_per_working_day": "Items per working day",
    "review_hours": "Hours of review in all",
    "hours_per_week": "Hours per week",
    "hours_per_working_day": "Hours per working day",
}


def counting_rules(options: Options) -> str:
    """How a miss was charged, and how late or early a detection could be."""
    if options.get("max_delay") is None:
        days = format_count(options["miss_penalty"], "day")
        rules = f"A miss is charged {days}, or the days left in the replay if that is more."
    else:
        days = format_count(options["max_delay"], "day")
        rules = f"A detection over {days} late is a miss, and a miss is charged {days}."
    if options.get("max_lead") is not None:
        rules += f" An item over {format_count(options['max_lead'], 'day')} early is a false alert."
    return rules


def working_week(options: Options) -> str:
    """The days on which staff are taken to work."""
    return f"This assumes that staff work {describe_week(options.get('working_days'))}."


def staffing_tables(overall: Mapping[str, Any], options: Options) -> list[Table]:
    """The work that the queue makes, and the staff that it needs, where the options ask for them."""
    assumed = working_week(options)
    if options.get("minutes_per_item") is not None:
        assumed += f" Minutes per item: {options['minutes_per_item']:g}."
    tables = []
    rows = [(label, overall[name]) for name, label in _WORKLOAD.items() if name in overall]
    if rows:
        tables.append(Table("Workload", ["Figure", "Value"], rows, assumed))
    if "least_capacity" not in overall:
        return tables
    columns = ["Longest wait in days", "Reviews a day"]
    row = [options["max_wait"], overall["least_capacity"]]
    if "least_hours_per_working_day" in overall:
        columns.append("Hours per working day")
        row.append(overall["least_hours_per_working_day"])
    if not options.get("working_days"):
        assumed += " If not, set working_days."
    elif overall["least_capacity"] is None:
        assumed += " No capacity is enough: days off alone make an item wait longer. Raise max_wait."
    else:
        assumed += " Days off count towards a wait."
    return [*tables, Table("Staffing", columns, [row], assumed)]
