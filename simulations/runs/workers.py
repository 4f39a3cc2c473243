"""Cutting a job into tiles, and running them on this machine's cores."""

import math
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue

import numpy as np
from threadpoolctl import threadpool_limits

from ..engine.draws import page_length
from ..engine.loop import Core, Job, Records, advancing, run_tile
from ..engine.rows import fill_random
from ..engine.step import step
from .memory import trajectories_that_fit

Progress = Callable[[float], None]
PAGE_SECONDS = 5e-3  # for a compiled tile: far longer than the calls around a page, and still within the cache
UNCOMPILED_TILE = 256  # trajectories, which share the cost of each call of NumPy
REPORT_SECONDS = 0.2


def compiled_core(job: Job) -> Core | None:
    """Return None if a user's own function cannot be compiled. Only this imports Numba."""
    from . import compiling

    return compiling.compiled_core(job.variants[0], job.tables.real)


def uncompiled_core(job: Job) -> Core:
    own_step, slope = job.variants[0].algorithm.rule.step, job.variants[0].objective.loss.slope
    return Core(advancing(own_step or step), fill_random, lambda u, y, delta: slope(u, y), 0)


def _page_seconds(job: Job) -> float:
    """Return a rough time for a compiled trajectory to go through a page of draws."""
    (dimensions, points), m, algorithm = job.tables.columns.shape, job.tables.m, job.variants[0].algorithm
    features = algorithm.features * points * (0.1 + dimensions / 70)
    all_blocks = m * (20 * algorithm.rule.dual + algorithm.rule.spares * points)
    update = algorithm.batch * (80 + m + points / 10) + all_blocks
    return 1e-9 * page_length(job.tables, algorithm) * (features + len(job.variants) * update)


def split(job: Job, trajectories: Sequence[int], workers: int, *, compiled: bool) -> list[list[int]]:
    """Return equal tiles, a whole number of them for each worker. How they are cut changes no result."""
    enough = PAGE_SECONDS / _page_seconds(job) if compiled else UNCOMPILED_TILE
    size = math.ceil(min(enough, trajectories_that_fit(job, min(workers, len(trajectories)))))
    count = min(len(trajectories), workers * math.ceil(len(trajectories) / (size * workers)))
    return [tile.tolist() for tile in np.array_split(trajectories, count)]


def one_blas_thread() -> threadpool_limits:
    """The rounding of a product depends on its number of threads."""
    return threadpool_limits(1, "blas")


def run_locally(
    job: Job, trajectories: Sequence[int], workers: int | None, progress: Progress | None, *, compiled: bool
) -> Generator[list[Records], None, None]:
    """Yield each tile's results as it finishes. Once this is closed or interrupted, every thread stops."""
    from joblib import cpu_count

    fast = compiled_core(job) if compiled else None
    core = fast or uncompiled_core(job)
    workers = workers or (cpu_count() if fast else 1)  # NumPy's small calls hold the interpreter's lock
    tiles = split(job, trajectories, workers, compiled=fast is not None)
    steps_done, stop = np.zeros(len(tiles)), np.zeros(1)
    finished: SimpleQueue[Future[list[Records]]] = SimpleQueue()

    def run(number: int) -> list[Records]:
        return run_tile(core, job, tiles[number], stop, lambda t: steps_done.put(number, t * len(tiles[number])))

    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        try:
            for number in range(len(tiles)):
                pool.submit(run, number).add_done_callback(finished.put)
            left, next_report = len(tiles), 0.0
            while left:
                with suppress(Empty):
                    future = finished.get(timeout=REPORT_SECONDS)
                    left -= 1
                    yield future.result()
                if progress and time.monotonic() > next_report:
                    progress(steps_done.sum() / (job.checkpoints[-1] * len(trajectories)))
                    next_report = time.monotonic() + REPORT_SECONDS / 2
        finally:
            stop[0] = 1
            pool.shutdown(cancel_futures=True)
