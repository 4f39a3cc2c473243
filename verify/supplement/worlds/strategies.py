"""Hypothesis strategies for worlds, constants and draws. `triply check` and the tests share them."""

import math
import tempfile
from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from functools import cache

from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

from ...algebra.exact import sign
from .probes import for_theorem_a, for_theorem_b
from .scenes import Scene
from .world import ONE, Atom, World

MAX_PATHS = 150  # that an expectation over whole runs may enumerate


def _among(values: str) -> st.SearchStrategy[Fraction]:
    return st.sampled_from([Fraction(value) for value in values.split()])


@st.composite
def worlds(draw: st.DrawFn, kernels: tuple[int, ...] = (2, 1, 3)) -> World:
    """Any θ and offset, with rational weights that the past picks, so that everything is a fraction."""
    n, m = draw(st.sampled_from((2, 1))), draw(st.sampled_from(kernels))
    vectors = st.tuples(_among("1 1/2 2"), *[_among("1/2 1 -1 0 2")] * (n - 1))

    def atoms() -> tuple[Atom, ...]:
        first = draw(_among("1/2 1 1/4"))
        rest = (Atom(1 - first, draw(_among("0 1 2")), draw(vectors)),) if first < 1 else ()
        return (Atom(first, draw(_among("2 1 1/4")), draw(vectors)), *rest)

    nu, M = draw(_among("1 1/2 1/10 3")), draw(_among("1 1/2 3"))
    world = World(
        "a drawn world",
        atoms=tuple(atoms() for _ in range(m)),
        a=tuple(draw(_among("1/2 1 -1 -1/4 3/4")) * M / (n * nu) for _ in range(n)),
        theta=draw(_among("2 1 3 3/2 5/2 1/2 4 7")) / nu,
        nu=nu,
        p=math.inf,
        Cq=4 * ONE,
        offset=draw(_among("0 0 1 5/2 6")),
        largest_slope=M,
        curvature=draw(_among("1 1/4 0 4")),
        weight_table=tuple(draw(st.lists(_among("1 1/2 3/4 1/4"), min_size=1, max_size=3, unique=True))),
    )
    if draw(st.integers(0, 3)) < 3:
        return world
    # A quarter of the worlds press against the bounds: like kernels, full weights and a slope that saturates.
    return replace(world, atoms=world.atoms[:1] * m, weight_table=(ONE,), curvature=16 * nu * M)


@st.composite
def _with_true_weights(draw: st.DrawFn, exponents: str, kernels: tuple[int, ...] = (2, 1, 3)) -> World:
    world = replace(draw(worlds(kernels)), weight_table=(), p=draw(_among(exponents)) or math.inf)
    assume(all(sign(size) == 1 for size in world.sizes))
    return world


def _theorem_a_worlds() -> st.SearchStrategy[World]:
    margins = {"floor": _among("1 2"), "steps": _among("2 11/10 5"), "delay": _among("0 1 100 10000")}
    return st.builds(for_theorem_a, _with_true_weights("2 3 3/2 0"), **margins)


@st.composite
def _with_c(draw: st.DrawFn, base: st.SearchStrategy[World], low: int, high: int) -> World:
    world = draw(base)
    return replace(world, theta=draw(st.fractions(low, high, max_denominator=12)) / world.nu)


def _no_offset(world: World) -> World:
    return replace(world, offset=Fraction(0))


def _damped(world: World) -> World:
    return replace(world, theta=(world.c + world.m) / world.nu, offset=world.c + world.m - 1 + world.offset)


WORLDS = {
    "any": worlds(),
    "no offset": worlds().map(_no_offset),
    "1 ≤ θν ≤ 3": _with_c(worlds(), 1, 3),
    "finite p": _with_true_weights("2 3 3/2").map(_no_offset),
    "one kernel": _with_c(_with_true_weights("2 3/2", (1,)), 1, 3).map(_no_offset),
    "one kernel, any θν": _with_c(worlds((1,)), 1, 8).map(_no_offset),
    "above the threshold": _with_true_weights("2 3").map(lambda world: _no_offset(replace(world, theta=17 / world.nu))),
    "damped": worlds().map(_damped),
    "theorem A": _theorem_a_worlds(),
    "theorem B": _with_true_weights("2 3 3/2").map(for_theorem_b),
}

# The first of these hypotheses that a statement makes picks the worlds that are likely to meet them all.
_KINDS = {
    "rule-dual": "theorem B",
    **dict.fromkeys(["loose-floor", "alpha-above-1"], "theorem A"),
    "late": "one kernel, any θν",
    "one-kernel": "one kernel",
    "c-at-most-3": "1 ≤ θν ≤ 3",
    "threshold": "above the threshold",
    "true-weights": "theorem A",
    **dict.fromkeys(["no-overshoot", "c-above-m"], "damped"),
    "no-offset": "no offset",
}


def kind_for(hypotheses: Collection[str], *, has_p: bool) -> str:
    """Return the kind of world for a statement. One that `has_p` in it has no value where p is infinite."""
    kind = next((kind for id, kind in _KINDS.items() if id in hypotheses), "any")
    return "finite p" if has_p and kind in ("any", "no offset") else kind


@st.composite
def scenes(draw: st.DrawFn, kind: str = "any", *, whole_runs: bool = False) -> Scene:
    """A world of that kind with a path through it, kept short if all `whole_runs` are to be enumerated."""
    world = draw(WORLDS[kind])
    outcomes = [outcome for _, outcome in world.outcomes]
    paths = MAX_PATHS if world.weight_table else MAX_PATHS / 4  # intervals cost more than fractions
    longest = min(4, max(1, int(math.log(paths, max(2, len(outcomes)))))) if whole_runs else 9
    t = longest - draw(st.integers(0, longest - 1))
    return Scene(world, t, tuple(draw(st.sampled_from(outcomes)) for _ in range(t)))


@cache
def sample(kind: str, count: int, *, whole_runs: bool = False) -> list[Scene]:
    """Return `count` scenes, the same ones at every call."""
    found = []

    @settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(scenes(kind, whole_runs=whole_runs))
    def collect(scene: Scene) -> None:
        found.append(scene)

    with tempfile.TemporaryDirectory() as scratch:  # or Hypothesis leaves its cache in the user's folder
        set_hypothesis_home_dir(scratch)
        try:
            collect()
        finally:
            set_hypothesis_home_dir(None)
    return found
