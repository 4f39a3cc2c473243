"""Errors that are planted in the audit's proof files, by rule and not by choice."""

import copy
import itertools
from functools import cache
from typing import NamedTuple

import sympy as sp

from triply.verify import STEPS
from triply.verify.algebra.printing import text
from triply.verify.convergence.file import MAX_LINES, MAX_THEOREMS
from triply.verify.supplement.checking import trials
from triply.verify.supplement.statements import File


class Planted(NamedTuple):
    original: object
    change: str
    claim: str

    def __str__(self):
        return f"{self.original.file.name}/{self.original.id}, {self.change}: {self.claim}"


@cache
def proved_lines():
    """Every line that a verdict of `proved` rests on."""
    held = [t for step in STEPS.values() if step.expected != "tested" for t in trials(step)]
    ends = [trial.statement for trial in held if not (trial.witnesses or trial.values or trial.statement.granted)]
    granted = [one for trial in held if trial.statement.granted for one in trial.statement.assumptions]
    return list(dict.fromkeys([*(one for end in ends for one in end.ancestry), *granted]))


def tightened(side, is_larger):
    """Make each term of the larger side a tenth, and each of the smaller side tenfold; a subtracted one the reverse."""
    for term in sp.Add.make_args(side):
        shrinks = is_larger != term.could_extract_minus_sign()
        yield side - term + (term / 10 if shrinks else 10 * term)


def with_a_term_times(side, factor):
    """Multiply each term of each sum in turn, at any depth."""
    yield from (side - term + factor * term for term in sp.Add.make_args(side))
    for total in (part for part in sp.preorder_traversal(side) if part.is_Add and part != side):
        yield from (side.xreplace({total: total - term + factor * term}) for term in total.args)


CHANGES = {
    "tightened": tightened,
    "sign flipped": lambda side, is_larger: with_a_term_times(side, -1),
    "term dropped": lambda side, is_larger: with_a_term_times(side, 0),
}


def errors_in(statement, changes=CHANGES):
    found = {}
    for condition, change in itertools.product(statement.conditions, changes):
        left, right = condition.left, condition.right
        pairs = [(new, right) for new in CHANGES[change](left, False)]
        pairs += [(left, new) for new in CHANGES[change](right, True)]
        for pair in pairs:
            is_a_number = not sp.Tuple(*pair).has(sp.zoo, sp.nan, sp.I)
            if pair != (left, right) and is_a_number and sp.Tuple(*pair).free_symbols:
                found.setdefault(f"{text(pair[0])} {condition.relation} {text(pair[1])}", change)
    return [Planted(statement, change, claim) for claim, change in found.items()]


def _entry(planted, id):
    """Return its kind of line, and an entry that cites what the original does. An assumption cites the original."""
    original, source = planted.original, planted.original.file.source
    owners = (entry for kind in ("steps", "theorems") for entry in source.get(kind, ()))
    if original.role != "assumption":
        kind = f"{original.role}s"
        (entry,) = (entry for entry in source[kind] if entry["id"] == original.id)
    elif original.id in source["assume"]:
        kind, entry = "steps", {"by": [original.id]}
    else:
        entry = next(entry for entry in owners if original.id in entry.get("assume", ()))
        kind = "theorems" if "from" in entry else "steps"
    return kind, {key: value for key, value in entry.items() if key != "invariant"} | {"id": id, "claim": planted.claim}


def as_statements(errors):
    """Yield each error with its statement. Many are read at once, as further lines of their file."""
    for file, group in itertools.groupby(errors, lambda planted: planted.original.file):
        pending = [(planted, *_entry(planted, f"planted-{number}")) for number, planted in enumerate(group)]
        while pending:
            source, batch = copy.deepcopy(file.source), []
            for planted, kind, entry in list(pending):
                if len(source.setdefault(kind, [])) < {"steps": MAX_LINES, "theorems": MAX_THEOREMS}[kind]:
                    source[kind].append(entry)
                    batch.append((planted, entry["id"]))
                    pending.remove((planted, kind, entry))
            read = File(file.name, source)
            yield from ((planted, read.statements[id]) for planted, id in batch)


def in_place(file, id, claim):
    """Return a file in which one line, or one assumption, says something else."""
    source = copy.deepcopy(file.source)
    if id in source["assume"]:
        source["assume"][id] = claim
    for entry in (*source["steps"], *source.get("theorems", ())):
        entry["claim"] = claim if entry["id"] == id else entry["claim"]
    return File(file.name, source)
