"""The bundled timeline: the smallest that shows a detection, a duplicate, a premature item and a rumour."""

from benchreg_biosurveillance._records import Event, Revision, Timeline
from benchreg_biosurveillance._vocabulary import CORROBORATED, UNVERIFIED, WITHDRAWN

SIX_DAYS = Timeline(
    days=6,
    revisions=[
        Revision("r-a", 1, 2, UNVERIFIED),
        Revision("r-a", 2, 3, CORROBORATED),
        Revision("r-a-copy", 1, 4, CORROBORATED),
        Revision("r-b", 1, 5, CORROBORATED),
        Revision("r-rumor", 1, 2, UNVERIFIED),
        Revision("r-rumor", 2, 6, WITHDRAWN),
    ],
    links={"r-a": "event-a", "r-a-copy": "event-a", "r-b": "event-b", "r-rumor": None},
    events=[Event("event-a", 3), Event("event-b", 5)],
)
