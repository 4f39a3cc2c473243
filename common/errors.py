"""The one error that bad input raises."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """A setting or a file cannot be used. The message is one line and names the cause."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return the end of a message about an unknown `word`: the nearest known one, or the choices."""
    names = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), names, n=1):
        return f"did you mean '{names[close[0]]}'?"
    return "choose from " + ", ".join(list(names.values())[:12]) + (", ..." if len(names) > 12 else "")


@contextmanager
def located(where: str) -> Iterator[None]:
    """Say in which entry of a file an error arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
