"""The ways in which asking a model fails, in fixed words."""

from __future__ import annotations

from functools import partial

from attrs import field, frozen


@frozen
class Failure:
    """A way to fail. `outcome` is its count's name in a report, and its code in a refusal. No word comes from data.

    One that `always_refuses` says nothing of the model, such as an expired key, and is never scored as no output.
    """

    outcome: str
    cause: str
    mend: str
    always_refuses: bool = field(default=False, kw_only=True)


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

PROMPT_CUT = Failure(
    PROVIDER_ERROR,
    "the server counted fewer prompt tokens than were sent, so it cut the prompt to fit its context",
    "restart it with a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH); "
    "if it only miscounts, add --set trust_context=true",
)

# Saved responses hold these words, so they cannot change.
TIMED_OUT, CONNECTION_LOST, NOT_CONNECTED, UNTRUSTED = "timed_out", "unreachable", "not_connected", "untrusted"

_per_request = partial(Failure, PROVIDER_ERROR)
_misconfigured = partial(Failure, PROVIDER_ERROR, always_refuses=True)

_CONNECTION_FAILURES = {
    TIMED_OUT: _per_request(
        "the server did not answer in time", "raise --set request_timeout, or lower --set concurrency"
    ),
    CONNECTION_LOST: _per_request(
        "the connection to the server failed", "see the server's log, and check whether it speaks http or https"
    ),
    NOT_CONNECTED: _misconfigured(
        "no connection to the server could be made",
        "check that it is running at base_url, whether it speaks http or https, and whether it needs --set proxy=URL",
    ),
    UNTRUSTED: _misconfigured(
        "the server's certificate is not trusted",
        "set SSL_CERT_FILE to the PEM file of its authority, and use the host name that the certificate has",
    ),
}

_FIX_KEY = (
    "put a valid key in OPENAI_API_KEY, or in the variable that api_key_env names; "
    "Azure may need --set api_key_header=api-key"
)
_FIX_CREDIT = "add credit to the account, or raise its spending limit"
_FIX_ADDRESS = "check the model's name, and base_url, which usually ends in /v1"
_FIX_SETTING = (
    "remove the setting with a null in extra_body; reasoning models often need "
    """--set 'extra_body={"temperature": null, "max_tokens": null, "max_completion_tokens": 8000}'"""
    " (on Windows, save the JSON in a file and give --set-file extra_body=FILE)"
)
_TOO_LONG = (
    _per_request,
    "the request is too long for the model's context",
    "lower --set max_tokens, send shorter inputs, or raise the server's context size",
)

# The kind of failure, its meaning and its fix. llama.cpp gives its code as the error's `type`.
_CODES = {
    "content_filter": (
        _per_request,
        "the service's content filter blocked the input",
        "ask the deployment's owner for a filter that allows clinical text",
    ),
    "context_length_exceeded": _TOO_LONG,
    "exceed_context_size_error": _TOO_LONG,
    "unsupported_parameter": (_misconfigured, "the model does not take one of the settings", _FIX_SETTING),
    "unsupported_value": (_misconfigured, "the model does not take the value of a setting", _FIX_SETTING),
    "invalid_json_schema": (_misconfigured, "the schema was rejected", "add --set response_format=json_object"),
    "insufficient_quota": (_misconfigured, "the account's quota is used up", _FIX_CREDIT),
    "invalid_api_key": (_misconfigured, "the key is wrong or has expired", _FIX_KEY),
    "model_not_found": (_misconfigured, "this key has no model of that name", "check --set model"),
    "DeploymentNotFound": (_misconfigured, "there is no such deployment", "give the deployment's name as model"),
}
_STATUSES = {
    401: (_misconfigured, _FIX_KEY),
    402: (_misconfigured, _FIX_CREDIT),
    403: (_misconfigured, f"check that this key and this machine may use the model, or {_FIX_KEY}"),
    404: (_misconfigured, _FIX_ADDRESS),
    405: (_misconfigured, _FIX_ADDRESS),
    407: (_misconfigured, "give the proxy its user and password, as --set proxy=http://USER:PASSWORD@HOST:PORT"),
    429: (_per_request, "lower --set concurrency, raise --set retries, or wait for your quota"),
}
_STATUS_CLASSES = {
    3: (_misconfigured, "redirects are never followed, so give the final address as base_url"),
    4: (
        _per_request,
        "see the server's log: the input may be too long, or it may need another response_format or extra_body",
    ),
}


def known_code(error: object) -> str | None:
    """The code of a server's error object, if it is a known one. Anything else in it may echo text or the key."""
    given = (error.get("code"), error.get("type")) if isinstance(error, dict) else ()
    return next((code for code in _CODES if code in given), None)


def connection_failure(word: str) -> Failure:
    """The failure for a connection that gave no response."""
    return _CONNECTION_FAILURES.get(word, _CONNECTION_FAILURES[CONNECTION_LOST])


def http_failure(status: int, code: str | None) -> Failure:
    """The failure for an HTTP status, in the words of its `known_code` where it has one."""
    kind, fix = _STATUSES.get(status) or _STATUS_CLASSES.get(status // 100, (_per_request, "see the server's log"))
    cause = f"the server answered with HTTP status {status}"
    if code is None:
        return kind(cause, fix)
    code_kind, meaning, fix = _CODES[code]
    return (kind if kind is _misconfigured else code_kind)(f"{cause} and the code {code}: {meaning}", fix)
