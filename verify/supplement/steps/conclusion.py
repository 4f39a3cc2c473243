"""(45) to (47): the constants, the recursion and the rate."""

from ...algebra.exact import Number, sqrt
from ...algebra.parser import parse_formula
from ...proof.statements import Identity, Induction, Inequality, Statement
from ..hypotheses import AS_PRINTED
from ..printed import AS_PRINTED as PRINTED_FORMULAS
from ..printed import derive
from ..records import Step
from ..worlds.scenes import Scene
from ..worlds.witnesses import MANY
from ..worlds.world import lin
from .theorems import ROOT, THEOREM_A_STATEMENT

RIGHT_45 = (
    r"\Big(1-\frac{2\nu'\theta}{t}\Big)e_t+\kappa M^2\Big(\frac{\theta}{t}\Big)^2(1+\nu\theta)^2"
    r"+2\kappa^{1/2}L\frac{\theta}{t}\sqrt{4M^2(\kappa+\phi)^2\frac{\theta^2}{t-1}}\sqrt{e_t}"
)
EQ46 = r"e_{t+1} \le \Big(1-\frac{2\nu'\theta}{t}\Big)e_t+\frac{\beta_2}{t^2}+\frac{\beta_1}{t}\sqrt{\frac{e_t}{t}}"
THRESHOLD = {"threshold": "alpha > 1"}
RECURSION = {
    "assume": ["b1 >= 0", "b2 > 0"],
    "step": "e[t+1] <= (1 - alpha/t)*e[t] + b1/t*sqrt(e[t]/t) + b2/t^2",
    "claim": "e[t] <= max(e[1], R0^2)/t",
    "define": {"R0": ROOT},
}


def _derived(name: str) -> Identity:
    return Identity(
        lambda: (getattr(derive(), name), parse_formula(PRINTED_FORMULAS[name]).expression), f"printed {name}"
    )


def _one_step(s: Scene, clock: Number) -> tuple[Number, Number]:
    """(46) has clock = t. (45) has 2(t − 1) under the root, since β1 carries a factor √2."""
    alpha, beta1, beta2 = (s.constant("printed", name) for name in ("alpha", "beta1", "beta2"))
    e = s.e(s.t)
    return s.e(s.t + 1), (1 - alpha / s.t) * e + beta2 / s.t**2 + beta1 / s.t * sqrt(e / clock)


def _rate(s: Scene) -> tuple[Number, Number]:
    return s.e(s.t), s.constant("printed", "R") / s.t


