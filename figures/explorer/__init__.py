"""The interactive explorer: a marimo app over the public functions."""

from .server import serve

__all__ = ["serve"]
