"""A Gaussian process's hyperparameters, sampled by NumPyro's NUTS."""

import jax
import jax.numpy as jnp
import numpyro
from numpyro import distributions, infer

import tilesolve


def model(x: jax.Array, y: jax.Array) -> None:
    length = numpyro.sample("length", distributions.LogNormal(-1, 1))
    noise = numpyro.sample("noise", distributions.LogNormal(-1, 1))
    kernel = jnp.exp(-(((x[:, None] - x) / length) ** 2) / 2)
    factor = tilesolve.cholesky(kernel, jitter=noise**2)
    numpyro.factor("y", -(y @ factor.solve(y) + factor.logdet()) / 2)


def observations(n: int) -> tuple[jax.Array, jax.Array]:
    x = jnp.linspace(0, 1, n)
    return x, jnp.sin(6 * x) + 0.1 * jax.random.normal(jax.random.key(1), (n,))


if __name__ == "__main__":
    numpyro.enable_x64()
    sampler = infer.MCMC(infer.NUTS(model), num_warmup=200, num_samples=200, progress_bar=False)
    sampler.run(jax.random.key(2), *observations(100))
    print(f"noise {sampler.get_samples()['noise'].mean():.2f}")
