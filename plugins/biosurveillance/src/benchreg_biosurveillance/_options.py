"""The keys of `--set`."""

from benchreg import Option
from benchreg_biosurveillance._vocabulary import MAX_DAYS, REPORT_SLICES

#: How any timeline is replayed and scored.
TASK_OPTIONS = (
    Option("capacity", "Items reviewed a day in each timeline. Unset, there is no limit.", "integer", minimum=1),
    Option(
        "evidence",
        "hidden shows the policy each report without its state, and scores the state that it asserts.",
        default="shown",
        choices=("shown", "hidden"),
    ),
    Option(
        "miss_penalty",
        "Days of delay charged for a missed event, or the rest of the window if that is longer.",
        "integer",
        default=30,
        minimum=0,
        maximum=MAX_DAYS,
    ),
    Option("slices", "Report fields to slice by. Their labels then enter the report.", "list", choices=REPORT_SLICES),
    Option(
        "withdrawn_support",
        "What citing a withdrawn report as support does.",
        default="refuse",
        choices=("refuse", "count"),
    ),
)

#: How data is read. Each wins over a manifest.
DATA_OPTIONS = (
    Option(
        "days", "The window's length. Unset: the manifest's, or the data's.", "integer", minimum=1, maximum=MAX_DAYS
    ),
    Option("timezone", "The zone in which days are cut, such as Europe/Oslo. Unset: the manifest's, or UTC."),
    Option("start", "The date of day 1, as YYYY-MM-DD. Unset: the manifest's, or that of the first report."),
    Option("date_order", "How to read a date such as 03/04/2026. Unset, it is refused.", choices=("dmy", "mdy")),
    Option(
        "na",
        "What NA, NULL and the like are, as a label or an ID. Unset: as the data suggests.",
        choices=("blank", "text"),
    ),
    Option("event_free", "Declare that the data has no reference events.", "flag"),
    Option("split", "Replay only the timelines of this split."),
)

#: What the language-model policy shows in one request.
LLM_OPTIONS = (
    Option("reports_per_request", "The most changed reports to decide in one request.", "integer", 10, minimum=1),
    Option("earlier_reports", "The most queued or watched reports to show beside them.", "integer", 20, minimum=0),
)
