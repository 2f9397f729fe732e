"""The linker's options. Every command imports this module, so it holds nothing else."""

from benchreg import Option

# The defaults were chosen on the development split of event-review-simulated: see benchmarks/linker_tuning.py.
SIMILARITY = 0.4
GAP_DAYS = 7
ITEMS_PER_GROUP = 2
MIN_SOURCES = 1
WATCH_SOURCES = 2

OPTIONS = (
    Option(
        "similarity",
        "The minimum text similarity at which a report joins a group. 0 links by place and time alone.",
        "number",
        SIMILARITY,
        minimum=0,
        maximum=1,
    ),
    Option("gap_days", "A group that gains no report for longer than this is closed.", "integer", GAP_DAYS, minimum=0),
    Option(
        "items_per_group",
        "The maximum number of items queued for a group, one a day.",
        "integer",
        ITEMS_PER_GROUP,
        minimum=1,
    ),
    Option(
        "min_sources",
        "Sources that must corroborate a group, or under first_report report it, to queue it. 0 waits for none.",
        "integer",
        MIN_SOURCES,
        minimum=0,
    ),
    Option("watch_sources", "Sources that must report a group to watch it.", "integer", WATCH_SOURCES, minimum=1),
)
