"""Every hypothesis that a statement can make, by the name that `--drop` takes."""

from collections.abc import Callable
from typing import NamedTuple

from ..algebra.exact import Number, power, sign
from .worlds.scenes import Scene


class Hypothesis(NamedTuple):
    text: str
    met: Callable[[Scene], bool] = lambda scene: True  # by default, true of every world as it is built
    bounds: str = ""  # the constant that it is about


def _at_least(left: Number, right: Number) -> bool:
    return sign(left - right) in (0, 1)


def _bound(text: str, constant: str) -> Hypothesis:
    return Hypothesis(text, lambda s: s.world.understated != constant, constant)


HYPOTHESES = {
    "slope-bound": _bound("|l′| ≤ M", "M"),
    "lipschitz": _bound("l is convex and l′ is L-Lipschitz", "L"),
    "kernel-bound": _bound("k_r ≤ κ", "kappa"),
    "feature-bound": _bound("a feature product is at most φ in size", "phi"),
    "unbiased": Hypothesis("a feature product has the kernel as its mean"),
    "psi-at-least-1": Hypothesis("ψ ≥ 1", lambda s: max(s.world.weight_table, default=1) <= 1),
    "predictable": Hypothesis("η_t is fixed before the point is drawn"),
    "one-weight": Hypothesis("F and H use the same weights", lambda s: s.world.feature_weight is None),
    "true-weights": Hypothesis("the weights are those of ℓp-norm MKL", lambda s: not s.world.weight_table),
    "floor": Hypothesis(
        "no weight is below 1/C_q, and C_q ≥ m^(1/p)",
        lambda s: (
            s.world.floored
            and min(s.world.weight_table, default=1) * s.world.Cq >= 1
            and _at_least(s.world.Cq, power(s.world.m, s.world.inverse_p))
        ),
    ),
    "loose-floor": Hypothesis(
        "C_q ≥ max ψ(F_*)", lambda s: all(_at_least(d * s.world.Cq, 1) for d in s.world.optimal_weights)
    ),
    "rule-block": Hypothesis("only the drawn block changes", lambda s: s.world.rule == "block"),
    "rule-dual": Hypothesis(
        "rule dual, with γ_t = 2/(ν(t + 1)) and p < ∞",
        lambda s: (s.world.rule, s.world.c, s.world.offset) == ("dual", 2, 1) and s.world.inverse_p > 0,
    ),
    "no-offset": Hypothesis("γ_t = θ/t", lambda s: s.world.offset == 0),
    "t-at-least-2": Hypothesis("t ≥ 2", lambda s: s.t >= 2),
    "late": Hypothesis("t ≥ θν − 1", lambda s: s.t >= s.world.c - 1),
    "one-kernel": Hypothesis("m = 1", lambda s: s.world.m == 1),
    "c-at-least-1": Hypothesis("θν ≥ 1", lambda s: s.world.c >= 1),
    "c-at-most-3": Hypothesis("θν ≤ 3", lambda s: s.world.c <= 3),
    "c-above-m": Hypothesis("θν > m", lambda s: s.world.c > s.world.m),
    "no-overshoot": Hypothesis("1 + offset ≥ θν", lambda s: 1 + s.world.offset >= s.world.c),
    "threshold": Hypothesis("2ν′θ > 1", lambda s: s.constant("printed", "alpha") > 1),
    "small-alpha": Hypothesis("2ν′θ ≤ 3/2", lambda s: 2 * s.constant("printed", "alpha") <= 3),
    "alpha-above-1": Hypothesis("α > 1", lambda s: s.constant("theorem_a", "alpha") > 1),
    "alpha-below-clock": Hypothesis("α ≤ 1 + offset", lambda s: s.constant("theorem_a", "alpha") <= 1 + s.world.offset),
}

STANDING = ("slope-bound", "lipschitz", "kernel-bound", "feature-bound", "unbiased", "psi-at-least-1")
ALGORITHM = (*STANDING, "rule-block", "one-weight", "true-weights", "floor")
AS_PRINTED = (*ALGORITHM, "no-offset")
THEOREM_A = (*ALGORITHM, "loose-floor", "c-above-m", "no-overshoot", "alpha-above-1", "alpha-below-clock")
THEOREM_B = (*STANDING, "rule-dual", "one-weight", "true-weights")
