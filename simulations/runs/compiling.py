"""Compiling the step with Numba: the engine's own once for an installation, and a user's once for a process."""

import inspect
import logging
import pickle
import re
import warnings
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba import types
from numba.core.event import Listener, install_listener
from numba.extending import register_jitable

from triply.common.fingerprints import fingerprint, source_digest

from ..engine import fused, loop, measure, rows
from ..engine import step as steps
from ..engine.draws import draw_pages
from ..engine.loop import Core, advancing
from ..engine.measure import Snapshots
from ..engine.state import Tables, Tile
from ..model.kernels import GAUSSIAN, Kernel
from ..model.losses import SLOPES
from ..model.problem import Design
from ..model.rules import BLOCK, Algorithm
from ..theory.solved import Variant

ENTRY = fused.PLAIN | {"nogil": True, "forceinline": False}
SLOPE = types.float64(types.float64, types.float64, types.float64)
RANDOM = (numba.typeof([np.random.default_rng(0)]), types.float64[:, ::1], types.float64[:, ::1])
log = logging.getLogger("triply")

for _function in (loop.look_ahead, measure.survey, *vars(steps).values()):
    if inspect.isfunction(_function) and inspect.getmodule(_function) in (loop, measure, steps):
        register_jitable(**fused.PLAIN)(_function)


def _signature(variant: Variant, real: type) -> tuple[types.Type, ...]:
    """Return the types that `advance` is called with, from a tile of one point."""
    tables = Tables.of(Design(np.zeros((1, 1)), np.zeros(1), 1, (Kernel(GAUSSIAN),), np.ones((1, 1, 1))), real)
    tile = Tile.start(tables, [variant], 1, None, 0)
    known = {"loss_slope": types.FunctionType(SLOPE)}
    if tile.batch == tile.features == 1:  # without the loops over these, a step takes half the time
        known |= dict.fromkeys(("batch", "features"), types.literal(1))
    fields = [known.get(name) or numba.typeof(part) for name, part in tile._asdict().items()]
    page = next(draw_pages(tables, Algorithm(BLOCK, 1, 0), 0, [0], rows.fill_random))
    others = (page, 1, np.zeros((1, 1)), np.zeros(1, np.intp), Snapshots.blank(tile, variant, 1), np.zeros(1))
    return types.NamedTuple(fields, Tile), *map(numba.typeof, others)


class _Announcer(Listener):
    """Says once that compiling has begun, which it does only where the cache lacks something."""

    has_spoken = False

    def on_start(self, event: Any) -> None:
        if not self.has_spoken:
            log.warning("Compiling the engine, once for this installation. It takes up to 15 seconds.")
        self.has_spoken = True

    def on_end(self, event: Any) -> None:
        pass


@cache
def _kept(function: Callable, signature: Any, **options: Any) -> Any:
    """Compile a function, or load it from the disk.

    Numba's cache watches the function's own file alone. So its entry is named after all the files that it can call.
    """
    sources = [file for folder in ("engine", "model") for file in Path(__file__).parents[1].glob(f"{folder}/*.py")]
    named = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    named.__qualname__ += f"_{source_digest(sources)[:12]}"
    try:
        compiled = numba.njit(cache=True, **options)(named)
        with FileLock(Path(compiled.stats.cache_path, "compiling.lock")):  # two writers could mix up Numba's index
            compiled.compile(signature)
    except (RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
        log.warning("Compiled code cannot be kept (%s). Set NUMBA_CACHE_DIR to a new folder.", error)
        compiled = numba.njit(signature, **options)(named)
    return compiled


def _first_to_compile(what: str, attempts: list[Callable[[], Any]]) -> Any:
    """Return the first result of some attempts on a user's function, or None if Numba can compile it in none."""
    for attempt in attempts:
        try:
            return attempt()
        except Exception as error:  # Numba refuses in many ways
            lines = re.sub(r"\x1b\[\d*m", "", str(error) or repr(error)).splitlines()
            reason = next((line for line in lines if line and not line.startswith("Failed in")), "")
    log.warning("Numba cannot compile %s, so NumPy runs the step, several times more slowly. %.200s", what, reason)
    return None


@lru_cache(maxsize=32)
def _users_slope(slope: Callable, version: str) -> Any:
    """`version` changes with the values that the function reads, which Numba compiles in."""

    def attempt(*, on_arrays: bool) -> Any:
        own = numba.njit(error_model="numpy")(slope)
        if on_arrays:
            return numba.njit(SLOPE)(lambda u, y, delta: own(np.full(1, u), np.full(1, y))[0])
        return numba.njit(SLOPE)(lambda u, y, delta: own(u, y))

    return _first_to_compile("your loss's slope", [partial(attempt, on_arrays=False), partial(attempt, on_arrays=True)])


@lru_cache(maxsize=32)
def _users_entry(step: Callable, version: str, signature: tuple) -> Any:
    log.warning("Compiling your rule, which takes a few seconds.")

    def attempt(*, allocates: bool) -> Any:
        own = numba.njit(**fused.PLAIN | {"_nrt": allocates, "boundscheck": True})(step)
        return numba.njit(signature, **ENTRY)(advancing(own))

    return _first_to_compile("your rule", [partial(attempt, allocates=False), partial(attempt, allocates=True)])


_engines_entry = partial(_kept, advancing(steps.step), **ENTRY)
_engines_slope = partial(_kept, signature=SLOPE, error_model="numpy")


def _source(function: Any) -> Callable:
    """Return a plain function: that of one which Numba has wrapped, or one that calls any other kind."""
    source = getattr(function, "py_func", function)
    return source if inspect.isfunction(source) else lambda *arguments: function(*arguments)


def compiled_core(variant: Variant, real: type) -> Core | None:
    """Return the compiled step and slope, or None if a user's own cannot be compiled."""
    if numba.config.DISABLE_JIT:
        return None
    slope, own_step, signature = variant.objective.loss.slope, variant.algorithm.rule.step, _signature(variant, real)
    with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        with install_listener("numba:compile", announcer := _Announcer()):
            fill_random = _kept(fused.fill_random, RANDOM, nogil=True).get_overload(RANDOM)
            entry = None if own_step else _engines_entry(signature)
            if announcer.has_spoken:  # then the other losses and the other precision are compiled now too
                for one in SLOPES:
                    _engines_slope(one)
                for kind in (np.float32, np.float64):
                    _engines_entry(_signature(variant, kind))
        if isinstance(slope, partial) and slope.func in SLOPES:
            compiled_slope, delta = _engines_slope(slope.func), slope.keywords["delta"]
        else:
            compiled_slope, delta = _users_slope(_source(slope), fingerprint(slope)), 0
        if own_step and compiled_slope:
            entry = _users_entry(_source(own_step), fingerprint(own_step), signature)
    return Core(entry.get_overload(signature), fill_random, compiled_slope, delta) if entry and compiled_slope else None
