"""The worlds in which printed statements fail. No value here is a result: each is computed on replay."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from triply.simulations import Draw

from ...algebra.exact import sqrt
from .scenes import Scene
from .world import EXACT_FEATURE, ONE, ZERO_OR_TWO, Atom, World, hub, lin

LEGEND = {
    "Lin(m, p, θ)": "one point, m kernels equal to 1, l(u) = −u, ν = 1, exact features and C_q = m^(1/p), so that "
    "every weight is 1/C_q. Lin(64, 6, 3) has a finite p, θν = 3 and 2ν′θ = 5/4: it meets every condition on θ that "
    "the printed proof needs.",
    "Hub(θ)": "one point, one kernel equal to 1, ν = 2/θ, l′(u) = clip(2u/θ − 1, ±1), p = 4, and a feature product of "
    "0 or 2 with equal chance.",
    "Opposed": "two points with one input and labels ±1, l = −yu, k = ν = 1, θ = 3.",
    "Pair": "one point, two kernels equal to 1, p = 2, ν = 1, l′(u) = clip(u − 2, ±1), θ = 9, C_q = 4, and a feature "
    "product of 0 or 2.",
    "Flip": "two points, one kernel, θ = 1 and slope −1. The product between the points is −1 with chance 1/4 and "
    "otherwise 1, so κ = φ = 1. F has ψ = 1, and H has ψ̂ = 4.",
    "Quarter": "Lin(1, 2, 3) with its kernel equal to 1/4.",
    "Uneven": "one point, kernels 3 and 4, p = 2, ν = 1/20, l′(u) = u − 101/2, so F_* has values (18, 32). H has "
    "values (28, 21), and γ = 1.",
}

MANY = lin(64, 6, 3)
FOUR = lin(4, 2, 1)
_OVERSHOOTING = lin(1, 2, 4)
_OPPOSED = World("Opposed", ((Atom(ONE, ONE, (ONE, ONE)),),), (ONE / 2, -ONE / 2), 3 * ONE)
_PAIR = World("Pair", (ZERO_OR_TWO,) * 2, (2 / (1 + sqrt(2)),), 9 * ONE, Cq=4 * ONE, curvature=ONE)
_FLIPPING = (Atom(ONE / 4, ONE, (ONE, -ONE)), Atom(3 * ONE / 4, ONE, (ONE, ONE)))
_TWO_WEIGHTS = World("Flip", (_FLIPPING,), (ONE / 2, ONE / 2), ONE, weight_table=(ONE / 4,), feature_weight=ONE)
_QUARTER = World("Quarter", ((Atom(ONE, ONE / 4, (ONE,)),),), (ONE,), 3 * ONE)


def _uneven() -> Scene:
    atoms = tuple((EXACT_FEATURE[0]._replace(scale=k * ONE),) for k in (3, 4))
    world = World("Uneven", atoms, (10 * ONE,), ONE, ONE / 20, Cq=4 * ONE, largest_slope=100 * ONE, curvature=ONE)
    both = world.start.step(Draw(0, 0, 0)).step(Draw(0, 1, 0))
    ones = np.array([ONE, ONE])
    state = replace(both, a=np.array([28 * ONE / 3, 21 * ONE / 4]), d=ones, feature_d=ones, g=ones, t=1)
    return Scene(world, 1, initial=state)


WITNESSES = {
    "two-weights": Scene.of_kernels(_TWO_WEIGHTS, 1),
    "noisy": Scene(hub(26), 2),
    "second-kernel": Scene.of_kernels(MANY, 1, 2),
    "undrawn": Scene.of_kernels(MANY, 1, 2, 1),
    "uneven": _uneven(),
    "first-step": Scene.of_kernels(lin(1, 2, 3), 1),
    **{f"many-at-{t}": Scene(MANY, t) for t in (1, 8, 44)},
    "overshoot-twice": Scene.of_kernels(_OVERSHOOTING, 1, 1),
    "overshoot": Scene.of_kernels(_OVERSHOOTING, 1, 1, 1),
    "timid": Scene.of_kernels(lin(1, 2, Fraction(1, 2)), 1, 1, 1),
    "three-kernels": Scene(lin(3, math.inf, 2), 3),
    "very-many": Scene(lin(2048, 11, 3), 1),
    "long-steps": Scene(lin(1, 2, 7), 4),
    "opposed": Scene(_OPPOSED, 2, (Draw(0, 0, 0), Draw(1, 0, 0))),
    "small-kernel": Scene.of_kernels(_QUARTER, 1),
    "pair": Scene(_PAIR, 2),
    "same-of-four": Scene.of_kernels(FOUR, 1, 1),
    "second-of-four": Scene.of_kernels(FOUR, 1, 2),
}

# Where a statement is first tried when one of its hypotheses is dropped.
WITHOUT_A_HYPOTHESIS = (
    *(WITNESSES[name] for name in ("overshoot", "timid", "overshoot-twice", "second-of-four", "two-weights")),
    Scene.of_kernels(replace(FOUR, name="Lin(4, 2, 1) without the floor", floored=False), 1, 2),
)
