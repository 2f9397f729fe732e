"""The ways in which asking a model fails, in fixed words."""

from __future__ import annotations

from attrs import frozen


@frozen
class Failure:
    """A way to fail. `outcome` is its count's name in a report, and its code in a refusal. No word comes from data."""

    outcome: str
    cause: str
    mend: str


ANSWERED = "llm_answered"
PROVIDER_ERROR = "llm_provider_error"

NOT_A_COMPLETION = Failure(
    PROVIDER_ERROR, "the server's reply is not a chat completion", "check that base_url names a compatible endpoint"
)
MISSING = Failure("llm_missing_output", "the model gave no answer, or declined to", "see the server's log")
CUT_OFF = Failure(
    "llm_cut_off_output", "the model's answer was cut off", "raise --set max_tokens, or the server's context size"
)
UNPARSEABLE = Failure(
    "llm_unparseable_output",
    "the model's answer is not the JSON that was asked for",
    "use a server that enforces JSON Schema; --set responses=FOLDER saves answers for you to read",
)

#: Every request ends as exactly one of these.
REQUEST_OUTCOMES = (ANSWERED, PROVIDER_ERROR, MISSING.outcome, CUT_OFF.outcome, UNPARSEABLE.outcome)

TIMED_OUT, UNREACHABLE, UNTRUSTED = "timed_out", "unreachable", "untrusted"

_BAD_REQUEST = "see the server's log: the input may be too long, or it may need another response_format or extra_body"
_BAD_KEY = "put a valid key in OPENAI_API_KEY, or in the variable that api_key_env names"
_STATUS_FIXES = {
    401: _BAD_KEY,
    403: _BAD_KEY,
    404: "check the model's name, and base_url, which usually ends in /v1",
    429: "lower --set concurrency, raise --set retries, or wait for your quota",
}
_STATUS_CLASS_FIXES = {3: "redirects are never followed, so give the final address as base_url", 4: _BAD_REQUEST}


def provider_failure(error: int | str) -> Failure:
    """The failure for an HTTP status or a connection's word. A server's own words may echo text or the key."""
    if isinstance(error, int):
        mend = _STATUS_FIXES.get(error) or _STATUS_CLASS_FIXES.get(error // 100, "see the server's log")
        return Failure(PROVIDER_ERROR, f"the server answered with HTTP status {error}", mend)
    if error == TIMED_OUT:
        mend = "raise --set request_timeout, or lower --set concurrency"
        return Failure(PROVIDER_ERROR, "the server did not answer in time", mend)
    if error == UNTRUSTED:
        mend = "set SSL_CERT_FILE to the PEM file of its authority, and use the host name that the certificate has"
        return Failure(PROVIDER_ERROR, "the server's certificate is not trusted", mend)
    mend = "check that it is running at base_url, and whether it speaks http or https"
    return Failure(PROVIDER_ERROR, "the connection to the server failed", mend)
