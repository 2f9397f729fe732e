from ._case import (
    SDOHBenchmarkCase as SDOHBenchmarkCase,
    SDOHBenchmarkError as SDOHBenchmarkError,
    SDOHGoldFinding as SDOHGoldFinding,
)
from ._finding import SDOHFinding as SDOHFinding
from ._paths import SDOH_GOLD_PATH as SDOH_GOLD_PATH, SDOH_REPORT_PATH as SDOH_REPORT_PATH
from ._rules import extract_events as extract_events, extract_sdoh as extract_sdoh
from ._runners import (
    SDOHBenchmarkUnavailable as SDOHBenchmarkUnavailable,
    SDOHUnavailableReason as SDOHUnavailableReason,
    load_sdoh_extraction_fixtures as load_sdoh_extraction_fixtures,
    load_shac as load_shac,
    run_sdoh_extraction_benchmark as run_sdoh_extraction_benchmark,
    run_shac_sdoh_benchmark as run_shac_sdoh_benchmark,
    sdoh_report_digest as sdoh_report_digest,
)
from ._vocabulary import SDOH_DETERMINANTS as SDOH_DETERMINANTS
