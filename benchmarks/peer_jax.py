"""Rule block as lax.scan under vmap, with one XLA device a core.

Like the Numba peer, it clips ψ without renormalising and records nothing, so it does less than the engine.
"""

import os

from workloads import CQ, NU, OFFSET, THETA, Q

CORES = os.cpu_count()
os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={CORES}"


def prepare(workload, real):
    """Compile, and return a function that runs the workload."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", real.__name__ == "float64")
    n, d, m, seeds, steps = workload
    x, y, bandwidths, gram = map(jnp.asarray, workload.arrays(real))

    def step(state, draw):
        (f, alpha, norms), (i, r, omega, phase, t) = state, draw
        gamma, powers = THETA / (t + OFFSET), (jnp.maximum(norms, 0) + 1e-30) ** (Q / 2)
        psi = jnp.minimum((powers.sum() / powers[r]) ** ((2 - Q) / Q), CQ)
        c, shrink = -gamma / psi * jnp.tanh(f[:, i].sum() - y[i]), 1 - gamma * NU
        feature, twin = jnp.cos(x @ omega + phase), gram[r, i] @ alpha[r]
        return (
            f.at[r].set(shrink * f[r] + 2 * c * feature[i] * feature),
            alpha.at[r].set(shrink * alpha[r] + c * (jnp.arange(n) == i)),
            norms.at[r].set(shrink**2 * norms[r] + 2 * shrink * c * twin + c * c),
        ), None

    def trajectory(key):
        keys = jax.random.split(key, 4)
        r, i = jax.random.randint(keys[0], (steps,), 0, m), jax.random.randint(keys[1], (steps,), 0, n)
        omega = jax.random.normal(keys[2], (steps, d)) / bandwidths[r, None]
        draws = (i, r, omega, jax.random.uniform(keys[3], (steps,)) * 2 * jnp.pi, jnp.arange(1, steps + 1))
        return jax.lax.scan(step, (jnp.zeros((m, n)), jnp.zeros((m, n)), jnp.zeros(m)), draws)[0][2]

    keys = jax.random.split(jax.random.PRNGKey(0), seeds // CORES * CORES).reshape(CORES, -1, 2)
    compiled = jax.pmap(jax.vmap(trajectory)).lower(keys).compile()
    return lambda: compiled(keys).block_until_ready()
