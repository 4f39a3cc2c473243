"""Lemma A.1, with each line of its proof, and (48)."""

from ...algebra.exact import Number, sqrt
from ...proof.statements import Identity, Inequality, Statement, dot
from ..hypotheses import AS_PRINTED
from ..lemma_bounds import printed_noise_square, printed_step_square
from ..records import GRAM, LINEARITY, REPRODUCING, Step
from ..worlds.scenes import Move, Scene
from ..worlds.witnesses import NOISY, ONE_KERNEL, OPPOSED, PAIR
from .lemma_5_2 import MEAN_SQUARE, B_sq

SIZES = {"slope-bound": "abs(g) <= M", "kernel-bound": "k_k <= root_kappa^2"}
POSITIVE = "M > 0, root_kappa > 0, k_k >= 0"


def _unit(s: Scene) -> Number:
    return s.world.kappa * s.world.M**2


def _mixed(s: Scene) -> Number:
    return _unit(s) * (s.now.eta + s.world.nu * s.now.gamma * s.now.c) ** 2


TRIANGLE_LINE = Statement(
    "𝓜_t ≤ (‖ξ‖ + νψ‖h_r‖)²",
    r"\mathcal{M}_t \le (\|\xi_t\|+\nu\hat\psi_t\|h_{r_t}\|)^2",
    proofs=(
        Inequality(
            f"{dot('<xi> + w*<h>', '<xi> + w*<h>')} <= (x + w*y)^2",
            "x >= 0, y >= 0, w >= 0, xi_xi = x^2, h_h = y^2, h_xi^2 <= h_h*xi_xi",
        ),
    ),
    facts=(GRAM,),
    sides=lambda s: (s.now.M, (abs(s.now.slope) * sqrt(s.now.k) + s.world.nu / s.now.d * sqrt(s.now.h_sq)) ** 2),
)
XI_LINE = Statement(
    "‖ξ‖² ≤ κM²",
    r"\|\xi_t\| \le \kappa^{1/2}M",
    proofs=(Inequality(f"{dot('g*<k>', 'g*<k>')} <= root_kappa^2*M^2", POSITIVE, SIZES),),
    facts=(REPRODUCING,),
    sides=lambda s: (s.now.slope**2 * s.now.k, _unit(s)),
)
NORM_LINE = Statement(
    "‖h_r‖² ≤ κM²c_t²",
    r"\|h_{r_t}\|^2 \le \kappa M^2\sum_{i,j}|\hat v^i_{t-1}||\hat v^j_{t-1}| = \kappa M^2c_t^2",
    proofs=(
        Inequality(
            "v*w*g*g2*k <= kappa*M^2*abs(v)*abs(w)",
            "k^2 <= k_k*k2_k2, k_k >= 0, k2_k2 >= 0",
            {"slope-bound": "abs(g) <= M, abs(g2) <= M", "kernel-bound": "k_k <= kappa, k2_k2 <= kappa"},
            name="bound on one term of the double sum",
        ),
    ),
    facts=(GRAM,),
    sides=lambda s: (s.now.h_sq, _unit(s) * s.now.c**2),
)
COMBINED_LINE = Statement(
    "η²𝓜_t ≤ κM²η²(1 + νψc_t)² = κM²(η + νγc_t)²",
    r"\eta_t^2\mathcal{M}_t \le \kappa M^2\eta_t^2(1+\nu\hat\psi_tc_t)^2 = \kappa M^2(\eta_t+\nu\gamma_tc_t)^2",
    proofs=(
        Inequality("(x + w*y)^2 <= u^2*(1 + w*c)^2", "0 <= x <= u, 0 <= y <= u*c, w >= 0, c >= 0"),
        Identity.of("(gamma/psi)^2*(1 + nu*psi*c)^2", "(gamma/psi + nu*gamma*c)^2"),
    ),
    parts=(TRIANGLE_LINE, XI_LINE, NORM_LINE),
    sides=lambda s: (s.now.eta**2 * s.now.M, _mixed(s)),
)
LAST_LINE = Statement(
    "κM²(η + νγc_t)² ≤ γ²κM²(1 + νc_t)²",
    r"\kappa M^2(\eta_t+\nu\gamma_tc_t)^2 \le \gamma_t^2\kappa M^2(1+\nu c_t)^2",
    proofs=(
        Inequality(
            "(gamma*d + nu*gamma*c)^2 <= gamma^2*(1 + nu*c)^2",
            "gamma > 0, d > 0, nu > 0, c >= 0",
            {"psi-at-least-1": "d <= 1"},
        ),
    ),
    sides=lambda s: (_mixed(s), s.now.gamma**2 * printed_step_square(s.world, s.now.c)),
)
PART_1 = Statement(
    "η²𝓜_t ≤ γ²κM²(1 + νc_t)²",
    r"\eta_t^2\mathcal{M}_t \le \gamma_t^2\kappa M^2(1+\nu c_t)^2",
    parts=(COMBINED_LINE, LAST_LINE),
    sides=lambda s: (s.now.eta**2 * s.now.M, s.now.gamma**2 * printed_step_square(s.world, s.now.c)),
)

