"""Lemma 5.2: how far the random features take F from its twin H."""

from ...algebra.exact import Number, maximum
from ...proof.statements import Inequality, Statement
from ..hypotheses import AS_PRINTED, STANDING
from ..lemma_bounds import printed_mean_square, repaired_mean_square
from ..records import LINEARITY, Step
from ..worlds.scenes import Move, Scene
from ..worlds.witnesses import NOISY, TWO_WEIGHTS

BOUNDS = {
    "slope-bound": "abs(g) <= M",
    "feature-bound": "abs(product) <= phi",
    "kernel-bound": "abs(k) <= kappa",
    "psi-at-least-1": "d <= 1, d_hat <= 1",
}
SIGNS = "d > 0, d_hat > 0, M > 0, phi > 0, kappa > 0"


def _increments(move: Move) -> list[Number]:
    """Return V_i(x) for every i ≤ t and every x."""
    h, gram = move.after.history, move.state.world.gram
    return list((h.a * h.g)[:, None] * (h.feature_d[:, None] * h.products - h.d[:, None] * gram[h.kernel, h.point]))


def _largest_increment(s: Scene) -> tuple[Number, Number]:
    ratios = [abs(v / a) for row, a in zip(_increments(s.now), s.now.after.history.a, strict=True) if a for v in row]
    return maximum(*ratios), (s.world.kappa + s.world.phi) * s.world.M


def _mean_increment(s: Scene) -> tuple[Number, Number]:
    return s.state.mean(lambda move: _increments(move)[-1][0]), 0


def B_sq(s: Scene, *, mended: bool) -> Number:
    """Return B_{1,t}², with a_t^i as printed or `mended` to a_{t−1}^i. The random sum is taken in expectation."""
    total = s.expect(lambda x: x.squares) if mended else s.mean(lambda move: (move.after.history.a[:-1] ** 2).sum())
    return printed_mean_square(s.world, total)


def _largest_mean_square(s: Scene) -> Number:
    return maximum(*(s.expect(lambda x, j=j: (x.history.F - x.H)[j] ** 2) for j in range(s.world.n)))  # type: ignore[misc]


MEAN_SQUARE = Statement(
    "E(F_t − H_t)(x)² ≤ M²φ² E Σ(a_{t−1}^i)², which is at most B² once B has a_{t−1}^i",
    r"\mathbb{E}(F_t-H_t)(x)^2 \le M^2\phi^2\,\mathbb{E}\sum_{i\lt t}(a_{t-1}^i)^2",
    assumes=("one-weight", "rule-block"),
    proofs=(
        Inequality(
            "(a*d*g)^2*(square - 2*k*mean + k^2) <= a^2*M^2*phi^2, M^2*phi^2 <= 4*M^2*(kappa + phi)^2",
            "d > 0, M > 0, phi > 0, kappa > 0, square >= mean^2",
            {"slope-bound": "abs(g) <= M", "feature-bound": "square <= phi^2", "unbiased": "mean = k"}
            | {"psi-at-least-1": "d <= 1"},
            name="variance of one increment",
        ),
    ),
    facts=("martingale increments are orthogonal (here, given all the kernel draws)", LINEARITY),
    sides=lambda s: (_largest_mean_square(s), repaired_mean_square(s.world, s.expect(lambda x: x.squares))),
    whole_runs=True,
)

STEPS = (
    Step(
        "L5.2.first",
        "Lemma 5.2, first inequality",
        Statement(
            "V_i = v ζ − v ξ has |V_i| ≤ |v|φM + |v̂|κM",
            r"|v_t^i\zeta_i(x)-v_t^i\xi_i(x)| \le |v_t^i|\phi M+|\hat v_t^i|\kappa M",
            proofs=(Inequality("abs(a*d*g*product - a*d*g*k) <= abs(a)*(d*phi*M + d_hat*kappa*M)", SIGNS, BOUNDS),),
        ),
        "refuted",
        "slip",
        Statement(
            "V_i = v ζ − v̂ ξ has |V_i| ≤ |v|φM + |v̂|κM",
            r"|v_t^i\zeta_i(x)-\hat v_t^i\xi_i(x)| \le |v_t^i|\phi M+|\hat v_t^i|\kappa M",
            proofs=(Inequality("abs(a*d*g*product - a*d_hat*g*k) <= abs(a)*(d*phi*M + d_hat*kappa*M)", SIGNS, BOUNDS),),
        ),
        note="The second weight in the definition of V_i lacks its hat, perhaps only in the scan.",
    ),
    Step(
        "L5.2.bound",
        "Lemma 5.2, size of an increment",
        Statement(
            "|V_i(x)| ≤ |a_t^i|(κ + φ)M",
            r"|V_i(x)| \le |a_t^i|(\kappa+\phi)M",
            proofs=(Inequality("abs(a*d*g*product - a*d_hat*g*k) <= abs(a)*(kappa + phi)*M", SIGNS, BOUNDS),),
            sides=_largest_increment,
        ),
        depends_on=("L5.2.first",),
        note="It holds with either reading of the second weight.",
    ),
    Step(
        "L5.2.martingale",
        "Lemma 5.2, the increments have mean 0",
        Statement(
            "E[V_i(x) | the past] = 0, for any ψ, ψ̂ ≥ 1",
            r"\mathbb{E}[V_i(x)\mid\text{past}] = 0",
            assumes=STANDING,
            sides=_mean_increment,
            relation="=",
            witnesses=(Scene.of_kernels(TWO_WEIGHTS, 1),),
        ),
        "refuted",
        "missing-hypothesis",
        Statement(
            "E[V_i(x) | the past] = 0, when ψ = ψ̂",
            r"\psi=\hat\psi \implies \mathbb{E}[V_i(x)\mid\text{past}] = 0",
            proofs=(
                Inequality("a*g*(d*mean - d_hat*k) = 0", given={"one-weight": "d = d_hat", "unbiased": "mean = k"}),
            ),
            facts=(LINEARITY,),
            sides=_mean_increment,
            relation="=",
            witnesses=(Scene.of_kernels(TWO_WEIGHTS, 1),),
        ),
        depends_on=("L5.2.bound",),
        needs_reconstruction=True,
        note="The rest of the lemma is left to Dai et al., whose argument needs a martingale. The supplement lets F "
        "and H have different weights, and then the increments are biased.",
    ),
    Step(
        "L5.2",
        "Lemma 5.2, as Lemma A.1(3) uses it",
        Statement(
            "E(F_t − H_t)(x_t)² ≤ B_{1,t}² = 4M²(κ + φ)² Σ_{i<t}(a_t^i)²",
            r"\mathbb{E}|F_t(x_t)-H_t(x_t)|^2 \le B_{1,t}^2 = 4M^2(\kappa+\phi)^2\sum_{i=1}^{t-1}|a_t^i|^2",
            assumes=AS_PRINTED,
            sides=lambda s: (s.expect(lambda x: x.feature_gap), B_sq(s, mended=False)),
            witnesses=(NOISY,),
            whole_runs=True,
        ),
        "refuted",
        "slip",
        MEAN_SQUARE,
        depends_on=("L5.2.bound", "L5.2.martingale"),
        needs_reconstruction=True,
        note="F_t is built from a_{t−1}^i, so B has its index one too high. The lemma's own statement is in the main "
        "text; this is the form in which the supplement applies it.",
    ),
)
