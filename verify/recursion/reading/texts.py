"""A file's texts, while they are being made plain."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from triply.common.errors import located

from ...algebra.tokens import NAME, plain_name, plain_names

BRACKETED = re.compile(rf"({NAME})\s*\[([^\[\]]*)\]")
_BINDER = re.compile(rf",\s*({NAME})\s*=[^=<>,]*?(?:\.\.|…)")


class Line(NamedTuple):
    """A text of the file, `where` it stands, and the first index if it names one."""

    where: str
    text: str
    since: str | None = None


@dataclass
class Notation:
    """The file's texts in the parser's grammar. All other fields are plain names."""

    index: str
    lines: dict[str, list[Line]]  # by the file's key
    definitions: dict[str, str]
    sequences: list[str] = field(default_factory=list)
    horizon: str | None = None
    constant: str | None = None  # of "for some C" or of O(...)
    eventually: bool = False

    @property
    def texts(self) -> list[str]:
        of_lines = [text for lines in self.lines.values() for line in lines for text in (line.text, line.since or "")]
        return [*of_lines, *self.definitions.values()]

    @property
    def running(self) -> set[str]:
        """The index, and the variables of the sums."""
        return {self.index, *(plain_name(name) for text in self.texts for name in _BINDER.findall(text))}

    def rewrite(self, change: Callable[[str], str]) -> None:
        for lines in self.lines.values():
            for place, line in enumerate(lines):
                with located(line.where):
                    lines[place] = Line(line.where, change(line.text), line.since and change(line.since))
        for name, text in self.definitions.items():
            with located(f"define.{name}"):
                self.definitions[name] = change(text)

    def definition_of(self, name: str) -> str | None:
        """Return the defined name that `name[t]` stands for."""
        return next((one for one in (f"{name}_{self.index}", name) if one in self.definitions), None)

    @property
    def indexed_names(self) -> set[str]:
        return {plain_name(name) for text in self.texts for name, _ in BRACKETED.findall(text)}

    def mentioned(self, text: str) -> set[str]:
        """Return the names that a text uses, with `eta_t` for `eta[t+1]`."""
        stand_ins = (self.definition_of(plain_name(name)) for name, _ in BRACKETED.findall(text))
        return plain_names(text) | set(filter(None, stand_ins))
