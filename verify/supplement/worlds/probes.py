"""Fixed scenes in which every assumption is evaluated. They are chosen to press against the assumptions."""

import math
from dataclasses import replace
from fractions import Fraction

from triply.simulations import DUAL, Draw

from .scenes import Scene
from .witnesses import WITNESSES
from .world import EXACT_FEATURE, ONE, ZERO, Atom, World, lin


def for_theorem_a(
    world: World, floor: Fraction = ONE, steps: Fraction = ONE * 65 / 64, delay: Fraction = ZERO
) -> World:
    """Return the world with C_q, θ and the offset at these multiples of, or beyond, the least that Theorem A allows."""
    Cq = floor * (math.floor(64 * float(world.max_psi)) + 1) / 64
    c = steps * max(ONE * world.m, world.m * Cq / (2 * (world.q - 1)))
    alpha = 2 * c * (world.q - 1) / (world.m * Cq)
    return replace(world, Cq=Cq, theta=c / world.nu, offset=max(c, alpha) - 1 + delay)


def for_theorem_b(world: World) -> World:
    return replace(world, rule=DUAL, theta=2 / world.nu, offset=ONE)


_RARE = (Atom(ONE / 8, 8 * ONE, (ONE,)), Atom(7 * ONE / 8, ZERO, (ONE,)))  # the features' noise dominates
_FLIPS = (Atom(ONE / 2, ONE, (ONE, -ONE)), Atom(ONE / 2, ONE, (ONE, ONE)))
_SKEWED = (Atom(ONE, ONE / 2, (ONE, ONE / 2)),)

_LINEAR = World("a linear loss", (EXACT_FEATURE,) * 2, (ONE,), ONE, p=math.inf)
_FLAT = World("a nearly flat regulariser", (EXACT_FEATURE,), (ONE,), ONE, p=Fraction(64), curvature=ONE / 16)
_STIFF = World("a stiff loss", (_RARE,) * 2, (ONE / 4,), ONE, p=math.inf, largest_slope=4 * ONE, curvature=4 * ONE)
_SATURATED = World("a saturated slope", (_RARE,), (ONE / 2,), ONE, p=Fraction(4), curvature=8 * ONE)
_ALIKE = World("two like kernels", (_RARE,) * 2, (ONE / 4,), ONE, p=Fraction(4), largest_slope=2 * ONE, curvature=ONE)
_UNLIKE = World("two unlike kernels", (_FLIPS, _SKEWED), (ONE / 2, -ONE / 4), ONE, p=Fraction(3), curvature=ONE)
_SCATTERED = World("two points", (_FLIPS,), (ONE / 2, ONE / 2), ONE, p=Fraction(2))


def _along(world: World, *outcomes: int) -> Scene:
    """Return the scene whose draws have these places among the world's outcomes."""
    draws: list[Draw] = [world.outcomes[place][1] for place in outcomes]
    return Scene(world, len(draws), tuple(draws))


PROBES = (
    *(_along(for_theorem_a(world), 0, 0) for world in (_LINEAR, _FLAT, _STIFF, _SATURATED, _ALIKE, _SCATTERED)),
    _along(for_theorem_a(_LINEAR, steps=4 * ONE), 0),
    _along(for_theorem_a(_STIFF, delay=1000 * ONE), 0, 2),
    _along(for_theorem_a(_UNLIKE), 0, 5, 1),
    *(_along(for_theorem_b(world), 0, 0) for world in (_SATURATED, _ALIKE, _SCATTERED)),
    _along(for_theorem_b(replace(_FLAT, a=(ONE / 2,), curvature=ONE)), 0, 0, 0),
    _along(for_theorem_b(replace(_FLAT, a=(ONE / 2,))), 0, 0),
    _along(for_theorem_b(_UNLIKE), 0, 5, 1),
    _along(for_theorem_b(replace(_SCATTERED, atoms=(EXACT_FEATURE,), a=(ONE,))), 0, 0),
    _along(replace(_SATURATED, theta=2 * ONE), 0, 0, 0),
    _along(replace(_UNLIKE, theta=ONE, Cq=2 * ONE), 0, 5),
    _along(lin(1, 2, 1), 0, 0, 0),
    _along(lin(1, 2, 3), 0, 0),
    _along(replace(lin(1, 2, 1), name="Lin(1, 2, 33/16)", theta=ONE * 33 / 16), 0, 0),
    WITNESSES["second-of-four"],
    WITNESSES["many-at-1"],
)
