"""Posteriors with several modes."""

import numpy as np
from numpy.random import Generator
from scipy.special import exprel

from densities import (
    Array,
    cauchy,
    exponential,
    log_mix,
    lognormal,
    normal,
    student_t,
)
from latent import Effects, Integrated, Linear, columns, elements
from quadrature import COMPONENT, INF, Posterior, Terms, Wish, even, line, measured, positive


def two_normals(far: float) -> Posterior:
    def density(x: Array) -> Terms:
        return Terms(log_mix(0.5, normal(x, 0, 1), normal(x, far, 1)))

    return Posterior({}, {"x": line(-10, far + 10, 80)}, density, ["x > 10", "x < -1", f"x > {far + 1}"])


def modes_twenty_apart(rng: Generator) -> Posterior:
    """Two unit normals, 20 apart."""
    return two_normals(20)


def modes_three_hundred_apart(rng: Generator) -> Posterior:
    """Two unit normals, 300 apart."""
    return two_normals(300)


def modes_narrow_and_wide(rng: Generator) -> Posterior:
    """In five dimensions, half normal(-3, 0.1) and half normal(3, 1)."""

    def density(k: Array) -> Terms:
        return Terms(0 * k, latent=Linear(elements("x", 5), (6 * k - 3, np.eye(5), 0.1 + 0.9 * k)))

    return Posterior({}, {COMPONENT: range(2)}, density, ["x[1] > 0", "x[3] < -3.1", "x[5] > 4"])


def modes_height(rng: Generator) -> Posterior:
    """A height that is known to differ by 7 cm from another, but not which way."""

    def density(height: Array) -> Terms:
        return Terms(normal(height, 170, 20), normal(7, abs(height - 170), 0.8))

    events = ["height > 170", "height < 162", "height > 178"]
    return Posterior({"reference": 170, "gap": 7}, {"height": line(150, 190, 20)}, density, events)


def modes_historical_priors(rng: Generator) -> Posterior:
    """Thirty effects whose prior mixes three earlier studies of unlike precision, and weak new data."""
    centre, spread = np.array([-2, 0.5, 2.0]), np.array([0.15, 1, 0.4])
    weight, y = np.array([0.3, 0.3, 0.4]), measured(rng, 0, 12, 30)
    y = np.round(y - y.mean(), 3)

    def density(k: Array) -> Terms:
        i = k.astype(int)
        return Terms(np.log(weight[i]), latent=Effects("theta", centre[i], spread[i], y, 12))

    data = {"N": 30, "K": 3, "y": y, "se": 12, "weight": weight, "centre": centre, "spread": spread}
    return Posterior(data, {COMPONENT: range(3)}, density, ["theta[1] < -1.5", "theta[2] > 1.5", ("theta[30]", 0.95)])


def modes_aliasing(rng: Generator) -> Posterior:
    """A rhythm sampled once a day, whose frequency has four aliases."""
    t = np.arange(1.0, 41)
    y = measured(rng, 1.5 * np.cos(2 * np.pi * 0.3 * t + 1), 0.7)

    def density(f: Array) -> Terms:
        waves = columns(np.cos(2 * np.pi * f * t), np.sin(2 * np.pi * f * t))
        return Terms(exponential(f, 1), latent=Linear(["a", "b"], (0, np.eye(2), 2), (y, waves, 0.7)))

    events = ["f < 0.5", "f > 1", "f > 1.5", "b > 0"]
    return Posterior({"N": 40, "t": t, "y": y}, {"f": even(0, 2, 400)}, density, events)


def modes_orbit(rng: Generator) -> Posterior:
    """The period of a circular orbit from eight radial velocities."""
    t = np.sort(rng.uniform(0, 100, 8)).round(2)
    v = measured(rng, 10 * np.sin(2 * np.pi * t / 11), 3)

    def density(period: Array) -> Terms:
        design = columns(1, np.cos(2 * np.pi * t / period), np.sin(2 * np.pi * t / period))
        return Terms(-np.log(period), latent=Linear(["v0", "a", "b"], (0, np.eye(3), 10), (v, design, 3)))

    axes = {"period": positive(3, 60, 500)[1:-1]}
    return Posterior({"N": 8, "t": t, "v": v}, axes, density, ["period < 9", "period > 13", "a > 0"])


