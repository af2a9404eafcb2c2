"""Posteriors with integer parameters, as inline models."""

import numpy as np
from numpy.random import Generator

from densities import (
    Array,
    binomial,
    exponential,
    gamma,
    log_mix,
    poisson,
)
from latent import Linear, columns, elements
from quadrature import Posterior, Terms, counted, measured, positive


def integer(name: str, lower: int, upper: int) -> dict[str, object]:
    return {"name": name, "integer": True, "lower": lower, "upper": upper}


def real(name: str, prior: str) -> dict[str, object]:
    return {"name": name, "prior": prior}


def inline(likelihood: str, *parameters: dict[str, object]) -> dict[str, object]:
    return {"parameters": parameters, "likelihood": likelihood}


def integer_two_poissons(rng: Generator) -> Posterior:
    """An integer from 0 to 100, half Poisson(3) and half Poisson(60)."""

    def density(x: Array) -> Terms:
        return Terms(log_mix(0.5, poisson(x, 3), poisson(x, 60)))

    model = inline("target += log_mix(0.5, poisson_lpmf(x | 3), poisson_lpmf(x | 60));", integer("x", 0, 100))
    return Posterior({}, {"x": range(101)}, density, ["x > 20.5", "x < 1.5", "x > 65.5"], model)


def integer_population(rng: Generator) -> Posterior:
    """The size of a herd and the chance of seeing an animal, from repeated counts."""
    counts = counted(rng.binomial(80, 0.3, 12))

    def density(n: Array, p: Array) -> Terms:
        return Terms(np.log(p) + 2 * np.log1p(-p), binomial(counts, n, p))

    least = int(counts.max())
    model = inline("counts ~ binomial(n, p);", integer("n", least, 400), real("p", "beta(2, 3)"))
    axes = {"n": range(least, 401), "p": [0, *positive(0.04, 1, 24)[1:-1]]}
    return Posterior({"counts": counts}, axes, density, ["n < 55.5", "n > 200.5", ("p", 0.9)], model)


def integer_change_year(rng: Generator) -> Posterior:
    """The year in which a river's mean flow changed."""
    year = np.arange(1.0, 41)
    y = measured(rng, np.where(year <= 15, 1, 0), 0.8)

    def density(k: Array) -> Terms:
        design = columns(1.0 * (year <= k), 1.0 * (year > k))
        return Terms(0 * k, latent=Linear(["early", "late"], (0, np.eye(2), 3), (y, design, 0.8)))

    likelihood = "for (t in 1:N) y[t] ~ normal(t <= k ? early : late, 0.8);"
    model = inline(likelihood, integer("k", 1, 39), real("early", "normal(0, 3)"), real("late", "normal(0, 3)"))
    return Posterior({"N": 40, "y": y}, {"k": range(1, 40)}, density, ["k < 13.5", "k > 16.5", ("early", 0.9)], model)


def integer_cycles(rng: Generator) -> Posterior:
    """A distance from a precise carrier phase, an unknown number of whole cycles, and a rough range."""
    phase = measured(rng, 0.37, 0.01, 6)

    def density(cycles: Array) -> Terms:
        terms = (10, np.eye(1), 10), (12.3, np.eye(1), 1.5), (phase + cycles, np.ones((6, 1)), 0.01)
        return Terms(0 * cycles, latent=Linear(["distance"], *terms))

    likelihood = "rough ~ normal(distance, 1.5); phase ~ normal(distance - cycles, 0.01);"
    model = inline(likelihood, integer("cycles", 0, 30), real("distance", "normal(10, 10)"))
    events = ["cycles < 10.5", "cycles > 12.5", "distance > 14"]
    return Posterior({"rough": 12.3, "phase": phase}, {"cycles": range(31)}, density, events, model)


def integer_which_model(rng: Generator) -> Posterior:
    """An indicator chooses between linear and logarithmic growth, which need unlike coefficients."""
    x = np.arange(8, 24) / 2
    y = measured(rng, 0.5 * (0.6 * x + 4.4 * np.log(x)), 0.3)

    def density(m: Array) -> Terms:
        design = columns(1, np.where(m == 1, x, np.log(x)))
        return Terms(0 * m, latent=Linear(["a", "b"], (0, np.eye(2), 5), (y, design, 0.3)))

    likelihood = "if (m == 1) y ~ normal(a + b * x, 0.3); else y ~ normal(a + b * log(x), 0.3);"
    model = inline(likelihood, integer("m", 1, 2), real("a", "normal(0, 5)"), real("b", "normal(0, 5)"))
    return Posterior({"x": x, "y": y}, {"m": range(1, 3)}, density, ["m > 1.5", ("a", 0.05), ("b", 0.05)], model)


def integer_selection(rng: Generator) -> Posterior:
    """Indicators choose among five predictors, two of which are nearly the same."""
    x = measured(rng, 0, 1, 150).reshape(30, 5)
    x[:, 1] = measured(rng, x[:, 0], 0.1)
    y = measured(rng, x @ np.array([1, 1, 0.35, 0, 0]), 1)

    def density(*included: Array) -> Terms:
        z = np.hstack(included)
        return Terms(binomial(z, 1, 0.3), latent=Linear(elements("b", 5), (0, np.eye(5), 3), (y, x * z[:, None], 1)))

    parameters = real("z", "bernoulli(0.3)") | {"size": 5}, real("b", "normal(0, 3)") | {"size": 5}
    model = inline("y ~ normal(x * (to_vector(z) .* b), 1);", *parameters)
    axes = {name: range(2) for name in elements("z", 5)}
    return Posterior({"x": x, "y": y}, axes, density, ["z[1] > 0.5", "z[2] > 0.5", "z[3] > 0.5", "b[1] > 1.5"], model)


def integer_shape(rng: Generator) -> Posterior:
    """The number of stages of a process, tied to their rate by the mean waiting time."""
    wait = rng.gamma(4, 0.5, 60).round(3)

    def density(stages: Array, rate: Array) -> Terms:
        return Terms(exponential(rate, 0.2), gamma(wait, stages, rate))

    model = inline("wait ~ gamma(stages, rate);", integer("stages", 1, 12), real("rate", "exponential(0.2)"))
    axes = {"stages": range(1, 13), "rate": positive(0.3, 9, 24)}
    return Posterior({"wait": wait}, axes, density, ["stages > 4.5", ("rate", 0.07), ("rate", 0.93)], model)
