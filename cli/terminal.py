"""Writing to the terminal. Results go to standard output and all else to standard error."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

import typer
from rich.console import Console

from triply.common.tables import Cell, for_terminal

COLOURS = {
    "proved": "green",
    "met": "green",
    "tested": "cyan",
    "definition": "cyan",
    "refuted": "red",
    "broken": "red",
    "undecided": "yellow",
}
QUIET_SECONDS = 1.5  # a job that ends sooner shows no progress bar


def _write(text: str, stream: TextIO) -> None:
    """A reader that has left, as `head` does, changes neither the work nor the exit code."""
    try:
        typer.echo(text, stream)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: str = "") -> None:
    _write(text, sys.stdout)


def remark(text: str) -> None:
    _write(text, sys.stderr)


def write_json(value: Any) -> None:
    say(json.dumps(value, allow_nan=False))


def number(value: float | None, digits: int = 4) -> str:
    return "-" if value is None or value != value else f"{value:.{digits}g}"


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table, with each verdict and status in its colour."""
    say(for_terminal(columns, ([Cell(text, COLOURS.get(text)) for text in row] for row in rows)))


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. The bar appears once the job has run for a while."""
    from rich.progress import Progress

    console, start = Console(stderr=True), time.monotonic()
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(title, total=1)

    def advance(share: float) -> None:
        bar.update(task, completed=share)
        if time.monotonic() - start > QUIET_SECONDS:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
