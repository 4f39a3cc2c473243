"""The constants, the audit of the proof, and the recursion checker. The public names are in __init__.pyi."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
