"""Shift-invariant kernels with their random Fourier features √2·cos(ω·x + b)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from triply.common.arrays import Array
from triply.common.errors import InputError

KAPPA = 1  # bounds k(x, x′)
PHI = 2  # bounds a product of two features


@dataclass(frozen=True)
class Family:
    """A kernel at bandwidth 1, with k(x, x) = 1. A user's own kernel is another `Family`.

    `gram(a, b)` returns k between the rows of a and of b. `frequencies(rng, (count, dimensions))`
    draws rows ω such that k(x, x′) = E cos(ω·(x − x′)).
    """

    name: str
    gram: Callable[[Array, Array], Array]
    frequencies: Callable[[np.random.Generator, tuple[int, int]], Array]


@dataclass(frozen=True)
class Kernel:
    """A family at a bandwidth, which sees the input `columns` (from 0; None for all). Its `name` is a label."""

    family: Family
    bandwidth: float = 1.0
    columns: tuple[int, ...] | None = None
    name: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not 0 < self.bandwidth < np.inf:
            raise InputError(f"bandwidth should be greater than 0, not {self.bandwidth}")
        if self.columns is not None and not self.columns:
            raise InputError("columns: the list is empty; leave it out to use every column")

    def view(self, x: Array) -> Array:
        """Return the inputs as the family sees them."""
        return (x if self.columns is None else x[:, list(self.columns)]) / self.bandwidth

    def gram(self, a: Array, b: Array) -> Array:
        """Return the kernel between the rows of `a` and of `b`."""
        return self.family.gram(self.view(a), self.view(b))


def _require_matching_sampler(family: Family, dimensions: int) -> None:
    """Refuse a family whose features would not have its kernel as their mean. Then F and H would part for ever."""
    rng = np.random.default_rng(0)
    count = int(np.clip(2e7 / dimensions, 4000, 100_000))
    omega = np.asarray(family.frequencies(rng, (count, dimensions)))
    if omega.shape != (count, dimensions):
        raise InputError(f"kernel '{family.name}': frequencies should return the shape that it is given")
    distances = np.geomspace(1e-3, 100, 60)
    gaps = distances[:, None] * rng.standard_normal((len(distances), dimensions))
    starts = rng.standard_normal(gaps.shape)
    kernel = family.gram(starts, starts + gaps).diagonal()
    cosines = np.cos(omega @ gaps.T)
    allowed = (
        6 * cosines.std(axis=0) / np.sqrt(count) + 20 / count
    )  # the second covers frequencies too rare to be drawn
    excess = np.abs(cosines.mean(axis=0) - kernel) - allowed
    if not (excess <= 0).all():
        worst = excess.argmax()
        raise InputError(
            f"kernel '{family.name}': frequencies does not match gram; where the kernel is {kernel[worst]:.3f}, the "
            f"mean of cos(ω·(x − x′)) is {cosines[:, worst].mean():.3f}"
        )


def require_matching_samplers(kernels: Iterable[Kernel], dimensions: int) -> None:
    """Check each of a user's own families, once for each number of columns that it sees."""
    own = (kernel for kernel in kernels if kernel.family not in FAMILIES.values())
    for family, seen in {(kernel.family, len(kernel.columns or range(dimensions))) for kernel in own}:
        _require_matching_sampler(family, seen)


def _distances(a: Array, b: Array, metric: str) -> Array:
    from scipy.spatial.distance import cdist

    if metric == "sqeuclidean" and a.shape[1] > 8:
        left, right = np.vecdot(a, a), np.vecdot(b, b)
        if max(left.max(), right.max()) < 1e3:  # a matrix product is faster, and here cancels to below 1e-12
            squares = (-2 * a) @ b.T
            squares += left[:, None]
            squares += right
            return np.maximum(squares, 0, out=squares)
    return cdist(a, b, metric)


def _gaussian(a: Array, b: Array) -> Array:
    squares = _distances(a, b, "sqeuclidean")
    squares *= -0.5
    return np.exp(squares, out=squares)


def _matern(smoothness: float) -> Family:
    def gram(a: Array, b: Array) -> Array:
        z = np.sqrt(2 * smoothness * _distances(a, b, "sqeuclidean"))
        return (1 + z + (z * z / 3 if smoothness == 2.5 else 0)) * np.exp(-z)

    def frequencies(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        """A multivariate Student t with 2·smoothness degrees of freedom."""
        return rng.standard_normal(shape) * np.sqrt(smoothness / rng.standard_gamma(smoothness, (shape[0], 1)))

    return Family(f"matern-{smoothness}", gram, frequencies)


def _normal(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
    return rng.standard_normal(shape)


GAUSSIAN = Family("gaussian", _gaussian, _normal)
LAPLACIAN = Family(
    "laplacian",
    lambda a, b: np.exp(-_distances(a, b, "cityblock")),
    lambda rng, shape: np.tan(np.pi * (rng.random(shape) - 0.5)),  # Cauchy
)
FAMILIES = {family.name: family for family in (GAUSSIAN, LAPLACIAN, _matern(1.5), _matern(2.5))}
