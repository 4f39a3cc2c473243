"""What holds instead: Lemma S, Theorems A and A′ for rule `block`, and Theorem B for rule `dual`."""

from collections.abc import Callable
from typing import Any

from ...algebra.exact import Number, maximum, sqrt
from ...proof.statements import Induction, Inequality, Statement
from ..hypotheses import THEOREM_A, THEOREM_B
from ..records import LINEARITY, TRIANGLE, Step
from ..worlds.scenes import Scene
from .lemma_5_2 import MEAN_SQUARE

Sides = Callable[[Scene], tuple[Number, Number]]
ROOT = "(b1 + sqrt(b1^2 + 4*(alpha - 1)*b2))/(2*(alpha - 1))"
POWER_MEANS = "weights with ‖d‖_p = 1 have Σd_r² ≤ ρ = m^max(0, 1 − 2/p)"

LEMMA_S = Statement(
    "If G_{t+1} ≤ (1 − α/τ)G_t + β1·τ^(−3/2)·√G_t + β2/τ², with τ = t + offset, then G_t ≤ max((1 + offset)G_1, R0²)/τ",
    r"G_{t+1} \le \Big(1-\frac{\alpha}{\tau}\Big)G_t+\frac{\beta_1}{\tau^{3/2}}\sqrt{G_t}+\frac{\beta_2}{\tau^2}"
    r"\implies G_t \le \frac{\max\{(1+t_0)G_1,R_0^2\}}{\tau},\quad\tau=t+t_0",
    proofs=(
        Induction(
            {
                "assume": ["b1 >= 0", "b2 >= 0", "offset >= 0"],
                "step": "e[t+1] <= (1 - alpha/tau)*e[t] + b1*tau^(-3/2)*sqrt(e[t]) + b2/tau^2",
                "claim": "e[t] <= max((1 + offset)*e[1], R0^2)/tau",
                "define": {"tau": "t + offset", "R0": ROOT},
            },
            {"alpha-above-1": "alpha > 1", "alpha-below-clock": "alpha <= 1 + offset"},
        ),
    ),
)


def _tau(s: Scene) -> Number:
    return s.t + s.world.offset


def _about(theorem: str) -> Callable[..., Statement]:
    def statement(text: str, latex: str, sides: Sides, **more: Any) -> Statement:
        return Statement(
            text, latex, THEOREM_A if theorem == "A" else THEOREM_B, sides=sides, worlds=f"theorem {theorem}", **more
        )

    return statement


def _recursion(proof: str, quantity: str) -> Sides:
    """Lemma S's premise, with the constants that sympy derives from the proof file."""

    def sides(s: Scene) -> tuple[Number, Number]:
        alpha, beta1, beta2 = (s.constant(proof, name) for name in ("alpha", "beta1", "beta2"))
        now, following = (s.expect(lambda x: getattr(x, quantity), t) for t in (s.t, s.t + 1))
        return following, (1 - alpha / _tau(s)) * now + beta1 / _tau(s) * sqrt(now / _tau(s)) + beta2 / _tau(s) ** 2

    return sides


def _conclusion(proof: str) -> Sides:
    return lambda s: (s.e(s.t + 1), s.constant(proof, "e_bound") / (_tau(s) + 1))


def _start(proof: str, quantity: str) -> Sides:
    return lambda s: ((1 + s.world.offset) * getattr(s.start, quantity), s.constant(proof, "first"))


def _descent_a(s: Scene) -> tuple[Number, Number]:
    w, x, gamma = s.world, s.state, s.now.gamma
    noise = w.L * sqrt(x.gradient_sq * w.s * w.kappa * x.feature_gap)
    curvature = 2 * gamma**2 * w.kappa * w.M**2 * (w.L * w.kappa + w.nu * w.Cq)
    return x.mean(lambda move: move.after.gap), x.gap + gamma / w.m * (noise - x.gradient_sq) + curvature


def _descent_b(s: Scene) -> tuple[Number, Number]:
    w, x, gamma = s.world, s.state, s.now.gamma
    curvature = 2 * (gamma * w.m * w.M) ** 2 * w.kappa / (w.q - 1)
    drift = w.nu * x.bregman - w.L / 4 * x.feature_gap
    return x.mean(lambda move: move.after.bregman), x.bregman - gamma * drift + curvature


