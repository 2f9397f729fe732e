"""What listing the simulated suite needs. Every command imports this module, so it generates nothing."""

from benchreg import Option
from benchreg_biosurveillance._options import DATA_OPTIONS

SUITE = "event-review-simulated"

#: In the order of time.
DEVELOPMENT, ACCEPTANCE = SPLITS = ("development", "acceptance")

OPTIONS = (
    Option("split", "development or acceptance. Unset: development, or with --data every timeline."),
    *(option for option in DATA_OPTIONS if option.name != "split"),
)

FORMATS = (
    "To write a scenario of any size as tables: python -m benchreg_biosurveillance simulate FOLDER",
    "--data: such a folder, or anything else that event-review takes",
    "--predictions: a table of timeline, report_id and day, and optionally a proposal's fields",
)
