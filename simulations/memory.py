"""Memory, estimated before it is allocated."""

import math

import psutil

from .errors import InputError

GIB = 2**30
CHUNK_BYTES = 2**28  # what one worker's trajectories aim to stay within


def available() -> int:
    """Return the bytes that can be allocated now."""
    return int(psutil.virtual_memory().available)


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


def trajectories_that_fit(m: int, points: int, dimensions: int, variants: int) -> int:
    """Return how many trajectories a worker should hold at once."""
    return max(1, CHUNK_BYTES // (16 * variants * m * points + 1024 * (m + dimensions + 256)))
