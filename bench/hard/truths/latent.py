"""Parameters that are integrated out at each node of a grid. Arrays have a row for each node."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp, ndtr

from densities import Array, Real, normal, total


@cache
def legendre(order: int) -> tuple[Array, Array]:
    """Return the Gauss-Legendre nodes and weights on (0, 1)."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def elements(name: str, size: int) -> list[str]:
    return [f"{name}[{i + 1}]" for i in range(size)]


class Latent(Protocol):
    names: list[str]

    def log_mass(self, order: int) -> Array:
        """Return the log of the integral over these parameters."""

    def below(self, element: int, x: float, order: int) -> Array:
        """Return the conditional probability that an element is below x."""

    def draw(self, rng: Generator) -> Array:
        """Return a point of the support, at the first node."""

    def log_joint(self, point: Array) -> Array:
        """Return the log of the integrand, as mass times conditional density where those are closed forms."""


class Effects:
    """Independent effects ~ normal(mean, sd), each seen once as y ~ normal(gain * effect, noise)."""

    def __init__(self, name: str, mean: Real, sd: Real, y: Array, noise: Real, gain: Real = 1) -> None:
        self.names = elements(name, y.shape[-1])
        self.mass = total(normal(y, gain * mean, np.hypot(gain * sd, noise)))
        variance = 1 / (1 / sd**2 + (gain / noise) ** 2)
        mean = np.atleast_2d(variance * (mean / sd**2 + gain * y / noise**2))
        self.mean, self.sd = np.broadcast_arrays(mean, np.sqrt(variance))

    def log_mass(self, order: int) -> Array:
        return self.mass

    def below(self, element: int, x: float, order: int) -> Array:
        return np.asarray(ndtr((x - self.mean[:, [element]]) / self.sd[:, [element]]))

    def draw(self, rng: Generator) -> Array:
        return np.asarray(rng.normal(self.mean[0], self.sd[0]))

    def log_joint(self, point: Array) -> Array:
        return total(self.mass, normal(point, self.mean, self.sd))


class Linear:
    """A vector z whose every term, prior or likelihood, is a (y, design, sd): y ~ normal(design @ z, sd)."""

    def __init__(self, names: list[str], *terms: tuple[Real, Array, Real]) -> None:
        self.names = names
        self.precision = np.zeros((1, len(names), len(names)))
        shift = np.zeros((1, len(names), 1))
        for y, design, sd in terms:
            weighted = (design / np.atleast_1d(sd)[..., None] ** 2).mT
            self.precision = self.precision + weighted @ design
            shift = shift + weighted @ (y * np.ones(design.shape[-2]))[..., None]
        mean = np.linalg.solve(self.precision, shift)
        self.mean = mean[..., 0]
        self.log_peak = np.linalg.slogdet(self.precision / (2 * np.pi))[1][:, None] / 2
        self.mass = total(*(normal(y, (design @ mean)[..., 0], sd) for y, design, sd in terms)) - self.log_peak

    @cached_property
    def covariance(self) -> Array:
        return np.asarray(np.linalg.inv(self.precision))

    def log_mass(self, order: int) -> Array:
        return np.asarray(self.mass)

    def below(self, element: int, x: float, order: int) -> Array:
        return np.asarray(ndtr((x - self.mean[:, [element]]) / np.sqrt(self.covariance[:, element, [element]])))

    def draw(self, rng: Generator) -> Array:
        return np.asarray(self.mean[0] + np.linalg.cholesky(self.covariance[0]) @ rng.normal(size=len(self.names)))

    def log_joint(self, point: Array) -> Array:
        offset = (point - self.mean)[..., None]
        return total(self.mass, self.log_peak, -0.5 * (offset.mT @ self.precision @ offset)[..., 0])


def columns(*values: Real) -> Array:
    """Return a design with these columns."""
    return np.stack(np.broadcast_arrays(*values), axis=-1)


@dataclass
class Integrated:
    """Independent elements, each integrated by quadrature from low to high; integrand gives their log densities."""

    names: list[str]
    integrand: Callable[[Array], Array]
    low: Real
    high: Real

    def integrals(self, high: Real, order: int) -> Array:
        nodes, weights = (part[:, None, None] for part in legendre(6 * order))
        width = np.maximum(high - self.low, 1e-300)
        return np.asarray(logsumexp(self.integrand(self.low + width * nodes) + np.log(width * weights), axis=0))

    def log_mass(self, order: int) -> Array:
        return total(self.integrals(self.high, order))

    def below(self, element: int, x: float, order: int) -> Array:
        part = self.integrals(np.clip(x, self.low, self.high), order)
        return np.asarray(np.exp(part - self.integrals(self.high, order))[:, [element]])

    def draw(self, rng: Generator) -> Array:
        share = rng.uniform(0.3, 0.7, len(self.names))
        return np.ravel(self.low + (self.high - self.low) * share)

    def log_joint(self, point: Array) -> Array:
        return total(self.integrand(point))


class Apart(Integrated):
    """Elements that are independent of the grid and of the events, so that their integral is a constant."""

    def __init__(self, names: list[str], integrand: Callable[[Array], Array]) -> None:
        super().__init__(names, integrand, -10, 10)

    def log_mass(self, order: int) -> Array:
        return np.zeros((1, 1))


class Horseshoe:
    """Effects beta ~ normal(0, tau * lambda) seen as y ~ normal(beta, 1), with lambda half-Cauchy."""

    def __init__(self, tau: Array, y: Array) -> None:
        self.tau, self.y = tau, y
        self.names = elements("lambda", len(y)) + elements("beta", len(y))

        def integrand(log_scale: Array) -> Array:
            return np.asarray(normal(y, 0, np.hypot(tau * np.exp(log_scale), 1)) - np.log(np.cosh(log_scale)))

        self.log_scales = Integrated(self.names[: len(y)], integrand, -18, 14)

    def log_mass(self, order: int) -> Array:
        return self.log_scales.log_mass(order)

    def below(self, element: int, x: float, order: int) -> Array:
        return self.log_scales.below(element, np.log(x), order)

    def effects(self, scales: Array) -> Effects:
        return Effects("beta", 0, self.tau * scales, self.y, 1)

    def draw(self, rng: Generator) -> Array:
        scales = rng.lognormal(size=len(self.y))
        return np.concatenate([scales, self.effects(scales).draw(rng)])

    def log_joint(self, point: Array) -> Array:
        scales, beta = np.split(point, 2)
        effects = self.effects(scales)
        return total(self.log_scales.log_joint(np.log(scales)), -np.log(scales), normal(beta, effects.mean, effects.sd))
