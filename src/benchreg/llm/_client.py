"""Asking a model, and applying the run's policy to what goes wrong."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from benchreg import ContractBreach, Options, ShapeError, count_outcome, count_usage, parse_json
from benchreg.llm._endpoint import Endpoint
from benchreg.llm._outcomes import ANSWERED, PROMPT_CUT, PROVIDER_ERROR, REQUEST_OUTCOMES, UNPARSEABLE, Failure
from benchreg.llm._reply import Reply
from benchreg.llm._request import Prompt, request_body
from benchreg.llm._saved import SavedResponses
from benchreg.llm._truncation import was_truncated

T = TypeVar("T")

_log = logging.getLogger("benchreg")


class Client:
    """One prompt, put to the model that `options` name. Threads may share it.

    `outcomes` names the plugin's own counts, so that a report lists them even where they are zero.
    """

    def __init__(self, prompt: Prompt, options: Options, outcomes: Sequence[str] = ()) -> None:
        self._prompt = prompt
        self._options = options
        self._outcomes = (*REQUEST_OUTCOMES, *outcomes)
        self._warned: dict[Failure, object] = {}
        self._endpoint = Endpoint(options) if options["base_url"] else None
        self._saved = SavedResponses(options["responses"], self._is_provider_error) if options["responses"] else None

    def list_outcomes(self) -> None:
        """Make every count appear in the report. `ask` does this, so call it only for a case that may ask nothing."""
        for outcome in self._outcomes:
            count_outcome(outcome, 0)

    def ask(self, text: str, parse: Callable[[Any], T]) -> T | None:
        """Send `text`, and return what `parse` makes of the answer's JSON. It rejects one by raising `ShapeError`.

        A failure goes to `fail`, so it gives None only where the run counts failures as no output.
        """
        self.list_outcomes()
        request = request_body(self._prompt, self._options, text)
        content = self._content(request, self._reply(request))
        if isinstance(content, str):
            try:
                answer = parse(parse_json(content))
            except ShapeError:
                content = UNPARSEABLE
            else:
                count_outcome(ANSWERED)
                return answer
        self.fail(content)
        return None

    def fail(self, failure: Failure) -> None:
        """Apply the run's policy: refuse the run, or count the failure and return, for the caller to give no output."""
        if failure.always_refuses:
            raise ContractBreach(failure.cause, failure.mend, code=failure.outcome)
        if self._options["on_failure"] == "refuse":
            fix = f"{failure.mend}; or, to count such failures as no output, add --set on_failure=no_output"
            raise ContractBreach(failure.cause, fix, code=failure.outcome)
        count_outcome(failure.outcome)
        first = object()
        if self._warned.setdefault(failure, first) is first:
            _log.warning("Counted as no output (%s): %s. To fix it, %s.", failure.outcome, failure.cause, failure.mend)

    def _content(self, request: dict[str, Any], reply: Reply) -> str | Failure:
        prompt = "\n".join(message["content"] for message in request["messages"])
        if not self._options.get("trust_context") and was_truncated(prompt, reply.tokens().get("prompt_tokens", 0)):
            return PROMPT_CUT
        return reply.content()

    def _is_provider_error(self, request: dict[str, Any], reply: Reply) -> bool:
        content = self._content(request, reply)
        return isinstance(content, Failure) and content.outcome == PROVIDER_ERROR

    def _reply(self, request: dict[str, Any]) -> Reply:
        saved = self._saved
        reply = saved and (saved.reusable(request) if self._endpoint else saved.replay(request))
        if reply:
            count_usage("saved_responses_used")
            return reply
        assert self._endpoint is not None
        reply = self._endpoint.send(request)
        count_usage("requests")
        for name, amount in reply.tokens().items():
            count_usage(name, amount)
        return saved.save(request, reply) if saved else reply
