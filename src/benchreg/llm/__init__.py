"""Language models as systems under test, behind any endpoint that speaks the chat completions protocol.

A plugin owns its `Prompt` and its parser, declares its extractor with `llm_extractor`, and asks through a `Client`.
"""

import lazy_loader

# The public names are those of __init__.pyi. Each is imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