STEPS = (
    Step(
        "eq45.algebra",
        "(41) to (44) give (45)",
        Statement(
            "(41), c_t ≤ θ, (43) and (44) give (45), with ν′ = ν(p − 1)/(2pC_q)",
            r"(41)\text{ to }(44) \implies e_{t+1} \le " + RIGHT_45,
            proofs=(
                Inequality(
                    "1 - eta*nu*(p - 1)/p <= 1 - 2*nu_prime*gamma",
                    "nu > 0, p > 1, Cq >= 1, gamma > 0, eta >= 0",
                    {"floor": "eta >= gamma/Cq"},
                    {"nu_prime": PRINTED_FORMULAS["nu_prime"]},
                ),
                Inequality("(1 + nu*c)^2 <= (1 + nu*theta)^2", "nu > 0, 0 <= c <= theta"),
                Inequality("B <= sqrt(bound)", "B >= 0, B^2 <= bound"),
                _derived("nu_prime"),
            ),
        ),
        depends_on=("eq41", "ct", "eq43", "eq44"),
        note="The text says (37), and means (41).",
    ),
    Step(
        "eq45",
        "(45), for the algorithm",
        Statement(
            "e_{t+1} ≤ (1 − 2ν′θ/t)e_t + κM²(θ/t)²(1 + νθ)² + 2√κ L (θ/t)·√(4M²(κ + φ)²θ²/(t − 1))·√e_t",
            r"e_{t+1} \le " + RIGHT_45,
            (*AS_PRINTED, "t-at-least-2"),
            sides=lambda s: _one_step(s, 2 * (s.t - 1)),
            witnesses=(Scene(MANY, 8),),
            whole_runs=True,
        ),
        "refuted",
        "gap",
        THEOREM_A_STATEMENT,
        depends_on=("eq45.algebra",),
        needs_reconstruction=True,
        note="The algebra is right, but (41) is not.",
    ),
    Step(
        "eq46.algebra",
        "(45) gives (46), β1 and β2",
        Statement(
            "(45) gives (46), with β1 = 4√2·√κ LM(κ + φ)θ² and β2 = κM²(1 + νθ)²θ²",
            r"(45) \implies " + EQ46,
            proofs=(
                Inequality("sqrt(1/(t - 1)) <= sqrt(2)*sqrt(1/t)", "t > 1", {"t-at-least-2": "t >= 2"}),
                _derived("beta1"),
                _derived("beta2"),
            ),
        ),
        depends_on=("eq45",),
        note="It uses 1/(t − 1) ≤ 2/t. The constants that sympy derives are the printed ones.",
    ),
    Step(
        "eq46",
        "(46), for the algorithm",
        Statement(
            "e_{t+1} ≤ (1 − 2ν′θ/t)e_t + β2/t² + (β1/t)√(e_t/t)",
            EQ46,
            AS_PRINTED,
            sides=lambda s: _one_step(s, s.t),
            witnesses=(Scene(MANY, 8),),
            whole_runs=True,
        ),
        "refuted",
        "gap",
        THEOREM_A_STATEMENT,
        depends_on=("eq45", "eq46.algebra"),
        needs_reconstruction=True,
        note="It inherits the gap in (36).",
    ),
    Step(
        "R0",
        "R0 and Q0",
        Statement(
            "R0 is the positive root of (2ν′θ − 1)x² − β1·x − β2",
            r"R_0 = \frac{Q_0+\sqrt{Q_0^2+(2\nu'\theta-1)\beta_2}}{2\nu'\theta-1},\quad Q_0 = \beta_1/2",
            proofs=(
                Inequality(
                    "R0 > 0, (alpha - 1)*R0^2 = 2*Q0*R0 + b2",
                    "Q0 >= 0, b2 > 0, alpha > 0, alpha != 1, Q0^2 + (alpha - 1)*b2 >= 0",
                    THRESHOLD,
                    {"R0": "(Q0 + sqrt(Q0^2 + (alpha - 1)*b2))/(alpha - 1)"},
                ),
                _derived("Q0"),
                _derived("R0"),
            ),
        ),
        severity="missing-hypothesis",
        depends_on=("eq46.algebra",),
        note="It needs 2ν′θ > 1, which the supplement does not state, though the main text may. Every witness "
        "against R and (47) meets it.",
    ),
    Step(
        "R",
        "R, the base case",
        Statement(
            "e_1 ≤ R = max(‖F_*‖, R0²)",
            r"e_1 \le R = \max\{\|F_*\|,R_0^2\}",
            (*AS_PRINTED, "threshold"),
            sides=lambda s: (s.e(1), s.constant("printed", "R")),
            witnesses=(Scene(lin(2048, 11, 3), 1),),
        ),
        "refuted",
        "slip",
        Statement(
            "e_1 ≤ R = max(‖F_*‖², R0²)",
            r"e_1 \le R = \max\{\|F_*\|^2,R_0^2\}",
            proofs=(Inequality("e1 <= max(norm^2, R0^2)", "e1 = (0 - norm)^2"),),
        ),
        depends_on=("R0",),
        note="A square is missing: e_1 = ‖F_*‖².",
    ),
    Step(
        "recursion",
        "Lemma 14 of Dai et al., as used",
        Statement(
            "(46) gives e_t ≤ max(e_1, R0²)/t",
            EQ46 + r"\implies e_t \le \frac{\max\{e_1,R_0^2\}}{t}",
            proofs=(Induction(RECURSION, THRESHOLD),),
        ),
        "refuted",
        "missing-hypothesis",
        Statement(
            "(46) gives e_t ≤ max(e_1, R0²)/t, when 1 < 2ν′θ ≤ 3/2",
            r"1\lt 2\nu'\theta\le\tfrac32,\ (46) \implies e_t \le \frac{\max\{e_1,R_0^2\}}{t}",
            proofs=(Induction(RECURSION, THRESHOLD | {"small-alpha": "alpha <= 3/2"}),),
        ),
        depends_on=("eq46", "R0", "R"),
        note="The first factors 1 − 2ν′θ/t are negative, so a small e_t allows a large e_{t+1}. Here alpha is 2ν′θ. "
        "For larger θ, Lemma S adds an offset.",
    ),
    Step(
        "eq47",
        "(47), the rate",
        Statement(
            "e_t ≤ R/t",
            r"e_t \le R/t",
            (*AS_PRINTED, "threshold"),
            sides=_rate,
            witnesses=(Scene(MANY, 44), Scene(lin(1, 2, 7), 4)),
            whole_runs=True,
        ),
        "refuted",
        "gap",
        THEOREM_A_STATEMENT,
        depends_on=("eq46", "recursion", "R"),
        needs_reconstruction=True,
        note="With one kernel only the constant fails, through the first steps' overshoot. With many the rate fails "
        "too: see eq47.rate.",
    ),
    Step(
        "eq47.rate",
        "No constant mends (47)",
        Statement(
            "In Lin(64, 6, 3), t·e_t grows without bound: e_{t+1}/e_t = 1 − (3/32)/t + O(1/t²)",
            r"(t+1)e_{t+1} \ge \Big(1+\frac{1}{2t}\Big)te_t",
            proofs=(
                Identity.of("1 + ((1 - 3/t)^2 - 1)/64", "1 - (3/32)/t + (9/64)/t^2"),
                Inequality("(t + 1)*(1 + ((1 - 3/t)^2 - 1)/64) >= (1 + 1/(2*t))*t", "t >= 1"),
            ),
            facts=("the product of 1 + 1/(2t) diverges",),
        ),
        depends_on=("eq47",),
        needs_reconstruction=True,
        ours=True,
    ),
)
