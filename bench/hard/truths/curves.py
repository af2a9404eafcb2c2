"""Posteriors with curved ridges or heavy tails."""

import numpy as np
from numpy.random import Generator

from densities import (
    Array,
    binomial_logit,
    cauchy,
    lognormal,
    normal,
    poisson,
    total,
)
from latent import Apart, Integrated, Linear, columns, elements
from quadrature import Posterior, Terms, Wish, counted, even, heavy, line, measured, positive


def curve_product(rng: Generator) -> Posterior:
    """Counts that identify only the product of a source's rate and a detector's efficiency."""
    counts = counted(rng.poisson(40, 25))

    def density(efficiency: Array) -> Terms:
        def integrand(rate: Array) -> Array:
            return total(lognormal(rate, 4.5, 1), poisson(counts, rate * efficiency))

        rate = Integrated(["rate"], integrand, 28 / efficiency, 55 / efficiency)
        return Terms(np.log(efficiency * (1 - efficiency)), latent=rate)

    events: list[Wish] = [("efficiency", 0.04), ("efficiency", 0.95), "rate > 150"]
    return Posterior({"N": 25, "counts": counts}, {"efficiency": even(0, 1, 40)}, density, events)


def curve_saturation(rng: Generator) -> Posterior:
    """Michaelis-Menten kinetics measured only well below saturation."""
    s = np.arange(1, 13) / 4
    v = measured(rng, 10 * s / (30 + s), 0.02)

    def density(km: Array) -> Terms:
        vmax = Linear(["vmax"], (0, np.eye(1), 50), (v, columns(s / (km + s)), 0.02))
        return Terms(lognormal(km, 2, 1.5), latent=vmax)

    events = [("km", 0.05), ("km", 0.95), ("vmax", 0.9)]
    return Posterior({"N": 12, "s": s, "v": v}, {"km": positive(2, 2000, 24)}, density, events)


def curve_ring(rng: Generator) -> Posterior:
    """A position from the range to one beacon: a thin ring."""

    def density(x: Array, y: Array) -> Terms:
        return Terms(normal(x, 2, 4), normal(y, 0, 4), normal(5, np.hypot(x, y), 0.1))

    axes = {"x": line(-6, 6, 24), "y": line(-6, 6, 24)}
    return Posterior({"distance": 5}, axes, density, ["x < 0", "x < -4", "y > 4"])


def curve_banana(rng: Generator) -> Posterior:
    """Measurements of an offset plus the square of a speed."""
    y = measured(rng, 1, 0.5, 50)

    def density(speed: Array) -> Terms:
        bias = Linear(["bias"], (0, np.eye(1), 3), (y - speed**2, np.ones((50, 1)), 0.5))
        return Terms(normal(speed, 0, 3), latent=bias)

    events = [("speed", 0.04), ("speed", 0.96), ("bias", 0.9)]
    return Posterior({"N": 50, "y": y}, {"speed": line(-4, 4, 80)}, density, events)


def tails_separation(rng: Generator) -> Posterior:
    """A completely separated logistic regression, held only by a Cauchy prior."""
    x = np.linspace(-1.5, 1.5, 12).round(2)
    y = counted(x > 0)

    def density(a: Array, b: Array) -> Terms:
        return Terms(normal(a, 0, 2), cauchy(b, 0, 2.5), binomial_logit(y, 1, a + b * x))

    axes = {"a": line(-6, 6, 4), "b": heavy(1, 3)}
    return Posterior({"N": 12, "x": x, "y": y}, axes, density, [("b", 0.05), "b > 50", "b > 200", "a > 1"])


def tails_two_observations(rng: Generator) -> Posterior:
    """A mean and a standard deviation from two observations, with vague priors."""
    y = np.array([4.1, 5.3])

    def density(sigma: Array) -> Terms:
        mu = Linear(["mu"], (0, np.eye(1), 1000), (y, np.ones((2, 1)), sigma))
        return Terms(lognormal(sigma, 0, 5), latent=mu)

    events = [("sigma", 0.05), ("sigma", 0.96), ("mu", 0.04)]
    return Posterior({"N": 2, "y": y}, {"sigma": positive(0.1, 1e5, 24)}, density, events)


def tails_unmeasured(rng: Generator) -> Posterior:
    """Fifty effects with Cauchy priors, on which the data say next to nothing."""
    y = measured(rng, 0, 300, 50)

    def density(first: Array, second: Array) -> Terms:
        def integrand(effect: Array) -> Array:
            return cauchy(effect, 0, 1) + normal(y[2:], effect, 300)

        pair = np.hstack([first, second])
        return Terms(cauchy(pair, 0, 1), normal(y[:2], pair, 300), latent=Apart(elements("effect", 50)[2:], integrand))

    axes = {"effect[1]": heavy(1, 3), "effect[2]": heavy(1, 3)}
    return Posterior({"N": 50, "y": y}, axes, density, ["effect[1] > 8", "effect[2] < -8", "effect[1] < 1"])


def tails_calibration(rng: Generator) -> Posterior:
    """An unknown concentration read from a calibration line whose slope is poorly known."""
    x = np.array([-1, -0.5, 0, 0.5, 1])
    y = np.array([-1.1, -0.9, 0.4, 0.2, 1.3])

    def density(unknown: Array) -> Terms:
        slope = Linear(["slope"], (0, np.eye(1), 5), (y, columns(x), 0.7), (3, columns(unknown), 0.7))
        return Terms(cauchy(unknown, 0, 10), latent=slope)

    events = [("unknown", 0.1), ("unknown", 0.95), ("slope", 0.05)]
    return Posterior({"N": 5, "x": x, "y": y, "reading": 3}, {"unknown": heavy(0.3, 4)}, density, events)