a, b = _about("A"), _about("B")

STAYS_BOUNDED = Inequality(
    "abs(1 - x)*norm + x*size*d <= size, x*norm + x*size*d <= 2*x*size",
    "x > 0, 0 <= norm <= size, d > 0",
    {"no-overshoot": "x <= 1", "psi-at-least-1": "d <= 1"},
    name="induction step, with x = γν",
)
A_NORM = Statement(
    "‖h_r‖² ≤ κM²/ν², so a step has norm at most 2γ√κM",
    r"\|h_r\| \le \kappa^{1/2}M/\nu",
    ("slope-bound", "kernel-bound"),
    proofs=(STAYS_BOUNDED,),
    facts=(TRIANGLE,),
    sides=lambda s: (maximum(*s.now.after.history.norms_sq), s.world.kappa * (s.world.M / s.world.nu) ** 2),
    worlds="damped",
)
SQUARES = Statement(
    "E Σ(a_{t−1}^i)² ≤ θ²/((θν/m − 1)τ)",
    r"\mathbb{E}\sum_{i\lt t}(a_{t-1}^i)^2 \le \frac{\theta^2}{(\theta\nu/m-1)(t+t_0)}",
    ("rule-block",),
    proofs=(
        Inequality("1 - 1/m + (1 - x)^2/m <= 1 - x/m", "m >= 1, x > 0", {"no-overshoot": "x <= 1"}, name="mean shrink"),
        Induction(
            {
                "assume": ["e[1] = 0", "m >= 1", "offset >= 0", "c > 0", "theta > 0"],
                "step": "e[t+1] <= (1 - c/m/(t + offset))*e[t] + theta^2/(t + offset)^2",
                "claim": "e[t] <= theta^2/((c/m - 1)*(t + offset))",
            },
            {"c-above-m": "c > m", "no-overshoot": "c <= 1 + offset"},
        ),
    ),
    facts=(LINEARITY,),
    sides=lambda s: (s.expect(lambda x: x.squares), s.world.theta**2 / ((s.world.c / s.world.m - 1) * _tau(s))),
    worlds="damped",
    whole_runs=True,
)
A_ERROR = a(
    "ν(q − 1)‖H_t − F_*‖²/2 ≤ gap",
    r"\tfrac{\nu(q-1)}{2}\|H_t-F_*\|^2 \le J_C(H_t)-J(F_*)",
    lambda s: (s.world.nu * (s.world.q - 1) / 2 * s.state.A, s.state.gap),
)
A_LOWER = a(
    "2ν(q − 1)·gap/C_q ≤ D² = Σ d_r‖∇_r J_C‖²",
    r"2\nu(q-1)\,\mathrm{gap}/C_q \le D^2",
    lambda s: (2 * s.world.nu * (s.world.q - 1) * s.state.gap / s.world.Cq, s.state.gradient_sq),
)
A_UPPER = a(
    "D² ≤ 2Λ·gap, with Λ = ν + Lκs",
    r"D^2 \le 2(\nu+L\kappa s)\,\mathrm{gap}",
    lambda s: (s.state.gradient_sq, 2 * (s.world.nu + s.world.L * s.world.kappa * s.world.s) * s.state.gap),
)
A_DESCENT = a(
    "E[next gap] ≤ gap − (γ/m)D² + (γ/m)D√(sκ)Lε + 2γ²κM²(Lκ + νC_q)",
    r"\mathbb{E}[\mathrm{gap}_{t+1}] \le \mathrm{gap}_t-\tfrac{\gamma}{m}D^2"
    r"+\tfrac{\gamma}{m}D\sqrt{s\kappa}L\varepsilon"
    r"+2\gamma^2\kappa M^2(L\kappa+\nu C_q)",
    _descent_a,
)
A_START = a("G_1 ≤ κM²s/(2ν)", r"G_1 \le \kappa M^2s/(2\nu)", _start("theorem_a", "gap"))
PREMISE = r"G_{t+1} \le (1-\alpha/\tau)G_t+\beta_1\tau^{-3/2}\sqrt{G_t}+\beta_2/\tau^2"
A_RECURSION = a(
    "G_t = E gap meets Lemma S, with the derived constants",
    PREMISE,
    _recursion("theorem_a", "gap"),
    parts=(A_NORM, MEAN_SQUARE, SQUARES, A_LOWER, A_UPPER, A_DESCENT),
    whole_runs=True,
)
A_FORM = r"e_t \le \frac{2R}{\nu(q-1)(t+t_0)},\quad R=\max\Big\{\frac{(1+t_0)\kappa M^2s}{2\nu},R_0^2\Big\}"
THEOREM_A_STATEMENT = a(
    "Theorem A: e_t ≤ 2R/(ν(q − 1)(t + offset))",
    A_FORM,
    _conclusion("theorem_a"),
    parts=(A_RECURSION, A_START, LEMMA_S, A_ERROR),
    whole_runs=True,
)

