"""Proposing goals from which another one follows at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from ..algebra.formulas import Condition, at_most, linear_parts
from ..algebra.vectors import Mean, Norm, summands
from .facts import Cited, Fact, Triangle
from .model import Setting, as_scalar


class Detour(NamedTuple):
    """The solver is to get the goal from these `goals` and `facts`."""

    goals: list[Condition]
    facts: tuple[Fact, ...] = ()


def _without_perturbations(setting: Setting, goal: Condition, citable: Sequence[Cited]) -> Iterator[Detour]:
    """For ‖u + c·n‖ ≤ R, where ‖n‖ ≤ B is known, propose ‖u‖ ≤ R − |c|·B."""
    whole = goal.left.args[0]
    shares = {part: share for share, part in summands(setting.canonical(whole), setting.vectors)}
    for bound in (fact.condition for fact in citable if isinstance(fact.condition.left, Norm)):
        small = bound.left.args[0]
        for size, part in summands(small, setting.vectors):
            if (
                part in shares
                and not goal.right.has(part)
                and (rest := setting.canonical(whole - shares[part] / size * small))
            ):
                scale = shares[part] / size
                nearer = at_most(
                    Norm(rest), goal.right - (-scale if scale.could_extract_minus_sign() else scale) * bound.right
                )
                yield Detour([nearer], (Triangle(rest, small, scale),))


def detours(setting: Setting, goal: Condition, citable: Sequence[Cited]) -> Iterator[Detour]:
    goal = as_scalar(setting, goal)
    left, right = goal.left, goal.right
    if goal.relation == "=":
        yield Detour([replace(goal, relation="<="), replace(goal, left=right, relation="<=", right=left)])
        return
    scale, main = left.as_independent(Norm, as_Add=False)
    if isinstance(main, Norm):
        yield Detour([replace(goal, left=left**2, right=sp.factor_terms(right) ** 2)])
    if isinstance(left, Norm):
        yield from _without_perturbations(setting, goal, citable)
    if isinstance(main, Mean) and isinstance(main.args[0], Norm):
        yield Detour([replace(goal, left=scale**2 * Mean(main.args[0] ** 2), right=right**2)])
    if goal.gap.has(Mean) and not setting.is_random(goal.gap):
        inside = [side.replace(Mean, lambda of: Mean(of) if setting.is_vector(of) else of) for side in (left, right)]
        yield from [Detour([replace(goal, left=inside[0], right=inside[1])])] if inside != [left, right] else []


def bounds_on_powers(setting: Setting, goal: Condition, citable: Sequence[Cited]) -> Iterator[Condition]:
    """From η ≤ γ propose η² ≤ γ², for each power of a random number in a goal."""
    for power in sorted(goal.gap.atoms(sp.Pow), key=sp.default_sort_key):
        for bound in (fact.condition for fact in citable if power.base in setting.random):
            parts = linear_parts(bound.gap, {power.base}) or {}
            if power.base in parts and (edge := -parts.get(sp.S.One, 0) / parts[power.base]) != 0:
                yield from (at_most(power, edge**power.exp), at_most(edge**power.exp, power))
