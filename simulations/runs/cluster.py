"""Running a job's tiles on a dask cluster."""

import logging
import math
import sys
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from triply.common.errors import InputError
from triply.common.fingerprints import source_digest

from ..engine.loop import Job, Records, run_tile
from .versions import library_versions
from .workers import Progress, compiled_core, one_blas_thread, split, uncompiled_core

PATIENCE = 10  # seconds to wait for the scheduler's answer, or for a worker
TASKS_A_THREAD = 20  # at most: enough to share the work evenly, and to lose little
POLL_SECONDS = 0.1
SAME_INSTALLATION = "install the same triply and libraries on every machine"


def _versions() -> dict[str, str]:
    """Return what must agree on every machine."""
    code = source_digest(Path(__file__).parents[1].rglob("*.py"))[:8]
    python = "{}.{}".format(*sys.version_info)
    return library_versions() | {"python": python, "distributed": version("distributed"), "triply's code": code}


def _require_versions(ours: dict[str, str], theirs: dict[str, str] | BaseException, who: str) -> None:
    if isinstance(theirs, BaseException):
        raise InputError(f"{who} cannot load this triply ({theirs!r:.100}); {SAME_INSTALLATION}")
    for name in ours:
        if theirs.get(name) != ours[name]:
            raise InputError(f"{who} has {name} {theirs.get(name)}, and this machine {ours[name]}; {SAME_INSTALLATION}")


def _run_task(job: Job, tiles: list[list[int]], compiled: bool) -> list[list[Records]]:
    with one_blas_thread():
        core = (compiled_core(job) if compiled else None) or uncompiled_core(job)
        return [run_tile(core, job, tile, np.zeros(1), lambda t: None) for tile in tiles]


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Yield a client. Dask's own reports of trouble are long, and are held back in favour of ours."""
    try:
        from distributed import Client
        from distributed.versions import VersionMismatchWarning
    except ImportError:
        raise InputError("a cluster needs the extra: in the project folder, pip install '.[cluster]'") from None
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {str(error).splitlines()[0]}") from None
    else:
        try:
            yield client
        finally:
            with suppress(OSError):
                client.close(timeout=2)
    finally:
        log.disabled = was_disabled


class _Workers:
    """Watches that the cluster has workers, and that each has our versions, whenever it joins."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._ours = client, address, _versions()
        self._checked: set[str] = set()
        try:
            theirs = client.run_on_scheduler(_versions)
        except (ImportError, AttributeError) as error:
            theirs = error
        _require_versions(self._ours, theirs, "the scheduler")

    def threads(self) -> int:
        """Return how many threads the workers have, once there are any."""
        deadline = time.monotonic() + PATIENCE
        while not (threads := self._client.nthreads(callback_timeout=PATIENCE)):
            if time.monotonic() > deadline:
                raise InputError(
                    f"the scheduler at {self._address} has had no workers for {PATIENCE} s; "
                    f"start some with: dask worker {self._address}"
                )
            time.sleep(POLL_SECONDS)
        if new := sorted(threads.keys() - self._checked):
            for worker, theirs in self._client.run(_versions, workers=new, on_error="return").items():
                if not isinstance(theirs, OSError):  # that one has just left
                    _require_versions(self._ours, theirs, f"the worker at {worker}")
            self._checked.update(new)
        return sum(threads.values())


def _run_tiles(
    client: Any, address: str, job: Job, trajectories: Sequence[int], compiled: bool
) -> Iterator[list[Records]]:
    workers = _Workers(client, address)
    threads = workers.threads()
    tiles = split(job, trajectories, 2 * threads, compiled=compiled)
    size = math.ceil(len(tiles) / (TASKS_A_THREAD * threads))
    shared = client.submit(lambda: job, pure=False)  # as a task, unlike scattered data, it outlives its holders
    pending = {
        client.submit(_run_task, shared, tiles[k : k + size], compiled, pure=False) for k in range(0, len(tiles), size)
    }
    while pending:
        time.sleep(POLL_SECONDS)
        finished = [future for future in pending if future.done()]
        workers.threads()
        for future in finished:
            with suppress(TimeoutError):  # its worker has just died, and it will be run again
                yield from future.result(timeout=PATIENCE)
                pending.remove(future)
                future.release()


def run_on_cluster(
    job: Job, trajectories: Sequence[int], address: str, progress: Progress | None, *, compiled: bool
) -> Generator[list[Records], None, None]:
    """Yield each tile's results as it finishes. The scheduler reruns those of a worker that dies."""
    done = 0
    with _connected(address) as client:
        from distributed import KilledWorker

        try:
            for records in _run_tiles(client, address, job, trajectories, compiled):
                yield records
                done += len(records[0].trajectories)
                if progress:
                    progress(done / len(trajectories))
        except KilledWorker:
            raise InputError("the workers keep dying, most likely for lack of memory; lower points") from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise InputError(f"the scheduler at {address} stopped answering") from None
