"""Posteriors whose support is smaller than their declarations say."""

import numpy as np
from numpy.random import Generator

from densities import (
    Array,
    exponential,
    gamma,
    lognormal,
    normal,
    poisson,
    total,
)
from latent import Integrated, elements
from quadrature import Posterior, Terms, even, line, measured, positive


def wall_uniform(rng: Generator) -> Posterior:
    """The two ends of a uniform distribution, which must enclose the data."""
    y = rng.uniform(-0.8, 1.1, 12).round(3)

    def density(a: Array, b: Array) -> Terms:
        return Terms(normal(a, 0, 5), normal(b, 0, 5), -12 * np.log(b - a))

    axes = {"a": line(y.min() - 2, y.min(), 20)[:-1], "b": line(y.max(), y.max() + 2, 20)[1:]}
    return Posterior({"N": 12, "y": y}, axes, density, [("a", 0.9), ("a", 0.05), ("b", 0.1)])


def wall_onset(rng: Generator) -> Posterior:
    """Response times with an onset that cannot exceed the fastest of them."""
    t = (0.3 + rng.exponential(0.25, 30)).round(3)

    def density(onset: Array, rate: Array) -> Terms:
        return Terms(normal(onset, 0.2, 0.5), gamma(rate, 2, 0.5), exponential(t - onset, rate))

    axes = {"onset": line(t.min() - 0.15, t.min(), 20)[:-1], "rate": positive(1, 10, 5)}
    return Posterior({"N": 30, "t": t}, axes, density, [("onset", 0.9), ("onset", 0.05), ("rate", 0.9)])


def wall_stationary(rng: Generator) -> Posterior:
    """An autoregression of order two near a unit root, with a reject outside the stationary triangle."""
    y = np.cumsum(np.cumsum(rng.normal(0, 0.15, 30)) + rng.normal(0, 1, 30)).round(3)

    def density(phi2: Array) -> Terms:
        def integrand(phi1: Array) -> Array:
            return total(normal(phi1, 0, 1), normal(y[2:], phi1 * y[1:-1] + phi2 * y[:-2], 1))

        return Terms(normal(phi2, 0, 1), latent=Integrated(["phi1"], integrand, phi2 - 1, 1 - phi2))

    return Posterior(
        {"T": 30, "y": y}, {"phi2": even(-1, 1, 16)}, density, [("phi2", 0.05), ("phi2", 0.9), ("phi1", 0.9)]
    )


def wall_linear_rate(rng: Generator) -> Posterior:
    """A Poisson regression with an identity link, whose rate must stay positive at every dose."""
    dose, counts = np.arange(8.0), np.array([0.0, 0, 1, 1, 4, 3, 6, 8])

    def density(b: Array) -> Terms:
        def integrand(a: Array) -> Array:
            return total(normal(a, 0, 3), poisson(counts, a + b * dose))

        wall = np.maximum(0, -7 * b)
        return Terms(normal(b, 0, 3), latent=Integrated(["a"], integrand, wall, wall + 10))

    events = [("a", 0.1), ("a", 0.95), ("b", 0.1)]
    return Posterior({"N": 8, "dose": dose, "counts": counts}, {"b": line(-1, 2, 6)}, density, events)


def wall_pareto(rng: Generator) -> Posterior:
    """Floods over a threshold: a generalised Pareto distribution, whose support depends on both parameters."""
    y = ((1 - rng.uniform(size=20) ** 0.3) / 0.3).round(3)

    def density(xi: Array) -> Terms:
        def integrand(sigma: Array) -> Array:
            return total(lognormal(sigma, 0, 1), -np.log(sigma) - (1 + 1 / xi) * np.log1p(xi * y / sigma))

        wall = np.maximum(0, -xi * y.max()) + 1e-12
        return Terms(normal(xi, 0, 0.3), latent=Integrated(["sigma"], integrand, wall, wall + 6))

    return Posterior({"N": 20, "y": y}, {"xi": even(-1, 2, 12)}, density, [("xi", 0.05), "xi > 0", ("sigma", 0.9)])


def wall_concentrations(rng: Generator) -> Posterior:
    """Twenty trace concentrations that only their exponential prior keeps positive."""
    y = measured(rng, rng.exponential(0.7, 20), 0.5)

    def density(rate: Array) -> Terms:
        def integrand(c: Array) -> Array:
            return exponential(c, rate) + normal(y, c, 0.5)

        return Terms(gamma(rate, 4, 3), latent=Integrated(elements("c", 20), integrand, 0, 9))

    return Posterior(
        {"N": 20, "y": y}, {"rate": positive(0.4, 5, 5)}, density, [("rate", 0.9), ("c[1]", 0.1), ("c[2]", 0.9)]
    )