def modes_square(rng: Generator) -> Posterior:
    """A cross-section that is proportional to the square of a coupling."""
    x = np.arange(1, 21) / 10
    y = measured(rng, 9 * x, 0.5)

    def density(g: Array, sigma: Array) -> Terms:
        return Terms(normal(g, 1, 2), exponential(sigma, 1), normal(y, g**2 * x, sigma))

    axes = {"g": [-INF, *even(-3.2, -2.8, 8), *even(2.8, 3.2, 8), INF], "sigma": positive(0.2, 2, 4)}
    return Posterior({"N": 20, "x": x, "y": y}, axes, density, ["g < 0", ("g", 0.9), ("sigma", 0.9)])


def modes_factor_sign(rng: Generator) -> Posterior:
    """A loading and 199 factor scores, whose signs can all be turned together."""
    y = measured(rng, 0, 2, 199)

    def density(loading: Array) -> Terms:
        return Terms(normal(loading, 0.5, 1.5), latent=Effects("score", 0, 1, y, 1, loading))

    events: list[Wish] = ["loading < 0", ("loading", 0.9), "score[1] > 0"]
    return Posterior({"N": 199, "y": y}, {"loading": line(-3, 3, 24)}, density, events)


def modes_intensities(rng: Generator) -> Posterior:
    """Eight amplitudes of which only the squares are measured: 256 modes."""
    y = measured(rng, rng.uniform(1.2, 2.2, 8) ** 2, 0.3)

    def density(mu: Array) -> Terms:
        def integrand(a: Array) -> Array:
            return normal(a, mu, 2) + normal(y, a**2, 0.3)

        return Terms(normal(mu, 0.5, 0.5), latent=Integrated(elements("amplitude", 8), integrand, -3, 3))

    events = ["amplitude[1] < 0", "amplitude[8] < 0", "mu < 0"]
    return Posterior({"N": 8, "intensity": y}, {"mu": line(-2, 3, 4)}, density, events)


def modes_laboratories(rng: Generator) -> Posterior:
    """Two camps of laboratories disagree on a constant, and errors are heavy-tailed."""
    y = np.array([9.8, 10.1, 10.0, 10.3, 9.9, 24.6, 25.2, 25.0, 24.8, 25.3])
    se = np.array([0.2, 0.3, 0.2, 0.3, 0.25, 0.3, 0.2, 0.25, 0.3, 0.25])

    def density(mu: Array) -> Terms:
        return Terms(normal(mu, 15, 20), student_t(y, 3, mu, se))

    return Posterior({"N": 10, "y": y, "se": se}, {"mu": line(5, 30, 100)}, density, ["mu > 17", "mu < 9.9"])


def modes_two_lines(rng: Generator) -> Posterior:
    """A robust regression in which half of the points follow another line."""
    x = np.repeat(np.linspace(-2, 2, 8).round(2), 2)
    errors = np.repeat(measured(rng, 0, 0.2, 8), 2) + measured(rng, 0, 0.05, 16)
    y = np.round(np.where(np.arange(16) % 2, 1 + 3 * x, -1 - 2 * x) + errors, 3)

    def density(a: Array, b: Array) -> Terms:
        return Terms(normal(a, 0, 5), normal(b, 0, 5), cauchy(y, a + b * x, 0.2))

    axes = {"a": line(-2, 2, 12), "b": line(-3, 4, 24)}
    return Posterior({"N": 16, "x": x, "y": y}, axes, density, ["b > 0.5", ("a", 0.1), ("b", 0.9)])


def modes_conflict(rng: Generator) -> Posterior:
    """A heavy-tailed prior and a heavy-tailed measurement that contradict each other."""

    def density(theta: Array) -> Terms:
        return Terms(student_t(theta, 4, 0, 0.5), student_t(60, 4, theta, 0.7))

    events = ["theta > 30", "theta < -0.3", "theta > 60.5"]
    return Posterior({"estimate": 60, "se": 0.7}, {"theta": line(-10, 70, 80)}, density, events)


