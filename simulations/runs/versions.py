"""The versions that decide the numbers."""

import platform
from functools import cache
from importlib.metadata import version


@cache
def library_versions() -> dict[str, str]:
    libraries = ("triply", "numpy", "scipy", "numba")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}