A_SHORTCUT = Statement(
    "If D² ≥ y², then −D² + Db ≤ −y² + by + b²/4",
    r"D\ge y \implies -D^2+Db \le -y^2+by+b^2/4",
    proofs=(Inequality("-D^2 + D*b <= -y^2 + b*y + b^2/4", "D >= y >= 0, b >= 0"),),
)
A_WEIGHTED = a(
    "E ε² ≤ M²φ²(ρ/m)·E Σ(a_{t−1}^i)²",
    r"\mathbb{E}\varepsilon^2 \le M^2\phi^2\tfrac{\rho}{m}\mathbb{E}\sum_{i\lt t}(a_{t-1}^i)^2",
    lambda s: (
        s.expect(lambda x: x.feature_gap, s.t + 1),
        (s.world.M * s.world.phi) ** 2 * s.world.rho / s.world.m * s.expect(lambda x: x.squares, s.t + 1),
    ),
    facts=(POWER_MEANS,),
    whole_runs=True,
)
TIGHT_RECURSION = a(
    "G_t meets Lemma S, with Theorem A′'s constants",
    PREMISE,
    _recursion("theorem_a_tight", "gap"),
    parts=(A_NORM, A_WEIGHTED, SQUARES, A_LOWER, A_SHORTCUT, A_DESCENT),
    whole_runs=True,
)
TIGHT = a(
    "Theorem A′: the same bound, with smaller β1",
    A_FORM,
    _conclusion("theorem_a_tight"),
    parts=(TIGHT_RECURSION, A_START, LEMMA_S, A_ERROR),
    whole_runs=True,
)

