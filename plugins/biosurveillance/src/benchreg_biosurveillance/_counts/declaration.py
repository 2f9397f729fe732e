"""The declarations of the suite and its detectors. Every command imports this module."""

from __future__ import annotations

from benchreg import Extractor, Option, Options

TASK = "outbreak-detection"
#: The periods that EARS C3 needs. As the default for most detectors, it gives them the same monitored periods.
DEFAULT_HISTORY = 11
#: Farrington's reference weeks lie this far on either side of the same week in earlier years.
HALF_WINDOW = 3

_DETECTORS = "benchreg_biosurveillance._counts.detectors"


def code(failure: str) -> str:
    """The public code of a refusal."""
    return f"outbreak_detection_{failure}"


def _farrington_history(options: Options) -> dict[str, int]:
    return {"history": HALF_WINDOW, "history_years": options["years"]}


def _alpha(help: str, default: float | None = None) -> Option:
    return Option("alpha", help, "number", default, minimum=1e-9, maximum=0.5)


def detectors() -> list[Extractor]:
    """The bundled detectors, with the defaults of R's surveillance package."""
    ears = Extractor(
        "ears",
        TASK,
        load=f"{_DETECTORS}.ears:load",
        summary="Compare a count with the mean and spread of seven recent periods",
        version="1",
        options=[
            Option("method", "Which of the three EARS methods.", default="C1", choices=("C1", "C2", "C3")),
            Option("min_sigma", "The minimum standard deviation of the baseline.", "number", 0, minimum=0),
            _alpha("The one-sided significance level: by default 0.001, or 0.025 for C3."),
        ],
    )
    cusum = Extractor(
        "cusum",
        TASK,
        load=f"{_DETECTORS}.cusum:load",
        summary="Add up the excess over a Poisson mean, and alarm when the sum passes a limit",
        version="1",
        options=[
            Option("k", "The excess that each period is allowed, in standard deviations.", "number", 1.04, minimum=0),
            Option("h", "The limit of the sum, in standard deviations.", "number", 2.26, minimum=0),
            Option("expected", "The usual count: by default, the mean before monitoring.", "number", minimum=1e-6),
        ],
    )
    farrington = Extractor(
        "farrington",
        TASK,
        load=f"{_DETECTORS}.farrington:load",
        summary="Compare a week with a quasi-Poisson model of the same season in earlier years",
        version="1",
        identity=_farrington_history,
        options=[
            Option("variant", "The method of 1996, or of 2013.", default="noufaily", choices=("original", "noufaily")),
            Option("years", "How many earlier years the model uses.", "integer", 5, minimum=1, maximum=50),
            _alpha("The one-sided significance level.", 0.05),
        ],
    )
    return [ears, cusum, farrington]
