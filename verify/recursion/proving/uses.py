"""Choosing the instances of steps, lemmas and definitions that may bear on a goal. It only proposes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from ...algebra.exact import Undefined
from ...algebra.formulas import Condition, symbols_of
from ...algebra.kernel import Kernel
from ..system import System, accumulations
from ..terms import Ranged, lag, terms_in
from .rules import Place, Use, known_at, permission

MAX_WINDOW = 40  # indices that one case may look at
SECONDS_A_USE, PATIENCE = 0.001, 0.15

Windows = dict[sp.Expr, range]  # an index with no constant term → the offsets from it


def is_trivial(conditions: Iterable[Condition]) -> bool:
    return all(one.left == one.right and one.relation in ("<=", "=") and not one.domain for one in conditions)


@dataclass(frozen=True)
class Nearby:
    """The `facts` and the system's own constraints, around one place."""

    system: System
    kernel: Kernel
    place: Place
    facts: Sequence[Ranged]

    def _widened(self, windows: Windows, indices: Iterable[sp.Expr]) -> Windows:
        """Take in some indices. A window of numbers reaches back to the empty sums, if they are near."""
        wider, earliest = dict(windows), self.system.earliest
        for index in indices:
            offset, anchor = index.as_coeff_Add()
            ends = [int(offset), *wider.get(anchor, range(0))[:1], *wider.get(anchor, range(0))[-1:]]
            ends += [earliest - 1] if anchor == 0 and offset - earliest < MAX_WINDOW else []
            wider[anchor] = range(min(ends), max(ends) + 1)[-MAX_WINDOW - 2 :]
        return wider

    def _instances(self, fact: Ranged, windows: Windows) -> Iterator[Use]:
        if not self.system.varies(fact.symbols):
            yield Use(fact, fact.first)
            return
        offsets = [offset for term in terms_in(fact.symbols) if (offset := lag(term, self.system.t)) is not None] or [0]
        for anchor, window in windows.items():
            for shift in range(window.start - min(offsets), window.stop - max(offsets)):
                yield Use(fact, anchor + shift)

    def _holds(self, need: Condition, assumed: Sequence[Condition]) -> bool:
        gap = sp.expand(need.gap) if need.relation == "<=" else sp.nan
        if gap.is_Integer:
            return bool(gap >= 0)
        if any((slack := gap - bound.gap).is_Integer and slack >= 0 for bound in self.place.bounds):
            return True
        known = known_at(self.system, self.place, assumed if terms_in(need.symbols) else (), [need])
        return replace(self.kernel, patience=PATIENCE).implies(known, need, self.place.wholes)

    def _permitted(self, uses: Iterable[Use]) -> Iterator[Use]:
        assumed: list[Condition] = []
        for use in dict.fromkeys(uses):
            if any(end.gap.is_Integer and end.gap < 0 for end in use.fact.covers(use.at)):
                continue
            try:
                conditions = self.system.at(use.fact.conditions, use.at)
                needs = permission(self.system, self.place, use, self.facts)
            except Undefined:
                continue
            if not is_trivial(conditions) and all(self._holds(need, assumed) for need in needs):
                assumed += conditions
                yield use

    def uses(self, goals: Sequence[Condition], back: int, ahead: int) -> list[Use]:
        """Return the instances whose terms lie from `back` before the goals' terms to `ahead` after them."""
        system = self.system
        windows = self._widened({}, [term.index for term in terms_in(symbols_of(goals))] or [self.place.at])
        for anchor in [anchor for anchor in windows if anchor != 0] or list(windows):
            windows[anchor] = range(windows[anchor].start - back, windows[anchor].stop + ahead)
        stated = [*self.facts, *system.constraints]
        used = (fact for fact in stated if any(self._instances(fact, windows)))
        fixed = (term for fact in used for term in terms_in(fact.symbols) if lag(term, system.t) is None)
        windows = self._widened(windows, [term.index for term in fixed])
        sums = accumulations(symbols_of((*goals, *system.given)).union(*(fact.symbols for fact in stated)))
        facts = [*stated, *(fact for sequence in sums for fact in sequence.facts)]
        found = [use for fact in facts for use in self._instances(fact, windows)]
        self.kernel.budget.spend(SECONDS_A_USE * len(found))
        return list(self._permitted(found))