B_NORM = Statement(
    "‖W‖ ≤ m√κM/ν, so a dual step has norm at most 2γm√κM",
    r"\|W_t\|_{2,q^*} \le m\kappa^{1/2}M/\nu",
    proofs=(STAYS_BOUNDED,),
    facts=(TRIANGLE,),
)
B_SQUARES = Statement(
    "Σ(a_{t−1}^i)² ≤ 3/(ν²(t + 1))",
    r"\sum_{i\lt t}(a_{t-1}^i)^2 \le \frac{3}{\nu^2(t+1)}",
    ("rule-dual",),
    proofs=(
        Induction(
            {
                "assume": ["e[1] = 0", "nu > 0"],
                "step": "e[t+1] <= (1 - 2/(t + 1))^2*e[t] + (2/(nu*(t + 1)))^2",
                "claim": "e[t] <= 3/(nu^2*(t + 1))",
            }
        ),
    ),
    sides=lambda s: (s.state.squares, 3 / (s.world.nu**2 * (s.t + 1))),
    worlds="theorem B",
)
B_NOISE = b(
    "E ε² ≤ ρm²M²φ²·Σ(a_{t−1}^i)²",
    r"\mathbb{E}\varepsilon^2 \le \rho m^2M^2\phi^2\sum_{i\lt t}(a_{t-1}^i)^2",
    lambda s: (
        s.expect(lambda x: x.feature_gap, s.t + 1),
        s.world.rho * (s.world.m * s.world.M * s.world.phi) ** 2 * s.now.after.squares,
    ),
    facts=(POWER_MEANS,),
    whole_runs=True,
)
B_ERROR = b(
    "(q − 1)‖H_t − F_*‖²/2 ≤ D_t = Ω*(W_t) + Ω(F_*) − ⟨W_t, F_*⟩",
    r"\tfrac{q-1}{2}\|H_t-F_*\|^2 \le D_t",
    lambda s: ((s.world.q - 1) / 2 * s.state.A, s.state.bregman),
)
B_DESCENT = b(
    "E D_{t+1} ≤ D_t − γ(νD_t − Lε²/4) + 2γ²m²κM²/(q − 1)",
    r"\mathbb{E}D_{t+1} \le D_t-\gamma(\nu D_t-L\varepsilon^2/4)+2\gamma^2m^2\kappa M^2/(q-1)",
    _descent_b,
)
B_START = b("2D_1 ≤ κM²s/ν²", r"2D_1 \le \kappa M^2s/\nu^2", _start("theorem_b", "bregman"))
B_RECURSION = b(
    "E D_t meets Lemma S, with α = 2, β1 = 0 and β2 = R",
    r"\mathbb{E}D_{t+1} \le (1-2/\tau)\mathbb{E}D_t+R/\tau^2",
    _recursion("theorem_b", "bregman"),
    parts=(B_SQUARES, B_NOISE, B_DESCENT),
    whole_runs=True,
)
THEOREM_B_STATEMENT = b(
    "Theorem B: e_t ≤ 2R/((q − 1)(t + 1)), with no floor and no threshold on θ",
    r"e_t \le \frac{2R}{(q-1)(t+1)},\quad "
    r"R=\frac{m^2M^2}{\nu^2}\Big(\frac{8\kappa}{q-1}+\frac{3L\rho\phi^2}{2\nu}\Big)",
    _conclusion("theorem_b"),
    parts=(B_RECURSION, B_START, B_ERROR),
    whole_runs=True,
)

_RECORDS = {
    "lemmaS": ("Lemma S", LEMMA_S),
    "thmA": ("Theorem A", THEOREM_A_STATEMENT),
    "thmA.norm": ("A: the blocks stay bounded", A_NORM),
    "thmA.squares": ("A: the features' noise dies out", SQUARES),
    "thmA.lower": ("A: the gradient is large", A_LOWER),
    "thmA.upper": ("A: the gradient is not too large", A_UPPER),
    "thmA.descent": ("A: one step", A_DESCENT),
    "thmA.recursion": ("A: the recursion", A_RECURSION),
    "thmA.start": ("A: the first gap", A_START),
    "thmA.error": ("A: from the gap to the error", A_ERROR),
    "thmA.tight": ("Theorem A′", TIGHT),
    "thmA.tight.shortcut": ("A′: no upper bound on D", A_SHORTCUT),
    "thmA.tight.weights": ("A′: the weights damp the noise", A_WEIGHTED),
    "thmA.tight.recursion": ("A′: the recursion", TIGHT_RECURSION),
    "thmB": ("Theorem B", THEOREM_B_STATEMENT),
    "thmB.norm": ("B: the dual state stays bounded", B_NORM),
    "thmB.squares": ("B: the coefficients", B_SQUARES),
    "thmB.noise": ("B: the features' noise", B_NOISE),
    "thmB.descent": ("B: one step", B_DESCENT),
    "thmB.recursion": ("B: the recursion", B_RECURSION),
    "thmB.start": ("B: the first distance", B_START),
    "thmB.error": ("B: from the distance to the error", B_ERROR),
}
_IDS = {statement: id for id, (_, statement) in _RECORDS.items()} | {MEAN_SQUARE: "L5.2"}
# Theorem B meets these two lemmas' hypotheses by its schedule, so it depends on them without inheriting those.
_ALSO_USES = {"thmB": ("lemmaS",), "thmB.descent": ("thmB.norm",)}

STEPS = tuple(
    Step(
        id,
        title,
        statement,
        "proved" if statement.proofs else "tested",
        depends_on=(*(_IDS[part] for part in statement.parts), *_ALSO_USES.get(id, ())),
        needs_reconstruction=statement.sides is not None,
        ours=True,
    )
    for id, (title, statement) in _RECORDS.items()
)