def modes_variance(rng: Generator) -> Posterior:
    """Data far from the prior: either the mean is surprising, or the noise is large."""
    y = np.array([6.8, 7.2, 7.1, 6.7, 7.0, 7.3, 6.9, 7.0])

    def density(sigma: Array) -> Terms:
        mu = Linear(["mu"], (0, np.eye(1), 1), (y, np.ones((8, 1)), sigma))
        return Terms(lognormal(sigma, 0, 2), latent=mu)

    events: list[Wish] = ["sigma < 1", ("sigma", 0.93), "mu < 1"]
    return Posterior({"N": 8, "y": y}, {"sigma": positive(0.05, 50, 20)}, density, events)


def modes_labels(rng: Generator) -> Posterior:
    """A mixture of two normals whose labels only the priors tell apart, and weakly."""
    y = measured(rng, np.repeat([-2.0, 3.0], [10, 20]), 1)

    def density(first: Array, second: Array, w: Array) -> Terms:
        mixture = log_mix(w, normal(y, first, 1), normal(y, second, 1))
        return Terms(normal(first, -1, 3), normal(second, 1, 3), np.log(w * (1 - w)), mixture)

    means = [-INF, -4, -2, 0, 1.8, 3, 4.2, INF]
    axes = {"mu[1]": means, "mu[2]": means, "w": [0, 0.5, 1]}
    return Posterior({"N": 30, "y": y}, axes, density, ["mu[1] > 0", "w < 0.3", "mu[2] > 3"])


def modes_trilateration(rng: Generator) -> Posterior:
    """A position from ranges to four beacons that lie almost on a line."""
    east, north = np.array([-10.0, -3, 4, 12]), np.array([0, 0.1, -0.05, 0.05])
    distance = measured(rng, np.hypot(east - 2, north - 15), 0.1)

    def density(x: Array, y: Array) -> Terms:
        return Terms(normal(x, 0, 20), normal(y, 0, 20), normal(distance, np.hypot(east - x, north - y), 0.2))

    axes = {"x": line(0, 4, 6), "y": [-INF, *even(-16, -14, 6), *even(14, 16, 6), INF]}
    data = {"N": 4, "east": east, "north": north, "distance": distance}
    return Posterior(data, axes, density, ["y > 0", ("x", 0.1), ("y", 0.93)])


def modes_flip_flop(rng: Generator) -> Posterior:
    """An oral dose, for which the rates of absorption and elimination can change places."""
    t = np.array([0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24])

    def curve(ka: Array, ke: Array) -> Array:
        return np.asarray(np.log(ka * t * exprel(-abs(ka - ke) * t)) - np.minimum(ka, ke) * t)

    y = np.round(100 / 10 * np.exp(measured(rng, curve(np.array(1.2), np.array(0.15)), 0.15)), 4)

    def density(ka: Array, ke: Array) -> Terms:
        volume = Linear(["log_v"], (1.5, np.eye(1), 1.5), (np.log(100 / y) + curve(ka, ke), np.ones((12, 1)), 0.15))
        return Terms(lognormal(ka, -0.5, 1.5), lognormal(ke, -1, 1.5), latent=volume)

    rates = [0, *even(0.11, 0.19, 4), *positive(0.5, 3, 4)[1:]]
    data = {"N": 12, "dose": 100, "t": t, "concentration": y}
    return Posterior(data, {"ka": rates, "ke": rates}, density, ["ka < 0.5", ("ka", 0.9), ("log_v", 0.06)])


def modes_spectral_line(rng: Generator) -> Posterior:
    """One narrow line is fitted to a spectrum that has two candidates."""
    x = np.arange(400.0, 700)
    noise = measured(rng, 0, 1, 300)
    noise[68:78] = noise[238:248]
    y = np.round(noise + 6 * np.exp(-0.5 * (x - 472.3) ** 2) + 5.9 * np.exp(-0.5 * (x - 642.3) ** 2), 3)

    def density(centre: Array) -> Terms:
        shape = columns(np.exp(-0.5 * (x - centre) ** 2))
        return Terms(0 * centre, latent=Linear(["height"], (0, np.eye(1), 10), (y, shape, 1)))

    events: list[Wish] = ["centre > 550", ("centre", 0.1), ("height", 0.9)]
    return Posterior({"N": 300, "wavelength": x, "flux": y}, {"centre": even(400, 700, 300)}, density, events)
