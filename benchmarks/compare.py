"""Time the engine beside its peers, on all cores: `make bench`, or `python benchmarks/compare.py standard:double`."""

import argparse
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import contenders
import numpy as np
from workloads import THETA, WORKLOADS

ROWS = ["standard", "standard:double", *list(WORKLOADS)[1:], "scaling"]
UNCOMPILED_STEPS = 40_000  # the time of a longer workload is scaled from this many


def _prepare(name, workload, real, options):
    global _run
    _run = getattr(contenders, name)(workload, real, **options)


def _time():
    start = time.perf_counter()
    _run()
    return time.perf_counter() - start


def seconds(entries, workload, real, repeats):
    """Return each (contender, options)'s median time. Each has its own process, and they take turns, so that a slow
    spell of the machine falls on all of them."""
    with ExitStack() as stack:
        pools = []
        for name, options in entries:
            pools.append(pool := stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))))
            pool.submit(_prepare, name, workload, real, options).result()
        rounds = [[pool.submit(_time).result() for pool in pools] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def compare(row, repeats):
    name, _, precision = row.partition(":")
    workload, real = WORKLOADS[name], np.float64 if precision == "double" else np.float32
    fast = [("triply", {}), ("triply", {"from_file": True}), ("numba", {"tuned": True})]
    ours, whole, tuned = seconds(fast, workload, real, repeats)
    shorter = workload._replace(steps=min(workload.steps, UNCOMPILED_STEPS))
    (uncompiled,) = seconds([("triply", {"compiled": False})], shorter, real, 1)
    slow = [uncompiled * workload.steps / shorter.steps, *seconds([("numba", {}), ("jax", {})], workload, real, 1)]
    cells = [f"{ours:.2f}", f"{tuned:.2f}", f"**{tuned / ours:.2f}×**", f"{whole:.2f}", *(f"{s:.1f}" for s in slow)]
    return f"| {row} | {' | '.join(cells)} |"


def scaling(repeats):
    thetas = np.geomspace(THETA / 2, THETA * 2, 16).tolist()
    entries = [("triply", options) for options in ({"workers": 1}, {"workers": 2}, {"workers": 2, "thetas": thetas})]
    one, two, sweep = seconds(entries, WORKLOADS["standard"], np.float32, repeats)
    return (
        f"\nOn standard, two workers are {one / two:.2f}× one ({two:.2f} s and {one:.2f} s). "
        f"A sweep of 16 values of θ takes {sweep:.1f} s, which is {sweep / (16 * two):.2f} of 16 runs."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=ROWS, help=f"any of: {', '.join(ROWS)}")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print("| workload | triply, s | tuned Numba, s | speed-up | from a file, s | uncompiled, s | Numba, s | JAX, s |")
    print("|---|---|---|---|---|---|---|---|")
    for row in arguments.rows:
        print(scaling(arguments.repeats) if row == "scaling" else compare(row, arguments.repeats), flush=True)
