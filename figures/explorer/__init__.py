"""The interactive explorer. The page's address holds one validated setting, and all that it shows is made from that."""

from .server import serve

__all__ = ["serve"]
