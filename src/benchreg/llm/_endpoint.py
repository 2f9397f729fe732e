"""The one place that talks to a server, through the openai client, which also retries and honours Retry-After."""

from __future__ import annotations

import os
import ssl
import weakref
from typing import Any

from benchreg._errors import UsageError, import_extra
from benchreg._options import Options
from benchreg.llm._declaration import KEY_VARIABLE
from benchreg.llm._outcomes import TIMED_OUT, UNREACHABLE
from benchreg.llm._reply import Reply

# A shorter key is a placeholder such as "x", and blanking that out would damage answers.
_SHORTEST_SECRET = 8


class Endpoint:
    """A connection to `base_url` and nowhere else: no address or proxy from the environment, and no redirects."""

    def __init__(self, options: Options) -> None:
        self._openai = openai = import_extra("openai", "llm")
        self._key = _read_key(options["api_key_env"])
        self._headers = {} if self._key else {"Authorization": openai.Omit()}
        self._client = openai.OpenAI(
            base_url=options["base_url"],
            api_key=self._key or "unused",
            timeout=options["request_timeout"],
            max_retries=options["retries"],
            http_client=openai.DefaultHttpxClient(trust_env=False, follow_redirects=False, verify=_trust()),
        )
        self._create = self._client.chat.completions.with_raw_response.create
        weakref.finalize(self, self._client.close)

    def send(self, request: dict[str, Any]) -> Reply:
        """Ask once, retries included. An error's body is dropped, as servers quote the key in it."""
        # Fields go as they are, so that the request on the wire is the one that was digested.
        settings = {name: value for name, value in request.items() if name not in ("model", "messages")}
        try:
            response = self._create(
                model=request["model"], messages=request["messages"], extra_body=settings, extra_headers=self._headers
            )
        except self._openai.APIStatusError as error:
            return Reply(error=error.status_code)
        except self._openai.APITimeoutError:
            return Reply(error=TIMED_OUT)
        except self._openai.APIError:
            return Reply(error=UNREACHABLE)
        body = response.content.decode("utf-8", "replace")
        return Reply(body.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else body)


def _read_key(variable: str) -> str:
    """No message names the variable, in case the key itself was given in its place."""
    key = os.environ.get(variable, "").strip()
    if not key and variable != KEY_VARIABLE:
        raise UsageError("The option api_key_env takes the name of an environment variable, and that one is not set.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError("The API key holds a character that cannot be sent. Set its environment variable again.")
    return key


def _trust() -> ssl.SSLContext | bool:
    """Ignoring the environment's proxies must not also ignore a site's own certificate authority."""
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return ssl.create_default_context()
    return True
