"""The worlds in which printed statements fail. No value here is a result: each is computed on replay."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from triply.simulations import Draw

from ...algebra.exact import sqrt
from .scenes import Scene
from .world import EXACT_FEATURE, ONE, ZERO_OR_TWO, Atom, World, hub, lin

LEGEND = {
    "Lin(m, p, θ)": "one point, m kernels equal to 1, l(u) = −u, ν = 1, exact features and C_q = m^(1/p), so that "
    "every weight is 1/C_q. Lin(64, 6, 3) has a finite p, θν = 3 and 2ν′θ = 5/4: it meets every condition that the "
    "authors could ask for.",
    "Hub(θ)": "one point, one kernel equal to 1, ν = 2/θ, l′(u) = clip(2u/θ − 1, ±1), p = 4, and a feature product of "
    "0 or 2 with equal chance.",
    "Opposed": "two points with one input and labels ±1, l = −yu, k = ν = 1, θ = 3.",
    "Pair": "one point, two kernels equal to 1, p = 2, ν = 1, l′(u) = clip(u − 2, ±1), θ = 9, C_q = 4, and a feature "
    "product of 0 or 2.",
    "Uneven": "one point, kernels 3 and 4, p = 2, ν = 1/20, l′(u) = u − 101/2, so F_* has values (18, 32). H has "
    "values (28, 21), and γ = 1.",
}

MANY = lin(64, 6, 3)
ONE_KERNEL = lin(1, 2, 3)
NOISY = Scene(hub(26), 2)
OVERSHOOT = Scene.of_kernels(lin(1, 2, 4), 1, 1, 1)
TIMID = Scene.of_kernels(lin(1, 2, Fraction(1, 2)), 1, 1, 1)
UNDRAWN = Scene.of_kernels(MANY, 1, 2, 1)
TWO_WEIGHTS = replace(MANY, name="Lin(64, 6, 3) with ψ = 1 for F", feature_weight=ONE)
UNFLOORED = Scene.of_kernels(replace(MANY, name="Lin(64, 6, 3) without the floor", floored=False), 1, 2)
OPPOSED = Scene(
    World("Opposed", ((Atom(ONE, ONE, (ONE, ONE)),),), (ONE / 2, -ONE / 2), 3 * ONE), 2, (Draw(0, 0, 0), Draw(1, 0, 0))
)
PAIR = Scene(World("Pair", (ZERO_OR_TWO,) * 2, (2 / (1 + sqrt(2)),), 9 * ONE, Cq=4 * ONE, curvature=ONE), 2)


def _uneven() -> Scene:
    atoms = tuple((EXACT_FEATURE[0]._replace(scale=k * ONE),) for k in (3, 4))
    world = World("Uneven", atoms, (10 * ONE,), 3 * ONE, ONE / 20, Cq=4 * ONE, largest_slope=100 * ONE, curvature=ONE)
    both = world.start.step(Draw(0, 0, 0)).step(Draw(0, 1, 0))
    ones = np.array([ONE, ONE])
    state = replace(both, a=np.array([28 * ONE / 3, 21 * ONE / 4]), d=ones, feature_d=ones, g=ones)
    return Scene(world, 1, (Draw(0, 0, 0),), state)


UNEVEN = _uneven()
