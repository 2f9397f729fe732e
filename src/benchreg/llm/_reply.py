"""What came back from a server, read the same way whether it is fresh or saved."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

from attrs import field, frozen

from benchreg import ShapeError, parse_json
from benchreg.llm._outcomes import (
    CUT_OFF,
    MISSING,
    NOT_A_COMPLETION,
    Failure,
    connection_failure,
    http_failure,
    known_code,
)

_TOKEN_COUNTS = ("prompt_tokens", "completion_tokens")
# The opening tag is not looked for, because some chat templates put it in the prompt.
_END_OF_REASONING = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK]")
_MOST_REASONING_BLOCKS = 32
_CODE_FENCE = re.compile(r"```[a-zA-Z]*(.*)```", re.DOTALL)


@frozen
class Reply:
    """A response's whole body, or else the error: an HTTP status, or a word for a connection that failed.

    Of an error's body, only a known code is kept.
    """

    body: str = field(default="", repr=False)
    error: int | str | None = None

    def content(self) -> str | Failure:
        """The model's complete answer without its reasoning, or why there is none."""
        if isinstance(self.error, str):
            return connection_failure(self.error)
        body = _json_or_none(self.body)
        error = body.get("error") if isinstance(body, dict) else None
        if self.error is not None:
            return http_failure(self.error, known_code(error))
        match body:
            # A gateway that has already sent the status 200 gives the real one in the body.
            case {"error": {"code": int(status)}} if 400 <= status < 600:
                return http_failure(status, known_code(error))
            case _ if error:
                code = known_code(error)
                return http_failure(200, code) if code else NOT_A_COMPLETION
            case {"choices": [{"finish_reason": "error" | "abort"}, *_]}:
                return NOT_A_COMPLETION
            case {"choices": [{"finish_reason": "length" | "model_length" | "max_tokens"}, *_]}:
                return CUT_OFF
            case {"choices": [{"finish_reason": "content_filter" | "refusal"}, *_]}:
                return MISSING
            case {"choices": [{"message": {"content": content}}, *_]}:
                return _answer(_text(content)) or MISSING
            case {"choices": list()}:
                return MISSING
        return NOT_A_COMPLETION

    def model(self) -> str:
        """The model that the server says has answered, or "" if it does not say."""
        match _json_or_none(self.body):
            case {"model": str(name)}:
                return name.strip()
        return ""

    def tokens(self) -> dict[str, int]:
        """The token counts that the server gave."""
        match _json_or_none(self.body):
            case {"usage": dict(usage)}:
                return {name: usage[name] for name in _TOKEN_COUNTS if type(usage.get(name)) is int}
        return {}


def _text(content: Any) -> str:
    """Content is text, or a list of parts of which only those of the type `text` are the answer."""
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(map(_text, parts))
    return ""


def _answer(text: str) -> str:
    """What follows the reasoning, without a code fence around it.

    The answer may quote a closing tag from its input, so reasoning ends at the first tag after which the rest is JSON.
    """
    ends = [tag.end() for tag in islice(_END_OF_REASONING.finditer(text), _MOST_REASONING_BLOCKS)]
    for start in (0, *ends):
        answer = text[start:].strip()
        fenced = _CODE_FENCE.fullmatch(answer)
        if fenced:
            answer = fenced[1].strip()
        if _json_or_none(answer) is not None:
            break
    return answer


def _json_or_none(text: str) -> Any:
    try:
        return parse_json(text)
    except ShapeError:
        return None
