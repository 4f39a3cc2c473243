"""Running chunks of trajectories: here, on this machine's cores, or on a dask cluster."""

import math
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from triply.common.errors import InputError

from ..engine.loop import Batch, run_trajectories
from ..engine.state import Tables, Variant
from .memory import trajectories_that_fit

Progress = Callable[[float], None]
POOL_SECONDS = 1.0  # below about this much work, starting processes costs more than it saves


@dataclass(frozen=True, eq=False)
class Job:
    """Variants that share their draws."""

    tables: Tables
    variants: Sequence[Variant]
    steps: int
    seed: int
    saved: bool  # whether finished chunks are kept in a file

    @property
    def seconds(self) -> float:
        """A rough time for one trajectory. It only decides how work is shared, which changes no result."""
        (points, columns), variants = self.tables.x.shape, len(self.variants)
        return 1e-9 * self.steps * (points * (0.6 + columns / 40) + variants * (300 + points / 3 + 8 * self.tables.m))

    def chunks(self, trajectories: Sequence[int], workers: int) -> list[list[int]]:
        """Split into equal chunks, a whole number of them for each worker."""
        points, columns = self.tables.x.shape
        fit = trajectories_that_fit(self.tables.m, points, columns, len(self.variants), workers)
        size = min(512, fit)
        if self.saved:  # smaller chunks are slower, but an interruption then loses little
            size = min(size, max(16, int(3 / self.seconds), len(trajectories) // (50 * workers)))
        count = min(len(trajectories), workers * math.ceil(len(trajectories) / (size * workers)))
        return [chunk.tolist() for chunk in np.array_split(trajectories, count)]

    def run(self, chunk: list[int], done: np.ndarray | None = None, slot: int = 0, parent: int = 0) -> list[Batch]:
        """Run one chunk, and keep its count of finished steps in `done[slot]`."""
        from threadpoolctl import threadpool_limits

        def report(t: int) -> None:
            if done is not None:
                done[slot] = t * len(chunk)
            if parent and parent != os.getpid() and not _alive(parent):
                os._exit(1)  # nobody is left to take the result

        with threadpool_limits(1, "blas"):  # the rounding of a product depends on its number of threads
            return run_trajectories(self.tables, self.variants, chunk, steps=self.steps, seed=self.seed, report=report)


def _alive(process: int) -> bool:
    import psutil

    return bool(psutil.pid_exists(process))


@contextmanager
def _counters(count: int, total: float, progress: Progress | None) -> Iterator[np.ndarray | None]:
    """Yield counters that other processes can write, and pass their sum to `progress` a few times a second."""
    if progress is None:
        yield None
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        done, stop = np.memmap(Path(folder, "done"), float, "w+", shape=count), threading.Event()

        def watch() -> None:
            while not stop.wait(0.2):
                progress(float(done.sum()) / total)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield done
        finally:
            stop.set()
            watcher.join()


def run_locally(
    job: Job, trajectories: Sequence[int], workers: int | None, progress: Progress | None
) -> Iterator[list[Batch]]:
    """Yield each chunk's results as it finishes."""
    from joblib import Parallel, cpu_count, delayed

    if workers is None:
        workers = min(cpu_count(), math.ceil(len(trajectories) / 8))
        workers = workers if job.seconds * len(trajectories) > POOL_SECONDS else 1
    chunks = job.chunks(trajectories, workers)
    with _counters(len(chunks), job.steps * len(trajectories), progress) as done:
        pool = Parallel(min(workers, len(chunks)), return_as="generator_unordered", batch_size=1, max_nbytes="16M")
        try:
            yield from pool(delayed(job.run)(chunk, done, slot, os.getpid()) for slot, chunk in enumerate(chunks))
        except BrokenExecutor:
            raise InputError("a worker was killed, most likely for lack of memory; lower workers or points") from None


def run_on_cluster(
    job: Job, trajectories: Sequence[int], address: str, progress: Progress | None
) -> Iterator[list[Batch]]:
    """Yield each chunk's results as it finishes. The scheduler reruns those of a worker that dies."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("a cluster needs the extra: in the project folder, pip install '.[cluster]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {str(error).splitlines()[0]}") from None
    with client:
        # As a task, unlike scattered data, the job outlives the workers that hold it.
        shared = client.submit(lambda: job, pure=False)
        chunks = job.chunks(trajectories, 2 * max(1, sum(client.nthreads().values())))
        futures = [client.submit(Job.run, shared, chunk, pure=False) for chunk in chunks]
        for count, future in enumerate(as_completed(futures, loop=client.loop), 1):
            yield future.result()
            future.release()
            if progress:
                progress(count / len(chunks))