CENTRED = Inequality(
    "share*eta1*(mean - x1) + (1 - share)*eta2*(mean - x2) = 0",
    "0 < share < 1, mean = share*x1 + (1 - share)*x2",
    {"predictable": "eta1 = eta2"},
    name="mean over any split of the points in two",
)
CENTRED_LINE = Statement(
    "E[𝓝_t | the past, r_t] = 0",
    r"\mathbb{E}[\mathcal{N}_t\mid\mathcal{D}^{t-1},r^t,\omega^t] = 0",
    proofs=(CENTRED,),
    facts=(LINEARITY,),
    sides=lambda s: (s.state.mean(lambda move: move.N * (move.draw.kernel == s.now.draw.kernel)), 0),
    relation="=",
)


def _noise_factor(s: Scene) -> Number:
    return sqrt(s.world.kappa) * s.world.L


def _after_schwarz(s: Scene) -> Number:
    return _noise_factor(s) * sqrt(s.expect(lambda x: x.feature_gap) * s.e(s.t))


def _printed_bound(s: Scene, *, mended: bool) -> Number:
    return sqrt(printed_noise_square(s.world, B_sq(s, mended=mended), s.e(s.t)))


def _eta_R(move: Move) -> Number:
    return move.eta * move.R


SIGN_LINE = Statement(
    "𝓡_t = ⟨H_t − F_*, [l′(H_t(x_t)) − l′(F_t(x_t))] k_r(x_t, ·)⟩",
    r"\mathcal{R}_t = \langle H_t-F_*,[l'(H_t(x_t),y_t)-l'(F_t(x_t),y_t)]k_{r_t}(x_t,\cdot)\rangle",
    proofs=(Identity.of(dot("<error>", "(gH*<k> + w*<h>) - (gF*<k> + w*<h>)"), dot("<error>", "(gH - gF)*<k>")),),
    sides=lambda s: (s.now.R, s.now.slope_gap * s.now.along(s.now.section)),
    relation="=",
)
CAUCHY_LINE = Statement(
    "𝓡_t² ≤ |l′(F_t(x_t)) − l′(H_t(x_t))|²·‖k_r(x_t, ·)‖²·A_t",
    r"|\mathcal{R}_t| \le |l'(F_t(x_t),y_t)-l'(H_t(x_t),y_t)|\,\|k_{r_t}(x_t,\cdot)\|\,\|H_t-F_*\|",
    proofs=(Inequality(f"{dot('<error>', 'gap*<k>')}^2 <= gap^2*k_k*error_error", "error_k^2 <= error_error*k_k"),),
    facts=(GRAM,),
    sides=lambda s: (s.now.R**2, s.now.slope_gap**2 * s.now.k * s.state.A),
)
LIPSCHITZ_LINE = Statement(
    "|l′(F_t(x_t)) − l′(H_t(x_t))|²·‖k_r(x_t, ·)‖² ≤ κL²|F_t(x_t) − H_t(x_t)|²",
    r"|l'(F_t(x_t),y_t)-l'(H_t(x_t),y_t)|\,\|k_{r_t}(x_t,\cdot)\| \le \kappa^{1/2}L\,|F_t(x_t)-H_t(x_t)|",
    proofs=(
        Inequality(
            "gap^2*k_k <= kappa*L^2*difference^2",
            "k_k >= 0, L >= 0, kappa > 0",
            {"lipschitz": "abs(gap) <= L*abs(difference)", "kernel-bound": "k_k <= kappa"},
        ),
    ),
    sides=lambda s: (s.now.slope_gap**2 * s.now.k, s.world.kappa * (s.world.L * s.now.difference) ** 2),
)
SCHWARZ_LINE = Statement(
    "E[|F_t − H_t|·‖H_t − F_*‖] ≤ √(E|F_t − H_t|²)·√(E‖H_t − F_*‖²)",
    r"\mathbb{E}[|F_t-H_t|\,\|H_t-F_*\|] \le \sqrt{\mathbb{E}|F_t-H_t|^2}\sqrt{\mathbb{E}\|H_t-F_*\|^2}",
    proofs=(Inequality("x_y <= sqrt(x_x)*sqrt(y_y)", "x_x >= 0, y_y >= 0, x_y^2 <= x_x*y_y"),),
    facts=(GRAM,),
    sides=lambda s: (
        s.mean(lambda move: abs(move.difference) * sqrt(move.state.A)),
        sqrt(s.expect(lambda x: x.feature_gap) * s.e(s.t)),
    ),
    whole_runs=True,
)
B_LINE = Statement(
    "√κ L √(E|F_t − H_t|²)·√(E A_t) ≤ √κ L B √e_t, with a_{t−1}^i in B",
    r"\kappa^{1/2}L\sqrt{\mathbb{E}|F_t-H_t|^2}\sqrt{\mathbb{E}A_t} \le \kappa^{1/2}LB_{1,t}\sqrt{e_t}",
    proofs=(
        Inequality(
            "factor*sqrt(square)*sqrt(e) <= factor*B*sqrt(e)", "factor >= 0, B >= 0, 0 <= square <= B^2, e >= 0"
        ),
    ),
    parts=(MEAN_SQUARE,),
    sides=lambda s: (_after_schwarz(s), _printed_bound(s, mended=True)),
    whole_runs=True,
)
STEP_SIZE_LINE = Statement(
    "E[η𝓡_t] ≤ γ E|𝓡_t|",
    r"\mathbb{E}[\eta_t\mathcal{R}_t] \le \gamma_t\mathbb{E}|\mathcal{R}_t|",
    proofs=(Inequality("gamma*d*R <= gamma*abs(R)", "gamma > 0, d > 0", {"psi-at-least-1": "d <= 1"}),),
    facts=(LINEARITY,),
    sides=lambda s: (s.mean(_eta_R), s.world.gamma(s.t) * s.mean(lambda move: abs(move.R))),
    whole_runs=True,
)
PART_3 = Statement(
    "E[η𝓡_t] ≤ γ√κ L B √e_t, with B² = 4M²(κ + φ)² E Σ(a_{t−1}^i)²",
    r"\mathbb{E}[\eta_t\mathcal{R}_t] \le \gamma_t\kappa^{1/2}LB_{1,t}\sqrt{e_t},\quad "
    r"B_{1,t}^2 = 4M^2(\kappa+\phi)^2\,\mathbb{E}\sum_{i\lt t}(a_{t-1}^i)^2",
    parts=(STEP_SIZE_LINE, SIGN_LINE, CAUCHY_LINE, LIPSCHITZ_LINE, SCHWARZ_LINE, B_LINE),
    sides=lambda s: (s.mean(_eta_R), s.world.gamma(s.t) * _printed_bound(s, mended=True)),
    whole_runs=True,
)


