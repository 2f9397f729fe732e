"""The one place that talks to a server, through the openai client, which also retries and honours Retry-After."""

from __future__ import annotations

import json
import os
import re
import weakref
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from benchreg import Options, UsageError, import_extra
from benchreg.llm._declaration import KEY_VARIABLE
from benchreg.llm._outcomes import known_code
from benchreg.llm._reply import Reply
from benchreg.llm._transport import connection_error, http_client

# A shorter key is a placeholder such as "x", and blanking that out would damage answers.
_SHORTEST_SECRET = 8


class Endpoint:
    """A connection to `base_url` and nowhere else: no address or proxy from the environment, and no redirects."""

    def __init__(self, options: Options) -> None:
        self._openai = openai = import_extra("openai", "llm")
        self._key = _read_key(options["api_key_env"])
        self._headers = {"Authorization": openai.Omit()}
        if self._key:
            header = options.get("api_key_header") or "Authorization"
            self._headers = {} if header.lower() == "authorization" else {**self._headers, header: self._key}
        url = urlsplit(options["base_url"].strip())
        # The client appends its path to the whole URL, so a query, or that path itself, must come off first.
        base = url._replace(path=url.path.rstrip("/").removesuffix("/chat/completions"), query="", fragment="")
        self._client = openai.OpenAI(
            base_url=base.geturl(),
            default_query=dict(parse_qsl(url.query, keep_blank_values=True)),
            api_key=self._key or "unused",
            timeout=options["request_timeout"],
            max_retries=options["retries"],
            http_client=http_client(openai, options["request_timeout"], options.get("proxy")),
        )
        self._create = self._client.chat.completions.with_raw_response.create
        weakref.finalize(self, self._client.close)

    def send(self, request: dict[str, Any]) -> Reply:
        """Ask once, retries included. Only a known code is kept of an error, as servers quote the key in it."""
        # As extra_body, fields go without the client's defaults and conversions.
        settings = {name: value for name, value in request.items() if name not in ("model", "messages")}
        if "response_format" in settings:
            settings["response_format"] = _required_in_order(settings["response_format"])
        try:
            response = self._create(
                model=request["model"], messages=request["messages"], extra_body=settings, extra_headers=self._headers
            )
        except self._openai.APIStatusError as error:
            code = known_code(error.body)
            return Reply(json.dumps({"error": {"code": code}}) if code else "", error.status_code)
        except self._openai.APIError as error:
            return Reply(error=connection_error(self._openai, error))
        body = response.content.decode("utf-8", "replace")
        # A placeholder such as "anything" may be a word of the note, and then the model's quote of it is no echo.
        if len(self._key) >= _SHORTEST_SECRET and self._key not in json.dumps(request):
            body = _echo_pattern(self._key).sub("[key]", body)
        return Reply(body)


def _required_in_order(schema: Any) -> Any:
    """The same schema, with each `required` in the order of its `properties`, as a server may go by either."""
    if isinstance(schema, list):
        return [_required_in_order(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    match schema:
        case {"properties": dict(properties), "required": list(required)} if all(n in properties for n in required):
            schema = {**schema, "required": [name for name in properties if name in required]}
    return {key: _required_in_order(value) for key, value in schema.items()}


def _echo_pattern(key: str) -> re.Pattern[str]:
    """The key with any of its characters escaped, as servers do in JSON, and twice over in the JSON of an answer."""
    return re.compile("".join(rf"(?:{_escaped(character)}|{re.escape(character)})" for character in key))


def _escaped(character: str) -> str:
    backslashes = r"\\{1,3}"
    code = f"u(?i:{ord(character):04x})"
    return f"{backslashes}(?:{code}|{re.escape(character)})" if character in '/"\\' else backslashes + code


def _read_key(variable: str) -> str:
    """No message names the variable, in case the key itself was given in its place."""
    key = os.environ.get(variable, "").strip()
    if not key and variable != KEY_VARIABLE:
        raise UsageError("The option api_key_env takes the name of an environment variable, and that one is not set.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError("The API key holds a character that cannot be sent. Set its environment variable again.")
    return key
