"""(42) to (44): the bounds on the coefficients, and c_t ≤ θ."""

import math
from fractions import Fraction

from ...algebra.exact import Number, maximum, sqrt
from ...proof.statements import Identity, Inequality, Statement
from ..hypotheses import AS_PRINTED, STANDING
from ..records import Step
from ..worlds.scenes import Scene
from ..worlds.witnesses import OVERSHOOT, TIMID, UNDRAWN, UNFLOORED
from ..worlds.world import lin
from .theorems import SQUARES

NEXT_MASS = "abs(1 - c/tau)*mass + theta/tau*d"  # a block's Σ|v^i| after a step that draws it; else it stays
UNIT_WEIGHT = {"psi-at-least-1": "d <= 1"}
C_RANGE = {"c-at-least-1": "c >= 1", "c-at-most-3": "c <= 3"}


def _own(s: Scene) -> tuple[list[Number], list[Number]]:
    """Return |a_{t−1}^i| and 1/ψ_i for the earlier steps that drew the same kernel as step t."""
    history = s.state.history
    same = history.kernel == s.now.draw.kernel
    return list(abs(history.a[same])), list(history.d[same])


def _double_sum(s: Scene) -> Number:
    v = [a * d for a, d in zip(*_own(s), strict=True)]
    return sqrt(sum(x * y for x in v for y in v))


def _largest_coefficient(s: Scene) -> tuple[Number, Number]:
    return maximum(*abs(s.now.after.history.a)), s.world.theta / s.t


def largest_ratios(m: int, c: Fraction, steps: int) -> tuple[float, float]:
    """Return the largest c_t/θ and t·|a_t^i|/θ up to t = `steps`, when θν = c and m kernels of weight 1 take turns."""
    path = Scene.of_kernels(lin(m, math.inf, c), *(t % m + 1 for t in range(steps))).path
    coefficients = (t * max(abs(move.after.history.a)) for t, move in enumerate(path, 1))
    return float(max(move.c for move in path) / c), float(max(coefficients) / c)


def _step_floor(s: Scene) -> tuple[Number, Number]:
    """Both inequalities of (44), as the one that has less room."""
    low, eta, high = s.now.gamma / s.world.Cq, s.now.eta, s.now.gamma
    return (low, eta) if float(eta - low) < float(high - eta) else (eta, high)


CT = Statement(
    "c_t ≤ θ for all t and all draws, when 1 ≤ θν ≤ 3",
    r"1\le\theta\nu\le3 \implies c_t\le\theta",
    proofs=(
        Inequality(f"{NEXT_MASS} <= theta", "theta > 0, d > 0, tau >= 1, mass = 0", UNIT_WEIGHT, name="base case"),
        Inequality(
            f"{NEXT_MASS} <= theta",
            "theta > 0, d > 0, c > 0, tau >= 2, 0 <= mass <= theta",
            UNIT_WEIGHT | C_RANGE,
            name="induction step",
        ),
    ),
    sides=lambda s: (s.now.c, s.world.theta),
    witnesses=(OVERSHOOT, TIMID),
    worlds="1 ≤ θν ≤ 3",
)
COEFFICIENTS = r"|a_t^i| \le \theta/t"
EQ44 = r"\gamma_t/C_q \le \eta_t \le \gamma_t"

