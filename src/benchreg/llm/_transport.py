"""The HTTP client beneath openai's: whom it trusts, where it may go, and how long an answer may take."""

from __future__ import annotations

import os
import ssl
import sys
import time
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from benchreg.llm._outcomes import CONNECTION_LOST, NOT_CONNECTED, TIMED_OUT, UNTRUSTED

_DEADLINE = "benchreg_deadline"


def http_client(openai: ModuleType, seconds: float, proxy: str | None) -> Any:
    """A client that takes no proxy from the environment, follows no redirect, and gives up on a body after `seconds`.

    httpx's own time-out bounds only a silence, and some servers send blanks for as long as they are busy.
    """
    httpx = _httpx(openai)

    class TimedBody(httpx.SyncByteStream):  # type: ignore[misc, name-defined]
        def __init__(self, response: Any) -> None:
            self._stream = response.stream
            self._request = response.request

        def __iter__(self) -> Iterator[bytes]:
            for chunk in self._stream:
                if time.monotonic() > self._request.extensions[_DEADLINE]:
                    raise httpx.ReadTimeout("the answer took too long", request=self._request)
                yield chunk

        def close(self) -> None:
            self._stream.close()

    def start_clock(request: Any) -> None:
        request.extensions[_DEADLINE] = time.monotonic() + seconds

    def watch_clock(response: Any) -> None:
        response.stream = TimedBody(response)

    hooks = {"request": [start_clock], "response": [watch_clock]}
    return openai.DefaultHttpxClient(
        proxy=proxy and proxy.strip(), trust_env=False, follow_redirects=False, verify=_tls_context(), event_hooks=hooks
    )


def connection_error(openai: ModuleType, error: BaseException | None) -> int | str:
    """The word for a failed connection, or the status with which a proxy turned down the tunnel."""
    httpx = _httpx(openai)
    found: int | str = CONNECTION_LOST
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return UNTRUSTED
        if isinstance(error, httpx.ProxyError) and str(error).startswith("407"):
            return 407
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            found = NOT_CONNECTED
        elif isinstance(error, httpx.TimeoutException):
            found = TIMED_OUT
        error = error.__cause__ or error.__context__
    return found


def _httpx(openai: ModuleType) -> Any:
    """Versions of openai are built on different packages of httpx, and know only their own one's classes."""
    return sys.modules[openai.DefaultHttpxClient.__base__.__module__.partition(".")[0]]


def _tls_context() -> ssl.SSLContext | bool:
    """Ignoring the environment's proxies must not also ignore a site's own certificate authority."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context()
    return True
