"""The `triply` command: argument parsing and printing, nothing else."""

from .commands import main

__all__ = ["main"]
