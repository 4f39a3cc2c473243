"""Each line that is drawn, against its formula written out here."""

import numpy as np
import pytest
from support import small

from triply.figures import draw
from triply.simulations import simulate

KAPPA, PHI, M, L, NU, THETA, OFFSET, CQ, P, KERNELS = 1, 2, 0.7, 1, 0.5, 400, 250, 8, 2, 2


@pytest.fixture(scope="module")
def run():
    return simulate(small(loss="huber", delta=M, theta=THETA, offset=OFFSET))


def lines(name, source=None, **options):
    """Return, for each panel, the x and y of each labelled line."""
    return [
        {line.get_label(): line.get_data() for line in ax.lines}
        for ax in draw(name, source, **options).axes
        if ax.lines
    ]


def are(panel, *expected):
    drawn = [np.nan_to_num(y) for _, y in panel.values()]
    return len(drawn) == len(expected) and all(map(lambda a, b: a == pytest.approx(b, rel=1e-9), drawn, expected))


def mean(run, name):
    return run.paths[name].mean(axis=0)


def level(alpha, beta1, beta2):
    return max(np.roots([alpha - 1, -beta1, -beta2])) ** 2


def test_convergence(run):
    s, q, clock, c = KERNELS ** (1 - 1 / P), 2 * P / (P + 1), run.t + OFFSET, THETA * NU
    beta1 = 4 * np.sqrt(2 * KAPPA) * L * M * (KAPPA + PHI) * THETA**2
    printed = level(c * (P - 1) / (P * CQ), beta1, KAPPA * (M * (1 + c) * THETA) ** 2)
    alpha, beta2 = 2 * c * (q - 1) / (KERNELS * CQ), 2 * KAPPA * (M * THETA) ** 2 * (L * KAPPA + NU * CQ)
    noise = THETA**2 * L * M * PHI / KERNELS * np.sqrt(s * KAPPA / (c / KERNELS - 1))
    theorem_a = level(alpha, noise * np.sqrt(2 * (NU + L * KAPPA * s)), beta2)
    damped = noise / np.sqrt(KERNELS)
    tight = level(alpha, damped * np.sqrt(2 * NU * (q - 1) / CQ), beta2 + KERNELS * damped**2 / (4 * THETA))
    to_error = 2 / (NU * (q - 1))
    (panel,) = lines("convergence", run, bounds=True)
    bounds = (run.limit.constant, printed, to_error * theorem_a, to_error * tight)
    assert are(panel, mean(run, "e"), *(constant / clock for constant in bounds))


def test_convergence_under_rule_dual():
    run = simulate(small(loss="huber", delta=M, rule="dual"))
    R = (KERNELS * M / NU) ** 2 * (8 * KAPPA * 3 + 3 * L * PHI**2 / (2 * NU))
    (panel,) = lines("convergence", run, bounds=True)
    assert are(panel, mean(run, "e"), 2 * R * 3 / (run.t + 1))


def test_feature_gap(run):
    (panel,) = lines("feature-gap", run)
    squares = mean(run, "a_squares")
    assert are(panel, mean(run, "feature_gap"), 36 * M**2 * squares, 4 * M**2 * squares)


def test_lemma_a1(run):
    first, second, third = lines("lemma-a1", run)
    gamma, terms = THETA / (run.t + OFFSET), run.paths["term_N"]
    size = M**2 * ((1 + NU * run.paths["c"]) ** 2).mean(axis=0)
    noise = L * 6 * M * np.sqrt(mean(run, "a_squares") * mean(run, "e"))
    assert are(first, mean(run, "term_M"), size, gamma**2 * size)
    assert are(second, terms.mean(axis=0) / terms.std(axis=0, ddof=1) * 2, 0 * run.t)
    assert are(third, np.abs(run.paths["term_R"]).mean(axis=0), noise, gamma * noise)


def test_weights(run):
    (panel,) = lines("weights", run)
    (first, second), best = mean(run, "weights").T, run.optimum.weights
    assert are(panel, first, best[:1], second, best[1:])


def test_the_edges_on_the_map_of_constants():
    panels = lines("constants")
    edges = [[round(float(x[0] * nu[0]), 6) for x, nu in panel.values()] for panel in panels]  # each is θν = constant
    assert edges == [[4, 6, 1, 3], [6, 2, 101]]


def test_the_largest_coefficients():
    mass, coefficient = (panel["one kernel"] for panel in lines("coefficients"))
    at_4 = mass[0].tolist().index(4)
    assert (mass[1][at_4], coefficient[1][at_4]) == (6 / 4, 2)  # c_3 = 6 and a_2^1 = 4, with θ = 4
