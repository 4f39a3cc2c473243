"""Lemma 5.3 from (32) to (41): one step of the algorithm."""

import sympy as sp

from ...algebra.exact import Number, sqrt
from ...algebra.formulas import positive
from ...proof.statements import Identity, Inequality, Statement, dot
from ..hypotheses import ALGORITHM, AS_PRINTED
from ..lemma_bounds import printed_noise_square, printed_step_square
from ..records import LINEARITY, REPRODUCING, Step
from ..worlds.scenes import Move, Scene
from ..worlds.witnesses import MANY, ONE_KERNEL, UNEVEN
from .lemma_5_2 import B_sq
from .lemma_a_1 import SIGN_LINE
from .theorems import THEOREM_A_STATEMENT

STRONG = "½‖·‖²_{2,q} is (q − 1)-strongly convex in ‖·‖_{2,q}, which is at least ‖·‖, for 1 < q ≤ 2"
OPTIMAL = "a μ-strongly convex J has ⟨H − F_*, ∇J(H)⟩ ≥ μ‖H − F_*‖²"
EXPANDED = "+\\eta_t^2\\mathcal{M}_t{}+2\\eta_t\\mathcal{N}_t+2\\eta_t\\mathcal{R}_t"


def _modulus(s: Scene) -> Number:
    return s.world.nu * (1 - s.world.inverse_p) / 2


def _noise_terms(move: Move) -> Number:
    return move.eta**2 * move.M + 2 * move.eta * (move.N + move.R)


def _drift(move: Move) -> Number:
    return 2 * move.eta * move.along(move.g_bar)


def _contracted(s: Scene, move: Move) -> Number:
    return (1 - 2 * move.eta * _modulus(s)) * move.state.A


def _regulariser_slope() -> tuple[sp.Expr, sp.Expr]:
    """Differentiate ½‖H‖²_{2,q} in one block's norm x, where the other blocks' powers sum to `rest`."""
    x, rest, q, whole = map(positive, ("x", "rest", "q", "whole"))
    derivative = ((x**q + rest) ** (2 / q) / 2).diff(x).subs(x**q + rest, whole**q)
    return derivative, (whole / x) ** (2 - q) * x


def _step_41(s: Scene) -> tuple[Number, Number]:
    w, gamma = s.world, s.world.gamma(s.t)
    noise = s.mean(lambda move: gamma**2 * printed_step_square(w, move.c))
    features = 2 * gamma * sqrt(printed_noise_square(w, B_sq(s, mended=False), s.e(s.t)))
    return s.e(s.t + 1), s.mean(lambda move: _contracted(s, move)) + noise + features


