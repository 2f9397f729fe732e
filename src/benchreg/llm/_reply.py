"""What came back from a server, read the same way whether it is fresh or saved."""

from __future__ import annotations

from typing import Any

from attrs import field, frozen

from benchreg import ShapeError, parse_json
from benchreg.llm._outcomes import CUT_OFF, MISSING, NOT_A_COMPLETION, Failure, provider_failure

_TOKEN_COUNTS = ("prompt_tokens", "completion_tokens")


@frozen
class Reply:
    """A response's whole body, or else the error: an HTTP status, or a word for a connection that failed."""

    body: str = field(default="", repr=False)
    error: int | str | None = None

    def content(self) -> str | Failure:
        """The model's complete answer, or why there is none."""
        if self.error is not None:
            return provider_failure(self.error)
        match self._completion():
            case {"error": error} if error:
                return NOT_A_COMPLETION
            case {"choices": [{"finish_reason": "error" | "abort"}, *_]}:
                return NOT_A_COMPLETION
            case {"choices": [{"finish_reason": "length"}, *_]}:
                return CUT_OFF
            case {"choices": [{"finish_reason": "content_filter"}, *_]}:
                return MISSING
            case {"choices": [{"message": {"content": str(content)}}, *_]} if content.strip():
                return content
            case {"choices": list()}:
                return MISSING
        return NOT_A_COMPLETION

    def tokens(self) -> dict[str, int]:
        """The token counts that the server gave."""
        match self._completion():
            case {"usage": dict(usage)}:
                return {name: usage[name] for name in _TOKEN_COUNTS if type(usage.get(name)) is int}
        return {}

    def _completion(self) -> Any:
        try:
            return parse_json(self.body)
        except ShapeError:
            return None
