"""The constants, the audit of the proof, and the recursion checker. The public names are in __init__.pyi."""

import lazy_loader

# Python binds a subpackage to its name when it is first imported. Have that over with, for the name is the function's.
from . import constants

del constants

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
