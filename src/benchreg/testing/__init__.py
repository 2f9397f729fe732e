"""The conformance kit: plain assertions about an extractor or a suite, for a plugin's own tests.

Each takes `suite`, `extractor`, `data` and `options` as `benchreg.run` does, and raises `AssertionError` with what is
wrong and how to fix it. Without an extractor, the suite's default one is used. `debug` logs the traceback behind a
refusal, which may hold source text.
"""

from benchreg.testing._assertions import (
    assert_conforms,
    assert_contract,
    assert_deterministic,
    assert_no_source_text,
    assert_offline,
    assert_order_independent,
)
from benchreg.testing._plugging import plugged_in

__all__ = [
    "assert_conforms",
    "assert_contract",
    "assert_deterministic",
    "assert_no_source_text",
    "assert_offline",
    "assert_order_independent",
    "plugged_in",
]
