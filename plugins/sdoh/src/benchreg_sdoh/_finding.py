"""What an SDOH extractor returns."""

import attrs


@attrs.frozen
class SDOHFinding:
    """One social determinant of the patient, found in a window of text.

    `category`, `status` and `span`, the trigger's half-open (start, end) in code points, are scored; the rest is not.
    Nothing is checked here, because the task checks every finding, whatever its class.
    """

    category: str
    status: str
    span: tuple[int, int]
    value: str | None = attrs.field(default=None, repr=False)
    confidence: float | None = None
    extent: str | None = attrs.field(default=None, repr=False)
    temporality: str | None = None
