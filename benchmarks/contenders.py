"""What is timed. Each contender warms up, then returns a function that runs the workload once."""

import tempfile
from pathlib import Path

import numpy as np
from workloads import CQ, NU, OFFSET, THETA, P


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


def triply(workload, real, workers=None, thetas=None, compiled=True, from_file=False):
    """Every step and every record. As for the peers, the Gram matrices are ready, unless it starts `from_file`."""
    from triply.simulations import Planner, run_plans, simulate

    folder = tempfile.TemporaryDirectory()
    changes = {"compiled": compiled, "sweep": {"theta": thetas} if thetas else {}}
    settings = experiment(workload, real, folder.name).updated(changes)
    simulate(settings.updated({"steps": 100}), workers=workers)
    if from_file:
        return lambda keep=folder: simulate(settings, workers=workers)
    plans = Planner().plans(settings)
    for plan in plans:
        assert plan.variant.optimum
    return lambda: run_plans(plans, workers=workers)


def jax(workload, real):
    import peer_jax

    return peer_jax.prepare(workload, real)


def numba(workload, real, tuned=False):
    import peer_numba

    return peer_numba.prepare(workload, real, tuned)