STEPS = (
    Step(
        "coefficients",
        "Lemma 8(1) of Dai et al., as used",
        Statement(
            "|a_t^i| ≤ θ/t",
            COEFFICIENTS,
            AS_PRINTED,
            sides=_largest_coefficient,
            witnesses=(Scene.of_kernels(OVERSHOOT.world, 1, 1), Scene.of_kernels(UNDRAWN.world, 1, 2)),
        ),
        "refuted",
        "missing-hypothesis",
        Statement(
            "|a_t^i| ≤ θ/t, with one kernel and 1 ≤ θν ≤ 3",
            r"m=1,\ 1\le\theta\nu\le3 \implies " + COEFFICIENTS,
            ("no-offset",),
            proofs=(
                Inequality(
                    "abs(1 - drawn*c/(t + 1))*a <= theta/(t + 1)",
                    "t >= 1, c > 0, 0 <= a <= theta/t, drawn*(1 - drawn) = 0",
                    {"one-kernel": "drawn = 1"} | C_RANGE,
                    name="induction step from a_t^t = θ/t",
                ),
            ),
            sides=_largest_coefficient,
            witnesses=(Scene.of_kernels(OVERSHOOT.world, 1, 1), TIMID, Scene.of_kernels(UNDRAWN.world, 1, 2)),
            worlds="one kernel",
        ),
        needs_reconstruction=True,
        note="A block that is not drawn does not shrink, and large θν overshoots. Dai et al. have one kernel, and "
        "their own conditions could not be consulted.",
    ),
    Step(
        "coefficients.late",
        "The same, after the overshoot",
        Statement(
            "|a_t^i| ≤ θ/t, with one kernel, θν ≥ 1 and t ≥ θν − 1",
            r"m=1,\ 1\le\theta\nu\le t+1 \implies " + COEFFICIENTS,
            ("one-kernel", "no-offset", "c-at-least-1", "late"),
            sides=_largest_coefficient,
            witnesses=(Scene.of_kernels(OVERSHOOT.world, 1, 1),),
            worlds="one kernel, any θν",
        ),
        "tested",
        ours=True,
    ),
    Step(
        "eq42.definition",
        "(42), first equality",
        Statement(
            "c_t = √(Σ_{i,j} |a^i||a^j|/(ψ_i ψ_j)) = Σ_i |a^i|/ψ_i",
            r"c_t = \sqrt{\sum_{i,j}\frac{|a_{t-1}^i||a_{t-1}^j|}{\hat\psi_i\hat\psi_j}}",
            proofs=(Identity.of("sqrt(total^2 + 2*total*a/psi + (a/psi)^2)^2", "(total + a/psi)^2"),),
            sides=lambda s: (_double_sum(s), s.now.c),
            relation="=",
        ),
        note="By induction on the number of terms.",
    ),
    Step(
        "eq42",
        "(42), first inequality",
        Statement(
            "c_t ≤ θ/(t − 1)·Σ_i 1/ψ_i",
            r"c_t \le \sqrt{\Big(\frac{\theta}{t-1}\Big)^2\sum_{i,j}\frac{1}{\hat\psi_i\hat\psi_j}}",
            (*AS_PRINTED, "t-at-least-2"),
            sides=lambda s: (s.now.c, s.world.theta / (s.t - 1) * sum(_own(s)[1])),
            witnesses=(UNDRAWN,),
        ),
        "refuted",
        "gap",
        CT,
        depends_on=("coefficients", "eq42.definition"),
        needs_reconstruction=True,
        note="An undrawn block does not shrink. The link is not needed: c_t ≤ θ is proved another way.",
    ),
    Step(
        "eq42.psi",
        "(42), second inequality",
        Statement(
            "Σ_i 1/ψ_i ≤ C^{t−1}(r_t), the number of times that r_t was drawn",
            r"\sum_{i,j}\frac{1}{\hat\psi_i\hat\psi_j} \le [C^{t-1}(r_t)]^2",
            proofs=(Inequality("(total + d)^2 <= (count + 1)^2", "0 <= total <= count, d > 0", UNIT_WEIGHT),),
            sides=lambda s: (sum(_own(s)[1]), len(_own(s)[1])),
        ),
        note="By induction on the number of terms.",
    ),
    Step(
        "eq42.count",
        "(42), last inequality",
        Statement(
            "θ·C^{t−1}(r_t)/(t − 1) ≤ θ",
            r"\theta\frac{C^{t-1}(r_t)}{t-1} \le \theta",
            proofs=(
                Inequality(
                    "sqrt((theta/(t - 1))^2*count^2) = theta*count/(t - 1) <= theta",
                    "theta > 0, t >= 1, 0 <= count <= t - 1",
                    {"t-at-least-2": "t >= 2"},
                ),
            ),
            sides=lambda s: (s.world.theta * len(_own(s)[1]) / (s.t - 1), s.world.theta),
        ),
    ),
    Step(
        "ct",
        "c_t ≤ θ",
        Statement("c_t ≤ θ", r"c_t\le\theta", AS_PRINTED, sides=CT.sides, witnesses=(OVERSHOOT, TIMID)),
        "refuted",
        "missing-hypothesis",
        CT,
        depends_on=("eq42.definition", "eq42", "eq42.psi", "eq42.count"),
        needs_reconstruction=True,
        note="It fails on each side of 1 ≤ θν ≤ 3. That range seldom meets 2ν′θ > 1, which forces "
        "θν > p·m^(1/p)/(p − 1): together they allow m ≤ 2 at p = 2, and nothing at p ≤ 3/2.",
    ),
    Step(
        "ct.offset",
        "c_t with an offset",
        Statement(
            "c_t ≤ 1/ν for all t and all draws, when γ_1 ν ≤ 1",
            r"\gamma_1\nu\le1 \implies c_t\le1/\nu",
            proofs=(
                Inequality(
                    f"{NEXT_MASS} <= theta/c",
                    "theta > 0, d > 0, c > 0, tau >= 1, 0 <= mass <= theta/c",
                    UNIT_WEIGHT | {"no-overshoot": "c <= tau"},
                    name="induction step",
                ),
            ),
            sides=lambda s: (s.now.c, 1 / s.world.nu),
            witnesses=(OVERSHOOT,),
            worlds="damped",
        ),
        needs_reconstruction=True,
        ours=True,
    ),
    Step(
        "eq43",
        "(43), the bound on B",
        Statement(
            "E Σ_{i<t}(a_t^i)² ≤ θ²/(t − 1)",
            r"B_{1,t}^2 \le 4M^2(\kappa+\phi)^2\frac{\theta^2}{t-1}",
            (*AS_PRINTED, "t-at-least-2"),
            sides=lambda s: (s.mean(lambda m: (m.after.history.a[:-1] ** 2).sum()), s.world.theta**2 / (s.t - 1)),
            witnesses=(Scene(lin(3, math.inf, 2), 3),),
            whole_runs=True,
        ),
        "refuted",
        "gap",
        SQUARES,
        depends_on=("coefficients", "L5.2"),
        needs_reconstruction=True,
        note="Each block shrinks on only one step in m, so θν must exceed m. Both sides are shown without their "
        "common factor 4M²(κ + φ)².",
    ),
    Step(
        "eq44",
        "(44), the step size",
        Statement("γ/C_q ≤ η ≤ γ", EQ44, (*STANDING, "true-weights"), sides=_step_floor, witnesses=(UNFLOORED,)),
        "refuted",
        "missing-hypothesis",
        Statement(
            "γ/C_q ≤ η ≤ γ, with weights floored at 1/C_q",
            r"1\le\hat\psi\le C_q \implies " + EQ44,
            proofs=(
                Inequality(
                    "gamma/Cq <= gamma*d <= gamma", "gamma > 0, Cq >= 1, d >= 0", UNIT_WEIGHT | {"floor": "d >= 1/Cq"}
                ),
            ),
            sides=_step_floor,
            witnesses=(UNFLOORED,),
        ),
        needs_reconstruction=True,
        note="Without a floor, every block but the first drawn has ψ = ∞ after step 1, and stays 0 for ever. The main "
        "text may well assume such a bound.",
    ),
)
