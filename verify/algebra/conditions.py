"""Choosing the conditions to state beside a result. It only proposes: the proof is then checked under them."""

from collections.abc import Iterable

from .formulas import Condition, all_of, at_most, defined, less
from .kernel import Kernel


def _plainest(kernel: Kernel, known: tuple[Condition, ...], condition: Condition) -> Condition:
    """Say d > 0 for d ≠ 0 where d cannot be negative."""
    if condition.relation == "!=" and kernel.implies(known, at_most(condition.left, condition.right)):
        return less(condition.left, condition.right)
    return Condition(condition.left, condition.relation, condition.right)


def _evidently_defined(kernel: Kernel, given: tuple[Condition, ...], conditions: list[Condition]) -> list[Condition]:
    """Return the conditions that are defined because of those before them."""
    found: list[Condition] = []
    for condition in conditions:
        if kernel.implies((*given, *found), all_of(defined(condition, {}).domain)):
            found.append(condition)
    return found


def conditions_to_add(
    kernel: Kernel, given: tuple[Condition, ...], wanted: Iterable[Condition]
) -> tuple[Condition, ...] | None:
    """Return few conditions that, with those `given`, imply the wanted ones. It is None unless they can be met.

    Each comes after the conditions that make it defined, so none is hidden in a denominator.
    """
    kept: list[Condition] = []
    for condition in dict.fromkeys(part for whole in wanted for part in (*defined(whole, {}).domain, whole)):
        if not kernel.implies((*given, *kept), condition):
            kept.append(condition)
            if kernel.ask((*given, *kept)).status != "sat":
                return None
    kept = list(dict.fromkeys(_plainest(kernel, (*given, *kept), condition) for condition in kept))
    for condition in tuple(kept):
        others = _evidently_defined(kernel, given, [other for other in kept if other != condition])
        if kernel.implies((*given, *others), condition):
            kept.remove(condition)
    return tuple(kept)
