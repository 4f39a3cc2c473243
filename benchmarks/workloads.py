"""The timing workloads: log-cosh regression on the ripple target with Gaussian kernels."""

from typing import NamedTuple

import numpy as np

NU, P, CQ, THETA, OFFSET = 0.05, 2.0, 16.0, 400.0, 20.0
Q = 2 * P / (P + 1)


class Workload(NamedTuple):
    points: int
    dimensions: int
    kernels: int
    seeds: int
    steps: int

    def data(self):
        """Return inputs, targets and bandwidths."""
        rng, scale = np.random.default_rng(0), np.sqrt(self.dimensions / 2)
        x = rng.uniform(-5, 5, (self.points, self.dimensions))
        radius = np.linalg.norm(x, axis=1) / scale
        y = np.cos(np.pi * radius / 2) * np.exp(-np.pi * radius / 10) + 0.1 * rng.normal(size=self.points)
        return x, y, np.geomspace(0.7, 4, self.kernels) * scale

    def arrays(self, real):
        """Return the data and the Gram matrices, as the peers take them."""
        x, y, bandwidths = self.data()
        squares = np.vecdot(x, x)
        gram = np.exp(-np.maximum(squares[:, None] + squares - 2 * x @ x.T, 0) / (2 * bandwidths[:, None, None] ** 2))
        return [array.astype(real) for array in (x, y, bandwidths, gram)]


WORKLOADS = {
    "standard": Workload(512, 2, 4, 1024, 10_000),
    "wide": Workload(2000, 64, 6, 256, 5_000),
    "long": Workload(128, 2, 4, 32, 200_000),
    "many-kernels": Workload(64, 2, 64, 512, 10_000),
    "few-seeds": Workload(64, 2, 16, 64, 20_000),
    # These three were drawn at random after the tuning.
    "drawn-1": Workload(41, 2, 3, 4, 7_600_000),
    "drawn-2": Workload(1475, 3, 11, 20, 39_000),
    "drawn-3": Workload(56, 3, 10, 70, 290_000),
}
