"""The keys of `--set`."""

from functools import partial

from benchreg import Option
from benchreg_biosurveillance._vocabulary import FIRST_REPORT, MAX_DAYS, STAGES

# These describe a file, a policy's input or a further table. The cases' digests cover what they change of the question.
_incidental = partial(Option, affects_comparison=False)
# These describe the team's way of working, which is what a manager sets one run against another to choose.
_compared = partial(Option, is_compared=True)
_days = partial(Option, kind="integer", minimum=0, maximum=MAX_DAYS)

MISS_PENALTY = 30

#: How any timeline is replayed and scored.
TASK_OPTIONS = (
    _compared("capacity", "Items reviewed per working day in each timeline. Unset, no limit.", "integer", minimum=1),
    _compared("working_days", "The days on which staff review, such as mon-fri or 5. Unset, all seven.", "list"),
    _incidental(
        "minutes_per_item",
        "The minutes that a review takes, to give hours of work.",
        "number",
        minimum=0.01,
        maximum=1440,
    ),
    Option(
        "evidence",
        "hidden shows the policy each report without its state, and scores the state that it asserts.",
        default="shown",
        choices=("shown", "hidden"),
    ),
    _days(
        "miss_penalty",
        "Days of delay charged for a missed event, or the rest of the window if that is longer.",
        default=MISS_PENALTY,
    ),
    _days("max_delay", "An event that is found more days late than this is missed. A miss is charged this many."),
    _days("max_lead", "An item or a warning that comes more days than this before an event is ready does not count."),
    Option(
        "detection",
        "first_report asks when the team first heard: an item counts, however early, unless it is withdrawn.",
        choices=("corroborated", FIRST_REPORT),
    ),
    Option("milestones", "Further dates of an event to score against, in the columns NAME_at or NAME_day.", "list"),
    Option("from", "The first day to score, as a date or a number. Earlier days are history."),
    Option("to", "The last day to score, as a date or a number. Its events are followed up afterwards."),
    _compared("sources", "Keep only these sources' reports, against the whole reference.", "list"),
    _incidental("fields", "Further columns of the reports to show the policy.", "list"),
    _incidental("slices", "Columns of the reports or events to slice by. Their labels then enter the report.", "list"),
    _incidental("overlap", "Columns of the reports, such as source, whose values are compared for overlap.", "list"),
    _incidental("curve", "Give false alerts, recall and delay at every threshold of the items' confidence.", "flag"),
    _incidental(
        "max_wait",
        "Find the fewest reviews a day at which no item waits more than this many days.",
        "integer",
        minimum=0,
        maximum=MAX_DAYS,
    ),
    _incidental("stages", "Also score the owner, or the evidence spans, that proposals name.", "list", choices=STAGES),
    _incidental(
        "follow",
        "Events for the page to draw one by one. Unset: the latest found, and the first missed.",
        "list",
        holds_ids=True,
    ),
    Option(
        "withdrawn_support",
        "Whether citing a withdrawn report refuses the run, or is counted.",
        default="refuse",
        choices=("refuse", "count"),
    ),
)

#: How data is read. Each wins over a manifest.
DATA_OPTIONS = (
    Option(
        "days", "The window's length. Unset: the manifest's, or the data's.", "integer", minimum=1, maximum=MAX_DAYS
    ),
    _incidental("timezone", "The zone that cuts days, such as Europe/Oslo. Unset: the manifest's, the data's, or UTC."),
    _incidental("start", "The date of day 1, as YYYY-MM-DD. Unset: the manifest's, or that of the first report."),
    _incidental("date_order", "How to read a date such as 03/04/2026. Unset, it is refused.", choices=("dmy", "mdy")),
    _incidental(
        "na",
        "What NA, NULL and the like are, as a label or an ID. Unset: as the data suggests.",
        choices=("blank", "text"),
    ),
    _incidental(
        "unlinked", "no_event lets the links table leave out reports of no event.", choices=("refuse", "no_event")
    ),
    _incidental("event_free", "Declare that the data has no reference events.", "flag"),
    Option("split", "Replay only the timelines of this split."),
)

#: How recorded alerts are read.
PREDICTION_OPTIONS = (Option("alert_columns", "The table's own headings, as in report_id=Article,day=Raised.", "list"),)

#: How the output of a policy, or of any other system, is read.
SYSTEM_OPTIONS = (
    _compared("threshold", "Queue only the items whose confidence is at least this.", "number", minimum=0, maximum=1),
)

#: What the language-model policy shows in one request.
LLM_OPTIONS = (
    Option("reports_per_request", "The maximum number of changed reports in one request.", "integer", 10, minimum=1),
    Option(
        "earlier_reports",
        "The maximum number of queued or watched reports to show beside them.",
        "integer",
        20,
        minimum=0,
    ),
)
