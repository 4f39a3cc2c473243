"""What the steps and the theorems of a proof file may cite."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from triply.common.errors import InputError, located, suggestion

from .file import THEOREM, ProofFile, TheoremEntry
from .model import Sequence, Theorem


def _refuse_uncitable(cites: Iterable[str], citable: Collection[str], later: Collection[str]) -> None:
    for cited in (cited for cited in cites if cited not in citable):
        fault = "does not come before it" if cited in later else f"is unknown; {suggestion(cited, citable)}"
        raise InputError(f"it cites {cited}, which {fault}")


def check_steps(file: ProofFile, assumed: Collection[str], functions: Collection[str]) -> None:
    """A step may cite an earlier one only if it makes all of that one's own assumptions."""
    ids = [step.id for step in file.steps]
    for place, step in enumerate(file.steps):
        with located(f"step {step.id}"):
            if step.id in (*assumed, *ids[:place], THEOREM):
                raise InputError("its id is taken")
            for taken in (key for key in step.assume if key in (*assumed, *ids)):
                raise InputError(f"the name of its assumption {taken} is taken")
            _refuse_uncitable(step.by or (), [*assumed, *functions, *step.assume, *ids[:place]], ids)
            for cited in (one for one in file.steps[:place] if one.id in (step.by or ())):
                if not cited.assume.items() <= step.assume.items():
                    raise InputError(f"it cites {cited.id}, so it should assume all that {cited.id} does")


def shared(file: ProofFile, key: str) -> Any:
    """Return what the theorems say under a key that holds for the whole file."""
    values = {getattr(entry, key) for entry in file.all_theorems}
    if len(values) > 1:
        raise InputError(f"theorems: they should all have the same {key}")
    return values.pop()


def _all_assumed(entry: TheoremEntry, earlier: Mapping[str, Theorem]) -> dict[str, str]:
    assumed = dict(entry.assume)
    for key, text in (pair for id in entry.cites if id in earlier for pair in earlier[id].assumed.items()):
        if assumed.setdefault(key, text) != text:
            raise InputError(f"{key} is the name of two different assumptions")
    return assumed


def read_theorems(file: ProofFile, assumed: Collection[str], sequences: Mapping[str, Sequence]) -> tuple[Theorem, ...]:
    """A theorem may cite assumptions, steps with no assumptions of their own, and in `from`, earlier theorems."""
    lines = [*assumed, *(step.id for step in file.steps)]
    ids = [entry.id for entry in file.all_theorems]
    theorems: dict[str, Theorem] = {}
    for entry in file.all_theorems:
        with located(entry.id):
            if entry.id in theorems or (entry.id in lines and entry.id != THEOREM):
                raise InputError("its id is taken")
            _refuse_uncitable(entry.cites, [*lines, *theorems], ids)
            _refuse_uncitable(entry.by or (), lines, ())
            for step in file.steps:
                if step.assume and step.id in (*entry.cites, *(entry.by or ())):
                    raise InputError(f"it cites {step.id}, which has assumptions of its own; move them to [assume]")
            for name in (name for name in entry.sequences if name not in sequences):
                raise InputError(f"{name} is not among the [sequences]; {suggestion(name, sequences)}")
            own = {name: one for name, one in sequences.items() if name in (entry.sequences or sequences)}
            theorems[entry.id] = Theorem(entry, own, _all_assumed(entry, theorems))
    return tuple(theorems.values())
