"""Memory, estimated before it is allocated."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from triply.common.errors import InputError

from ..engine.draws import page_length
from ..engine.loop import Job
from ..engine.state import slots_for

GIB = 2**30
TILE_BYTES = 2**28  # what one worker's trajectories aim to stay within
OWN_GROUPS, GROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# For each version of Linux's control groups: the limit, the use, and the line that counts cache that can be dropped.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def _left_in_group(folder: Path, limit: str, used: str, droppable: str) -> Iterator[int]:
    with suppress(OSError, ValueError):  # it is not mounted here, or its limit is "max"
        counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        yield int((folder / limit).read_text()) - int((folder / used).read_text()) + int(counts.get(droppable, 0))


def _left_in_groups() -> Iterator[int]:
    """Yield what each enclosing control group allows. Containers and batch schedulers set these."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents) if controller in _GROUP_FILES else ():
            yield from _left_in_group(GROUP_ROOT / controller / group, *_GROUP_FILES[controller])


def _left_in_process() -> Iterator[int]:
    """Yield what `ulimit -v` and `ulimit -d` allow."""
    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        for resource, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit, _ = process.rlimit(resource)
            if limit != psutil.RLIM_INFINITY:
                yield limit - size


def available() -> int:
    """Return the bytes that can be allocated now."""
    return max(0, min(int(psutil.virtual_memory().available), *_left_in_groups(), *_left_in_process(), 2**62))


@contextmanager
def refusing_exhaustion() -> Iterator[None]:
    """Turn an allocation that fails, although the estimates allowed it, into a refusal."""
    try:
        yield
    except MemoryError:
        raise InputError("there is not enough memory; set points under [data], or lower seeds or workers") from None


def require_problem_fits(m: int, n: int) -> None:
    """The Gram matrices are held in double precision and twice more in single, beside a few work arrays."""
    per_pair, free = 16 * m + 24, available()
    if per_pair * n * n > free:
        raise InputError(
            f"{n} points with {m} kernel(s) need about {per_pair * n * n / GIB:.3g} GiB and {free / GIB:.3g} GiB is "
            f"free; set points = {int(0.9 * math.sqrt(free / per_pair))} or fewer under [data]"
        )


def require_results_fit(seeds: int, checkpoints: int, m: int) -> None:
    """Each trajectory keeps a dozen numbers and m weights at each checkpoint, and gathering them makes a copy."""
    if (need := 16 * seeds * checkpoints * (12 + m)) > available():
        raise InputError(f"the records of {seeds} trajectories need about {need / GIB:.3g} GiB; lower seeds")


def trajectories_that_fit(job: Job, workers: int) -> int:
    """Return how many trajectories a worker should hold at once."""
    (dimensions, points), m, algorithm = job.tables.columns.shape, job.tables.m, job.variants[0].algorithm
    state = 24 * (1 + algorithm.rule.spares) * (m + 1) * points + 8 * algorithm.rule.memory
    snapshots = 24 * len(job.checkpoints) * (points + m)
    features = 32 * slots_for(algorithm.features) * points
    draws = 24 * page_length(job.tables, algorithm) * (algorithm.features * (dimensions + 1) + algorithm.batch)
    need, free = len(job.variants) * (state + snapshots) + features + draws, available()
    if need * workers > free:
        raise InputError(f"each worker needs about {need / GIB:.3g} GiB; lower workers, points or features")
    return max(1, min(TILE_BYTES, free // (4 * workers)) // need)
