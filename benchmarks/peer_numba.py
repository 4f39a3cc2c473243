"""Rule block as a compiled loop, with one thread a core. `tuned` uses a polynomial cosine that vectorises."""

import numba
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from workloads import CQ, NU, OFFSET, THETA, Q


def _cosine(real, tuned):
    fit = Chebyshev.interpolate(lambda u: np.cos(2 * np.pi * np.sqrt(u)), 11 if real is np.float64 else 6, [0, 0.25])
    coefficients, per_turn = tuple(map(real, fit.convert(kind=Polynomial).coef[::-1])), real(0.5 / np.pi)

    def polynomial(angle):
        turns = angle * per_turn
        turns -= np.rint(turns)
        square, value = turns * turns, real(0)
        for coefficient in coefficients:
            value = value * square + coefficient
        return value

    return numba.njit(fastmath=True, inline="always")(polynomial if tuned else lambda angle: np.cos(angle))


def prepare(workload, real, tuned=False):
    """Compile, and return a function that runs the workload."""
    cosine = _cosine(real, tuned)

    @numba.njit(parallel=True, fastmath=True)
    def run(columns, y, bandwidths, gram, seeds, steps):
        (d, n), m, out = columns.shape, len(bandwidths), np.zeros(seeds)
        for seed in numba.prange(seeds):
            np.random.seed(seed)
            f, alpha = np.zeros((m, n), real), np.zeros((m, n), real)
            norms, powers, angle = np.zeros(m), np.full(m, 1e-20), np.empty(n, real)
            for t in range(1, steps + 1):
                i, r = np.random.randint(n), np.random.randint(m)
                angle[:] = np.random.random() * 2 * np.pi
                for k in range(d):
                    omega = real(np.random.randn() / bandwidths[r])
                    for j in range(n):
                        angle[j] += omega * columns[k, j]
                total = prediction = 0.0
                for k in range(m):
                    total += powers[k]
                    prediction += f[k, i]
                gamma = THETA / (t + OFFSET)
                c = -gamma / min((total / powers[r]) ** ((2 - Q) / Q), CQ) * np.tanh(prediction - y[i])
                shrink, weight, twin = real(1 - gamma * NU), real(2 * c * np.cos(angle[i])), real(0)
                for j in range(n):
                    twin += gram[r, i, j] * alpha[r, j]
                    alpha[r, j] *= shrink
                for j in range(n):
                    f[r, j] = shrink * f[r, j] + weight * cosine(angle[j])
                alpha[r, i] += c
                norms[r] = shrink * shrink * norms[r] + 2 * shrink * c * twin + c * c
                powers[r] = (max(norms[r], 0.0) + 1e-30) ** (Q / 2)
            out[seed] = norms.sum()
        return out

    x, *rest = workload.arrays(real)
    run(x.T.copy(), *rest, 2, 2)
    return lambda: run(x.T.copy(), *rest, workload.seeds, workload.steps)
