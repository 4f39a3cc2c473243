"""The report's first lines, and its notation."""

from collections.abc import Iterator

from triply.verify import Typeset, claim

from .blocks import Block, Bullets, Display, Heading, Strong, Table, joined, paragraph
from .phrases import ById, link

_OBJECTIVE = r"J(F) = \mathbb{E}\,l\Big(\sum_{r=1}^m f_r(x), y\Big) + \frac{\nu}{2}\|F\|_{2,q}^2"
_NORMS = r"\|F\|_{2,q} = \Big(\sum_r \|f_r\|^q\Big)^{1/q},\quad q = \frac{2p}{p + 1}"
SYMBOLS = {
    "m, p, ν": "the number of kernels, the norm on their weights (above 1), and the regulariser's strength",
    "F_t, H_t, F_*": "the iterate made of random features, its twin made of exact kernels, and the optimum",
    "A_t, e_t": "the squared distance ‖H_t − F_*‖², summed over the blocks, and its mean",
    "h_t, k_t": "the drawn block of H_t, and the drawn kernel at the drawn point, k_r(x_t, ·)",
    "l′_F, l′_H, z_t": "the loss's slope at F_t(x_t) and at H_t(x_t), and the difference F_t(x_t) − H_t(x_t)",
    "d_t, ψ̂_t, C_q": "the drawn kernel's weight, its inverse, and the bound on that inverse",
    "γ_t, η_t": "the step θ/(t + t_0), where the supplement has the offset t_0 = 0, and γ_t/ψ̂_t",
    "a_t^i": "the coefficient of step i's term after step t: −γ_i, times 1 − γ_jν for each later step j that drew "
    "the same kernel",
    "c_t": "the sum of |a_{t−1}^i|/ψ̂_i over the earlier steps that drew the same kernel as step t",
    "M, L": "the bound on the loss's slope, and the slope's Lipschitz constant",
    "κ, φ": "the bounds on a kernel, and on a product of two features",
}


def summary(by_id: ById) -> Iterator[Block]:
    refuted = [checked for checked in by_id.values() if checked.printed.verdict == "refuted"]
    independent = [checked for checked in refuted if not checked.needs_reconstruction]
    yield paragraph(
        Strong("The O(1/t) rate survives, but not as printed."),
        " The proof treats one kernel's block of the gradient as the whole of it. With many kernels the printed bound "
        "(47) is false, in its constant and in its rate. Theorem A below proves the rate for the same update, with a "
        "larger θ and an offset in the steps. Theorem B proves it for a dual update, with no condition on θ. The other "
        "errors are unstated hypotheses and slips, and each is mended here.",
    )
    yield paragraph(
        Strong("What rests on our reconstruction."),
        " We had only the supplement, so we reconstructed the algorithm from it. "
        f"Of the {len(refuted)} refuted lines, {len(refuted) - len(independent)} rest on that reconstruction, and are "
        "marked †. The gap at (36) and the failure of (47) are among them. These do not: the closing induction, R_0, "
        "and several slips. In full they are ",
        *joined(map(link, independent)),
        ".",
    )
    yield paragraph(
        "Lemmas 8 and 14 of Dai et al. (2014) could not be consulted, and are judged only as the supplement uses them. "
        "Our copy of the supplement is an OCR text, so a slip may be the scan's."
    )


def notation(by_id: ById) -> Iterator[Block]:
    yield Heading(2, "Notation")
    yield paragraph("A function F has one block f_r for each of m kernels. The objective is")
    yield Display([Typeset("", rf"{_OBJECTIVE},\quad {_NORMS}")])
    yield Table(("symbol", "meaning"), list(SYMBOLS.items()), (0.17, 0.83))
    yield paragraph(
        Strong("The algorithm, as we reconstruct it."),
        " It starts at 0. Step t draws a kernel r, a point x_t and a feature, and sets H_{t+1} = H_t − η_t·g_t. Only "
        "the drawn block changes. F takes the same step, with a product of features for the kernel. The weights are "
        "those of ℓ_p-norm kernel learning at H_t: d_r is proportional to ‖h_r‖^(2/(p + 1)), but at least 1/C_q, with "
        "‖d‖_p = 1. The supplement's three gradients and three terms are",
    )
    rows = (("eq32", "eq38"), ("eq33", "eq39"), ("eq34", "eq40"))
    yield Bullets([joined((claim(by_id[id].printed.statement) for id in row), ", and ") for row in rows])
    yield paragraph(
        "Every inequality is written with its smaller side on the left. The counterexamples are small exact worlds, in "
        "which each mean is a finite sum. Most are ",
        Strong("Lin(m, p, θ)"),
        ": one point, m kernels equal to 1, exact features, l(u) = −u, ν = 1 and C_q = m^(1/p). There every slope is "
        "−1, and every weight and every block of F_* is 1/C_q.",
    )
