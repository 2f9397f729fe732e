"""The options that every language-model extractor has, and its declaration to the host."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import partial
from operator import itemgetter

from benchreg import Extractor, Option, Options, UsageError, digest

KEY_VARIABLE = "OPENAI_API_KEY"

_URL = r"(?i)https?://[^\x00-\x20\x7f]+\s*"

_operational = partial(Option, affects_result=False)

OPTIONS = (
    Option("model", "The model's name, as its server knows it. Required."),
    _operational("base_url", "The endpoint, such as http://127.0.0.1:8080/v1. There is no default.", "address"),
    Option("responses", "A folder of saved responses, to reuse and add to. Without base_url, replay them.", "path"),
    Option(
        "on_failure",
        "Whether a failed answer refuses the run, or is counted and scored as no output.",
        default="refuse",
        choices=("refuse", "no_output"),
    ),
    Option("temperature", "The sampling temperature.", "number", default=0, minimum=0),
    Option("max_tokens", "The longest answer, in tokens.", "integer", default=2048, minimum=1),
    Option("seed", "The sampling seed, for a server that takes one.", "integer"),
    Option(
        "response_format",
        "How structured output is asked for. The answer is parsed as strictly with each.",
        default="json_schema",
        choices=("json_schema", "json_object", "none"),
    ),
    Option("extra_body", "A JSON object of further request fields. A null removes a field."),
    Option("trust_context", "Accept answers whose prompt token count suggests that the prompt was cut.", "flag"),
    _operational("concurrency", "How many requests each worker sends at once.", "integer", 4, minimum=1, maximum=256),
    _operational("request_timeout", "Seconds to wait for an answer.", "number", 120, minimum=0.01, maximum=86_400),
    _operational("retries", "Further tries after a time-out or a busy server.", "integer", 2, minimum=0, maximum=100),
    _operational("api_key_env", "The environment variable that holds the key.", default=KEY_VARIABLE),
    _operational("api_key_command", "A command that prints a short-lived key. It runs again on expiry.", "secret"),
    _operational("api_key_header", "The header that carries the key, such as api-key, in place of Authorization."),
    _operational("proxy", "The URL of an HTTP proxy through which to reach base_url.", "secret"),
)
_GUIDELINES = Option("guidelines", "A text file of your team's definitions. It is added to the prompt.", "path")


def llm_extractor(
    task: str,
    *,
    prompt: str,
    load: str,
    name: str = "llm",
    summary: str = "",
    options: Sequence[Option] = (),
    version: str | None = None,
    guidelines: bool = False,
) -> Extractor:
    """Declare an extractor for `task` that asks a language model, with the shared options and `options` of its own.

    `prompt` and `load` are "module:name" references, to a `Prompt` and to a function from the options' values to the
    extractor. Neither is imported until the extractor is run. `name`, `summary` and `version` are as in `Extractor`.
    With `guidelines`, it has the option of that name, for `read_guidelines`, and the report records the text's digest.
    """
    if guidelines:
        options = (*options, _GUIDELINES)
    return Extractor(
        name,
        task,
        load=load,
        summary=summary,
        version=version,
        options=(*OPTIONS, *options),
        concurrency=itemgetter("concurrency"),
        endpoint=_endpoint,
        forwards_to=_forwards_to,
        identity=partial(_identity, prompt, guidelines),
        check_outcomes=_check_outcomes,
    )


def _endpoint(options: Options) -> str | None:
    """The host asks this once, before any work and in the user's own process, so saving responses starts here."""
    _check(options)
    if not options["base_url"]:
        return None
    if options["responses"]:
        import logging

        from benchreg.llm._saved import begin_run

        logging.getLogger("benchreg").warning("Saved responses hold source text. Keep them as you keep the data.")
        begin_run(options["responses"])
    address: str = (options["proxy"] or options["base_url"]).strip()
    return address


def _forwards_to(options: Options) -> str | None:
    from benchreg.llm._forwarding import is_forwarded

    url = options["base_url"]
    if not url:
        return None
    is_local = _is_loopback(url) and not options["proxy"]
    local_url = url if is_local else None
    if is_forwarded(options["model"], local_url):
        return "Ollama's cloud service"
    return None


def _check_outcomes(counts: Mapping[str, int]) -> None:
    from benchreg.llm._outcomes import check_answered

    check_answered(counts)


def _identity(prompt: str, has_guidelines: bool, options: Options) -> Options:
    from pkgutil import resolve_name

    from benchreg.llm._request import identity, read_guidelines

    _check(options)
    try:
        declared = resolve_name(prompt)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"The plugin's reference {prompt!r} cannot be imported: {error}") from None
    recorded = identity(declared, options)
    if has_guidelines and options["guidelines"]:
        recorded["guidelines_digest"] = digest(read_guidelines(options))
    return recorded


def _check(options: Options) -> None:
    if not (options["model"] or "").strip():
        raise UsageError("A language model needs its name: add --set model=NAME.")
    if options["base_url"] is None:
        if options["responses"] is None:
            raise UsageError(
                "There is no default endpoint: add --set base_url=URL, or --set responses=FOLDER to replay saved ones."
            )
    elif not re.fullmatch(_URL, options["base_url"]):
        raise UsageError("The option base_url takes an http or https URL, such as http://127.0.0.1:8080/v1.")
    elif options["proxy"]:
        if not re.fullmatch(_URL, options["proxy"]):
            raise UsageError("The option proxy takes an http or https URL, such as http://proxy.example.org:3128.")
        # The host asks for --allow-network by the address that is connected to, which is then the proxy's.
        if _is_loopback(options["proxy"]) and not _is_loopback(options["base_url"]):
            raise UsageError(
                "A proxy on loopback would carry the text off this machine without --allow-network. "
                "Name the proxy by its network address, and add --allow-network."
            )
    if not re.fullmatch(r"[A-Za-z0-9_-]*", options["api_key_header"] or ""):
        raise UsageError("The option api_key_header takes the name of a header, such as api-key.")


def _is_loopback(url: str) -> bool:
    from ipaddress import ip_address
    from urllib.parse import urlsplit

    try:
        host = urlsplit(url.strip()).hostname or ""
        address = ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
