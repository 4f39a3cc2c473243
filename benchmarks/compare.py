"""Time the engine beside its peers, on all cores: `make bench`, or `python benchmarks/compare.py standard:double`."""

import argparse
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import contenders
import numpy as np
from workloads import THETA, WORKLOADS

ROWS = ["standard", "standard:double", *list(WORKLOADS)[1:], "scaling"]


def _time(name, workload, real, repeats, options):
    from joblib.externals.loky import get_reusable_executor

    run, times = getattr(contenders, name)(workload, real, **options), []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    get_reusable_executor().shutdown()
    return statistics.median(times)


def seconds(name, workload, real, repeats, **options):
    """Return the median time, measured in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_time, name, workload, real, repeats, options).result()


def compare(row, repeats):
    name, _, precision = row.partition(":")
    workload, real = WORKLOADS[name], np.float64 if precision == "double" else np.float32
    ours, jax, numba, floor = (seconds(who, workload, real, repeats) for who in ("triply", "jax", "numba", "cosines"))
    tuned = seconds("numba", workload, real, repeats, tuned=True)
    literal = seconds("literal", workload, real, 1) / contenders.LITERAL_STEPS
    times = " | ".join(f"{value:.2f}" for value in (ours, jax, numba, tuned, floor))
    return f"| {row} | {times} | {literal * 1e6:.0f} | **{min(jax, numba) / ours:.1f}×** |"


def scaling(repeats):
    workload, thetas = WORKLOADS["standard"], np.geomspace(THETA / 2, THETA * 2, 16).tolist()
    one, two = (seconds("triply", workload, np.float32, repeats, workers=workers) for workers in (1, 2))
    sweep = seconds("triply", workload, np.float32, 1, workers=2, thetas=thetas)
    return (
        f"\nOn standard, two workers are {one / two:.2f}× one ({two:.2f} s and {one:.2f} s). "
        f"A sweep of 16 values of θ takes {sweep:.1f} s, which is {sweep / (16 * two):.2f} of 16 runs."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=ROWS, help=f"any of: {', '.join(ROWS)}")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| workload | triply, s | JAX, s | Numba, s | tuned Numba, s | cosines, s | literal, µs a step | speed-up |")
    print("|---|---|---|---|---|---|---|---|")
    for row in arguments.rows:
        print(scaling(arguments.repeats) if row == "scaling" else compare(row, arguments.repeats), flush=True)
