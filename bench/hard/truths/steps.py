"""Posteriors in which a parameter enters through a jump."""

import numpy as np
from numpy.random import Generator

from densities import (
    Array,
    exponential,
    normal,
    total,
)
from latent import Integrated, Linear, columns, elements
from quadrature import INF, Posterior, Terms, counted, even, measured


def step_change_point(rng: Generator) -> Posterior:
    """Yearly counts of accidents, whose rate changes at an unknown time."""
    year = np.arange(1.0, 61)
    counts = counted(rng.poisson(np.where(year < 25, 3, 1.2)))

    def density(change: Array) -> Terms:
        early = year < change
        years = np.hstack([total(1.0 * early), total(1.0 * ~early)])
        accidents = np.hstack([total(counts * early), total(counts * ~early)])

        def integrand(rate: Array) -> Array:
            return np.asarray(exponential(rate, 0.5) + accidents * np.log(rate) - years * rate)

        return Terms(0 * change, latent=Integrated(elements("rate", 2), integrand, 0, 16))

    events = [("change", 0.1), ("change", 0.9), ("rate[1]", 0.9)]
    return Posterior({"N": 60, "counts": counts}, {"change": even(1, 60, 59)}, density, events)


def shift_in_mean(x: Array, y: Array, sd: float, low: float, high: float) -> Posterior:
    def density(cut: Array) -> Terms:
        design = columns(1, 1.0 * (x > cut))
        return Terms(0 * cut, latent=Linear(["base", "jump"], (0, np.eye(2), 3), (y, design, sd)))

    events = [("cut", 0.1), ("cut", 0.9), ("jump", 0.1)]
    return Posterior({"N": len(x), "x": x, "y": y}, {"cut": [low, *x, high]}, density, events)


def step_threshold(rng: Generator) -> Posterior:
    """A response that jumps once exposure passes a threshold."""
    x = np.sort(rng.uniform(0, 10, 80)).round(3)
    return shift_in_mean(x, measured(rng, 1 + 1.2 * (x > 6), 1), 1, 0, 10)


def step_two_candidates(rng: Generator) -> Posterior:
    """One change is fitted to a series that rises and later falls back."""
    x = np.arange(1.0, 91)
    half = measured(rng, 2.0 * (x[:45] > 30), 0.5)
    posterior = shift_in_mean(x, np.round(np.append(half, half[::-1]) + measured(rng, 0, 0.03, 90), 3), 0.5, 0, 91)
    posterior.events = ["cut > 45", ("cut", 0.1), ("jump", 0.9)]
    return posterior


def step_quantal(rng: Generator) -> Posterior:
    """A motor's position, which advances by whole steps at an unknown speed."""
    t = np.arange(1.0, 16)
    y = measured(rng, 2 * np.floor(0.43 * t), 1)

    def density(speed: Array) -> Terms:
        stride = Linear(["stride"], (2, np.eye(1), 0.5), (y, columns(np.floor(speed * t)), 1))
        return Terms(0 * speed, latent=stride)

    jumps = sorted({k / n for n in range(1, 16) for k in range(n + 1)})
    events = [("speed", 0.1), ("speed", 0.9), ("stride", 0.1)]
    return Posterior({"N": 15, "t": t, "y": y}, {"speed": jumps}, density, events)


def step_detection(rng: Generator) -> Posterior:
    """An observer who detects all stimuli above a hard threshold, but for lapses and guesses."""
    level = np.sort(rng.uniform(0, 5, 50)).round(3)
    seen = counted(rng.uniform(size=50) < np.where(level > 2, 0.85, 0.25))

    def density(threshold: Array) -> Terms:
        above = level > threshold
        trials = np.hstack([total(1.0 * ~above), total(1.0 * above)])
        errors = np.hstack([total(seen * ~above), total((1 - seen) * above)])

        def integrand(p: Array) -> Array:
            return np.asarray(errors * np.log(p) + (trials - errors + 3) * np.log1p(-p))

        return Terms(normal(threshold, 2.5, 2), latent=Integrated(["guess", "lapse"], integrand, 0, 1))

    axes = {"threshold": [-INF, -3, *level, 8, INF]}
    events = [("threshold", 0.1), ("threshold", 0.9), ("lapse", 0.9)]
    return Posterior({"N": 50, "level": level, "seen": seen}, axes, density, events)
