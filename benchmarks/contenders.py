"""What is timed. Each contender warms up, then returns a function that runs the workload once."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from workloads import CQ, NU, OFFSET, THETA, P

CORES = os.cpu_count()
LITERAL_STEPS = 1000


def experiment(workload, real, folder):
    from triply.simulations import load_experiment

    x, y, bandwidths = workload.data()
    np.savetxt(Path(folder, "data.csv"), np.column_stack([x, y]), delimiter=",")
    return load_experiment(
        {
            "data": {"file": Path(folder, "data.csv"), "standardize": False},
            "model": {"loss": "logcosh", "nu": NU, "p": P},
            "kernels": [{"bandwidth": width} for width in bandwidths],
            "algorithm": {"theta": THETA, "offset": OFFSET, "Cq": CQ},
            "run": {"seeds": workload.seeds, "steps": workload.steps, "limit": False},
        },
        {"precision": "single" if real is np.float32 else "double"},
    )


def triply(workload, real, workers=CORES, thetas=None):
    """All of `simulate` but the limit law: reading the data, the Gram matrices, the optimum and every record."""
    from triply.simulations import simulate

    folder = tempfile.TemporaryDirectory()
    settings = experiment(workload, real, folder.name).updated({"sweep": {"theta": thetas} if thetas else {}})
    simulate(settings.updated({"steps": 100}), workers=workers)
    return lambda keep=folder: simulate(settings, workers=workers)


def literal(workload, real):
    """One trajectory of the O(t) loop, for its first steps only."""
    from triply.simulations import Draw, Literal, kernel_weights

    x, y, bandwidths, gram = workload.arrays(real)
    rng = np.random.default_rng(0)

    def products(draw):
        feature = np.cos(x @ draw.feature + rng.uniform(0, 2 * np.pi))
        return 2 * feature[draw.point] * feature

    def run():
        history = Literal(
            gram,
            products,
            lambda u, i: np.tanh(u - y[i]),
            lambda t: THETA / (t + OFFSET),
            NU,
            lambda history: kernel_weights(history.norms_sq.astype(float), P, CQ),
        ).start()
        for r in rng.integers(len(gram), size=LITERAL_STEPS):
            history = history.step(Draw(rng.integers(len(x)), r, rng.normal(size=x.shape[1]) / bandwidths[r]))

    return run


def cosines(workload, real):
    """The n cosines of each step and nothing else, in the cache."""
    from triply.simulations.engine.window import cosine

    size = 2**16
    rounds = workload.points * workload.seeds * workload.steps // (size * CORES)

    def work(_):
        angles = np.linspace(-20, 20, size, dtype=real)
        for _ in range(rounds):
            cosine(angles)

    return lambda: list(ThreadPoolExecutor(CORES).map(work, range(CORES)))


def jax(workload, real):
    import peer_jax

    return peer_jax.prepare(workload, real)


def numba(workload, real, tuned=False):
    import peer_numba

    return peer_numba.prepare(workload, real, tuned)
