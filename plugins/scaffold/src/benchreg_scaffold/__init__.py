"""Writing a folder to start from: a new plugin, or one of the manual's examples."""

import lazy_loader

# The public names are those of __init__.pyi. Each is imported on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