STEPS = (
    Step(
        "eq32",
        "(32), the step taken",
        Statement(
            "H_{t+1} = H_t − η_t g_t, with g_t = l′(F_t(x_t))·k_r(x_t, ·) + νψh_r",
            r"g_t = l'(F_t(x_t),y_t)k_{r_t}(x_t,\cdot)+\nu\hat\psi_th_{r_t},\quad H_{t+1} = H_t-\eta_tg_t",
            ("rule-block",),
            proofs=(Identity.of("h - gamma/psi*(g*k + nu*psi*h)", "(1 - gamma*nu)*h - gamma*g*k/psi"),),
            sides=lambda s: (
                s.now.along((s.state.history.stored - s.now.after.history.stored)[s.now.draw.kernel]),
                s.now.eta * s.now.along(s.now.g),
            ),
            relation="=",
        ),
        needs_reconstruction=True,
    ),
    Step(
        "eq33",
        "(33), the gradient in one block",
        Statement(
            "the regulariser's gradient in block r is νψh_r, with ψ = (‖H‖_{2,q}/‖h_r‖)^(2−q)",
            r"\nabla_r\tfrac{\nu}{2}\|H\|_{2,q}^2 = \nu\hat\psi h_r",
            proofs=(Identity(_regulariser_slope),),
            facts=("the gradient of ‖h‖ is h/‖h‖", REPRODUCING),
        ),
        needs_reconstruction=True,
        note="Where a floor binds, it is the gradient of the floored regulariser.",
    ),
    Step(
        "eq34",
        "(34), the mean gradient",
        Statement(
            "ḡ_t = E[ĝ_t] = E[l′(H_t(x_t))·k_r(x_t, ·)] + νψh_r",
            r"\bar g_t = \mathbb{E}_{D_t}[\hat g_t] = "
            r"\mathbb{E}_{D_t}[l'(H_t(x_t),y_t)k_{r_t}(x_t,\cdot)]+\nu\hat\psi_th_{r_t}",
            proofs=(
                Inequality(
                    "share*(x1 + psi1*h) + (1 - share)*(x2 + psi2*h) = share*x1 + (1 - share)*x2 + psi1*h",
                    "0 < share < 1",
                    {"predictable": "psi1 = psi2"},
                ),
            ),
            facts=(LINEARITY,),
            sides=lambda s: (s.state.mean(lambda m: m.along(m.g_hat)), s.state.mean(lambda m: m.along(m.g_bar))),
            relation="=",
        ),
        depends_on=("eq33",),
    ),
    Step(
        "eq35",
        "(35), the expansion",
        Statement(
            "A_{t+1} = A_t + η²𝓜_t − 2η⟨H_t − F_*, ḡ_t⟩ + 2η𝓝_t + 2η𝓡_t",
            r"A_{t+1} = A_t-2\eta_t\langle H_t-F_*,\bar g_t\rangle" + EXPANDED,
            ("rule-block",),
            proofs=(
                Identity.of(
                    dot("<error> - eta*<g>", "<error> - eta*<g>"),
                    f"error_error + eta^2*g_g - 2*eta*{dot('<error>', '<bar>')}"
                    f" + 2*eta*{dot('<error>', '<bar> - <hat>')} + 2*eta*{dot('<error>', '<hat> - <g>')}",
                ),
            ),
            sides=lambda s: (s.now.after.A, s.state.A - _drift(s.now) + _noise_terms(s.now)),
            relation="=",
        ),
        depends_on=("eq32", "eq33", "eq34"),
        needs_reconstruction=True,
        note="It describes the algorithm only if the undrawn blocks stay as they are.",
    ),
    Step(
        "convexity",
        "Strong convexity",
        Statement(
            "J is ν(p − 1)/(2p)-strongly convex",
            r"J \text{ is } \tfrac{\nu(p-1)}{2p}\text{-strongly convex}",
            proofs=(
                Inequality(
                    "1 < q <= 2, nu*(p - 1)/(2*p) <= nu*(q - 1), q - 1 = (p - 1)/(p + 1)",
                    "nu > 0, p > 1",
                    define={"q": "2*p/(p + 1)"},
                ),
            ),
            facts=(STRONG,),
        ),
        needs_reconstruction=True,
        note="It is not sharp: ν(p − 1)/(p + 1) holds.",
    ),
    Step(
        "eq36",
        "(36), the drift",
        Statement(
            "ν(p − 1)/(2p)·‖H_t − F_*‖² ≤ ⟨H_t − F_*, ḡ_t⟩",
            r"\langle H_t-F_*,\bar g_t\rangle \ge \frac{\nu(p-1)}{2p}\|H_t-F_*\|^2",
            AS_PRINTED,
            sides=lambda s: (_modulus(s) * s.state.A, s.now.along(s.now.g_bar)),
            witnesses=(Scene.of_kernels(MANY, 1, 2),),
        ),
        "refuted",
        "gap",
        THEOREM_A_STATEMENT,
        depends_on=("convexity", "eq34"),
        needs_reconstruction=True,
        note="Strong convexity bounds the whole gradient, but ḡ_t is one block of it. With one kernel it is right.",
    ),
    Step(
        "eq36.averaged",
        "(36), averaged over the kernel",
        Statement(
            "0 ≤ E_r[η⟨H − F_*, ḡ⟩] for every H",
            r"\mathbb{E}_r[\eta\langle H-F_*,\bar g\rangle] \ge 0 \text{ for every } H",
            (*ALGORITHM, "loose-floor"),
            sides=lambda s: (0, s.state.mean(_drift) / 2),
            witnesses=(UNEVEN,),
        ),
        "refuted",
        "gap",
        THEOREM_A_STATEMENT,
        depends_on=("eq36",),
        needs_reconstruction=True,
        note="This is not printed: it is the weakest form of the obvious repair, so no constant mends (36) for p < ∞. "
        "The step γ/ψ_r weighs the blocks unequally, and the mean distance can grow to first order. The witness is a "
        "state, not a run. Theorem A tracks the objective instead.",
    ),
    Step(
        "eq37",
        "(37), the contraction",
        Statement(
            "A_{t+1} ≤ (1 − ην(p − 1)/p)A_t + η²𝓜_t − 2η⟨H_t − F_*, ḡ_t⟩ + 2η𝓝_t + 2η𝓡_t",
            r"A_{t+1} \le \Big(1-\frac{\eta_t\nu(p-1)}{p}\Big)A_t-2\eta_t\langle H_t-F_*,\bar g_t\rangle" + EXPANDED,
            AS_PRINTED,
            sides=lambda s: (s.now.after.A, _contracted(s, s.now) - _drift(s.now) + _noise_terms(s.now)),
            witnesses=(Scene.of_kernels(ONE_KERNEL, 1),),
        ),
        "refuted",
        "slip",
        Statement(
            "With one kernel, A_{t+1} ≤ (1 − ην(p − 1)/p)A_t + η²𝓜_t + 2η𝓝_t + 2η𝓡_t",
            r"m=1:\quad A_{t+1} \le \Big(1-\frac{\eta_t\nu(p-1)}{p}\Big)A_t" + EXPANDED,
            ("true-weights",),
            proofs=(
                Inequality(
                    "A - 2*eta*drift + rest <= (1 - eta*nu*(p - 1)/p)*A + rest",
                    "A >= 0, eta > 0, nu > 0, p > 1, whole >= nu*(p - 1)/(2*p)*A",
                    {"one-kernel": "drift = whole"},
                ),
            ),
            facts=(STRONG, OPTIMAL),
            sides=lambda s: (s.now.after.A, _contracted(s, s.now) + _noise_terms(s.now)),
            witnesses=(Scene.of_kernels(MANY, 1),),
            worlds="one kernel, true weight",
        ),
        depends_on=("eq35", "eq36"),
        note="The ḡ term is kept after it has been used. (41) goes on without it.",
    ),
    Step(
        "eq38",
        "(38), 𝓜_t",
        Statement(
            "𝓜_t = ‖g_t‖² = l′²k(x_t, x_t) + 2l′νψh_r(x_t) + ν²ψ²‖h_r‖²",
            r"\mathcal{M}_t = \|g_t\|^2",
            proofs=(Identity.of(dot("g*<k> + w*<h>", "g*<k> + w*<h>"), "g^2*k_k + 2*g*w*h_k + w^2*h_h"),),
            facts=(REPRODUCING,),
        ),
        depends_on=("eq32",),
        note="A definition. What is checked is the form in which the engine measures it.",
    ),
    Step(
        "eq39",
        "(39), 𝓝_t",
        Statement(
            "𝓝_t = ⟨H_t − F_*, ḡ_t − ĝ_t⟩ does not involve the regulariser",
            r"\mathcal{N}_t = \langle H_t-F_*,\bar g_t-\hat g_t\rangle",
            proofs=(Identity.of(dot("<error>", "(<mean> + w*<h>) - (g*<k> + w*<h>)"), "error_mean - g*error_k"),),
        ),
        depends_on=("eq33", "eq34"),
        note="A definition. What is checked is the form in which the engine measures it.",
    ),
    Step("eq40", "(40), 𝓡_t", SIGN_LINE, depends_on=("eq32", "eq33"), note="A definition, written out."),
    Step(
        "eq41",
        "(41), in expectation",
        Statement(
            "e_{t+1} ≤ (1 − ην(p − 1)/p)e_t + κM²γ²(1 + νc_t)² + 2γ√κ L B √e_t",
            r"e_{t+1} \le \Big(1-\frac{\eta_t\nu(p-1)}{p}\Big)e_t+\kappa M^2\gamma_t^2(1+\nu c_t)^2"
            r"+2\gamma_t\kappa^{1/2}LB_{1,t}\sqrt{e_t}",
            AS_PRINTED,
            sides=_step_41,
            witnesses=(Scene(MANY, 1),),
            whole_runs=True,
        ),
        "refuted",
        "gap",
        THEOREM_A_STATEMENT,
        depends_on=("eq37", "A1.1", "A1.2", "A1.3"),
        needs_reconstruction=True,
        note="It inherits the gap in (36). η_t and c_t are random, and are taken in expectation.",
    ),
)