def _printed_part_3(text: str, *, mended: bool) -> Statement:
    return Statement(
        text,
        r"\mathbb{E}[\eta_t\mathcal{R}_t] \le \kappa^{1/2}LB_{1,t}\sqrt{\mathbb{E}[A_t]}",
        AS_PRINTED,
        sides=lambda s: (s.mean(_eta_R), _printed_bound(s, mended=mended)),
        witnesses=(NOISY,),
        whole_runs=True,
    )


def _kernel_norm(text: str, latex: str, bound: str) -> Statement:
    proof = Inequality(f"norm <= {bound}", "norm > 0, kappa > 0", {"kernel-bound": "norm^2 <= kappa"})
    return Statement(text, r"\|k_{r_t}(x_t,\cdot)\| \le " + latex, proofs=(proof,), facts=(REPRODUCING,))


STEPS = (
    Step(
        "A1.1",
        "Lemma A.1(1)",
        Statement(
            "η²𝓜_t ≤ κM²(1 + νc_t)²",
            r"\eta_t^2\mathcal{M}_t \le \kappa M^2(1+\nu c_t)^2",
            AS_PRINTED,
            sides=lambda s: (s.now.eta**2 * s.now.M, printed_step_square(s.world, s.now.c)),
            witnesses=(Scene.of_kernels(ONE_KERNEL, 1),),
        ),
        "refuted",
        "slip",
        PART_1,
        depends_on=("A1.1.triangle", "A1.1.xi", "A1.1.norm", "A1.1.combined", "A1.1.last"),
        note="The factor γ_t² is missing. (41) uses the lemma with it, so nothing later suffers.",
    ),
    Step("A1.1.triangle", "A.1(1), triangle inequality", TRIANGLE_LINE, depends_on=("eq38",)),
    Step("A1.1.xi", "A.1(1), size of the loss term", XI_LINE),
    Step("A1.1.norm", "A.1(1), size of the block", NORM_LINE, note="The printed û is read as v̂."),
    Step("A1.1.combined", "A.1(1), combined", COMBINED_LINE, depends_on=("A1.1.triangle", "A1.1.xi", "A1.1.norm")),
    Step(
        "A1.1.last",
        "A.1(1), last inequality",
        Statement(
            "κM²(η + νγc_t)² ≤ γ²κM²(1 + νc_t)",
            r"\kappa M^2(\eta_t+\nu\gamma_tc_t)^2 \le \gamma_t^2\kappa M^2(1+\nu c_t)",
            AS_PRINTED,
            sides=lambda s: (_mixed(s), s.now.gamma**2 * _unit(s) * (1 + s.world.nu * s.now.c)),
            witnesses=(OPPOSED,),
        ),
        "refuted",
        "slip",
        LAST_LINE,
        depends_on=("A1.1.combined",),
        note="A square is missing. With it the lemma is tight: this witness meets it with equality.",
    ),
    Step(
        "A1.2",
        "Lemma A.1(2)",
        Statement(
            "E[η𝓝_t] ≤ 0",
            r"\mathbb{E}[\eta_t\mathcal{N}_t] \le 0",
            proofs=(CENTRED,),
            facts=(LINEARITY,),
            sides=lambda s: (abs(s.mean(lambda move: move.eta * move.N)), 0),
            whole_runs=True,
        ),
        depends_on=("A1.2.first", "A1.2.centred"),
        note="It holds with equality.",
    ),
    Step(
        "A1.2.first",
        "A.1(2), first inequality",
        Statement(
            "E[η𝓝_t] ≤ E[γ𝓝_t]",
            r"\mathbb{E}[\eta_t\mathcal{N}_t] \le \mathbb{E}[\gamma_t\mathcal{N}_t]",
            proofs=(CENTRED,),
            facts=(LINEARITY,),
            sides=lambda s: (s.mean(lambda move: move.eta * move.N), s.mean(lambda move: move.gamma * move.N)),
            whole_runs=True,
        ),
        depends_on=("eq39",),
        note="𝓝_t has no sign, so η ≤ γ does not give this. It is true because both sides are 0.",
    ),
    Step("A1.2.centred", "A.1(2), conditional mean", CENTRED_LINE, depends_on=("eq34", "eq39")),
    Step(
        "A1.3",
        "Lemma A.1(3)",
        _printed_part_3("E[η𝓡_t] ≤ √κ L B_{1,t} √(E A_t)", mended=False),
        "refuted",
        "slip",
        PART_3,
        depends_on=("L5.2", "A1.3.sign", "A1.3.cauchy", "A1.3.lipschitz", "A1.3.schwarz", "A1.3.last", "eq48"),
        needs_reconstruction=True,
        note="The factor γ_t is missing, and B has its index one too high.",
    ),
    Step(
        "A1.3.gamma",
        "A.1(3), with only B mended",
        _printed_part_3("E[η𝓡_t] ≤ √κ L B √(E A_t), with a_{t−1}^i in B", mended=True),
        "refuted",
        "slip",
        PART_3,
        depends_on=("L5.2",),
        needs_reconstruction=True,
        note="This is not printed: it shows that the missing γ_t matters on its own. (41) and (48) have it.",
    ),
    Step(
        "A1.3.sign",
        "A.1(3), the difference of gradients",
        Statement(
            "E𝓡_t = E⟨H_t − F_*, [l′(F_t(x_t)) − l′(H_t(x_t))] k_r(x_t, ·)⟩",
            r"\mathbb{E}\mathcal{R}_t = "
            r"\mathbb{E}\langle H_t-F_*,[l'(F_t(x_t),y_t)-l'(H_t(x_t),y_t)]k_{r_t}(x_t,\cdot)\rangle",
            AS_PRINTED,
            sides=lambda s: (s.mean(lambda move: move.R), s.mean(lambda m: -m.slope_gap * m.along(m.section))),
            relation="=",
            witnesses=(NOISY,),
            whole_runs=True,
        ),
        "refuted",
        "slip",
        SIGN_LINE,
        depends_on=("eq40",),
        note="The sign is reversed. The next line takes absolute values, so it does no harm.",
    ),
    Step("A1.3.cauchy", "A.1(3), first Cauchy–Schwarz", CAUCHY_LINE, depends_on=("A1.3.sign",)),
    Step("A1.3.lipschitz", "A.1(3), Lipschitz slope", LIPSCHITZ_LINE, depends_on=("A1.3.kernel",)),
    Step(
        "A1.3.kernel",
        "A.1(3), norm of a kernel section",
        _kernel_norm("‖k_r(x, ·)‖ ≤ κ", r"\kappa", "kappa"),
        "refuted",
        "slip",
        _kernel_norm("‖k_r(x, ·)‖ ≤ √κ", r"\kappa^{1/2}", "sqrt(kappa)"),
        note="Only the remark has κ. The displayed lines use √κ.",
    ),
    Step("A1.3.schwarz", "A.1(3), second Cauchy–Schwarz", SCHWARZ_LINE),
    Step(
        "A1.3.last",
        "A.1(3), last step",
        Statement(
            "√κ L √(E|F_t − H_t|²)·√(E A_t) = √κ L B_{1,t} √(E‖A_t‖²)",
            r"\kappa^{1/2}L\sqrt{\mathbb{E}|F_t-H_t|^2}\sqrt{\mathbb{E}\|H_t-F_*\|^2} = "
            r"\kappa^{1/2}LB_{1,t}\sqrt{\mathbb{E}\|A_t\|^2}",
            AS_PRINTED,
            sides=lambda s: (
                _after_schwarz(s),
                _noise_factor(s) * sqrt(B_sq(s, mended=False) * s.expect(lambda x: x.A**2)),
            ),
            relation="=",
            witnesses=(NOISY,),
            whole_runs=True,
        ),
        "refuted",
        "slip",
        B_LINE,
        depends_on=("L5.2", "A1.3.schwarz"),
        needs_reconstruction=True,
        note="It should be an inequality, with A_t for ‖A_t‖² and the mended B.",
    ),
    Step(
        "eq48",
        "(48), first inequality",
        Statement(
            "E[η𝓡_t] ≤ γ E[𝓡_t]",
            r"\mathbb{E}[\eta_t\mathcal{R}_t] \le \gamma_t\mathbb{E}[\mathcal{R}_t]",
            AS_PRINTED,
            sides=lambda s: (s.mean(_eta_R), s.world.gamma(s.t) * s.mean(lambda move: move.R)),
            witnesses=(PAIR,),
            whole_runs=True,
        ),
        "refuted",
        "slip",
        STEP_SIZE_LINE,
        depends_on=("eq44",),
        needs_reconstruction=True,
        note="𝓡_t has no sign. The lines before bound |𝓡_t|, so the end of (48) stands, as the repair of A1.3.",
    ),
)
