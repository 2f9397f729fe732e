"""The keys of `--set`."""

from functools import partial

from benchreg import Option
from benchreg_biosurveillance._counts.calendar import DAY, ISO, MMWR, MONTH, WEEK

# These describe a file or a further table. The series' digests cover what they change of the question.
_incidental = partial(Option, affects_comparison=False)

TASK_OPTIONS = (
    _incidental("from", "The first period to monitor, as a number, a date or a week. Earlier ones are history."),
    _incidental("to", "The last period to monitor."),
    _incidental(
        "history",
        "Periods at the start of each series that are not monitored. With no from: those that the detector needs.",
        "integer",
        minimum=0,
    ),
    _incidental("curve", "Give detection against false alarms at each threshold of the detector's score.", "flag"),
    Option(
        "inject", "Add this many invented outbreaks of each size to each series.", "integer", minimum=1, maximum=1000
    ),
    Option("sizes", "The sizes of injected outbreaks, in standard deviations. Unset: 2, 3, 5 and 10.", "list"),
    Option("seed", "Another seed gives other injected outbreaks. Unset: 0.", "integer", minimum=0),
)

SYSTEM_OPTIONS = (
    Option("recheck", "Also judge each period again in this many later periods.", "integer", minimum=0, maximum=366),
)

DATA_OPTIONS = (
    _incidental("outbreaks", "A table of the reference outbreaks, if the counts have no column outbreak.", "path"),
    _incidental("columns", "The table's own headings, as in series=Pathogen,series=Region,count=Cases.", "list"),
    _incidental(
        "format", "Whether a row is a count or a case. By default, the columns decide.", choices=("counts", "line_list")
    ),
    _incidental("missing", "zero counts a period with no row, or no count, as 0.", choices=("refuse", "zero")),
    _incidental("unit", "The period of a line list, or to add daily counts up to.", choices=(DAY, WEEK, MONTH)),
    _incidental("weeks", "ISO weeks begin on Monday, and MMWR weeks on Sunday.", choices=(ISO, MMWR)),
    _incidental("week_date", "Whether a week's date is its first day or its last.", choices=("start", "end")),
    _incidental("date_order", "How to read a date such as 03/04/2026.", choices=("dmy", "mdy")),
)

PREDICTION_OPTIONS = (
    Option("alarm_columns", "The table's own headings, as in alarm=Signal,upper_bound=Limit.", "list"),
    Option("na", "How to count an alarm that is NA, blank or has no row.", choices=("no_alarm", "alarm")),
)
