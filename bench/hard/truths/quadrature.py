"""Probabilities by Gauss-Legendre quadrature and enumeration over a few parameters, the rest being latent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from densities import Array, Real, total
from latent import Latent, legendre

INF = np.inf
# Nodes to an interval. They rise until two grids agree to TOLERANCE on every event and on the log of the total mass.
ORDERS = (8, 12, 18, 27, 40, 60)
TOLERANCE = 2e-5
# An axis of this name runs over a mixture's components, and is not a parameter.
COMPONENT = "component"

# Either "name < x" or "name > x", or (name, p) for the tail beyond a round number near that quantile.
Wish = str | tuple[str, float]
# The edges of the intervals, which cover the whole support; or the values of an integer.
Axis = Sequence[float] | range


class Terms:
    """The log density at some nodes: the terms of the grid's parameters alone, and those with latent ones."""

    def __init__(self, *terms: Real, latent: Latent | None = None) -> None:
        self.own, self.latent = total(*terms), latent

    def log_mass(self, order: int) -> Array:
        return np.ravel(self.own + self.latent.log_mass(order) if self.latent else self.own)

    def below(self, name: str, x: float, order: int) -> Array:
        assert self.latent, name
        return np.ravel(self.latent.below(self.latent.names.index(name), x, order))


@dataclass
class Event:
    name: str
    relation: str
    threshold: float

    def __str__(self) -> str:
        return f"{self.name} {self.relation} {self.threshold:g}"


@dataclass
class Posterior:
    data: Mapping[str, object]
    axes: Mapping[str, Axis]
    # Takes a column of values for each axis.
    density: Callable[..., Terms]
    events: Sequence[Wish]
    # An inline model, for a posterior that has no Stan program.
    model: dict[str, object] | None = None

    def at(self, nodes: Array) -> Terms:
        return self.density(*nodes.T[..., None])

    def grid(self, events: list[Event], order: int) -> tuple[Array, Array]:
        """Return the nodes, as rows, and their log weights. No interval straddles an event's threshold."""
        rules = [rule(axis, [e.threshold for e in events if e.name == name], order) for name, axis in self.axes.items()]
        nodes, weights = (np.stack(np.meshgrid(*part), -1).reshape(-1, len(rules)) for part in zip(*rules, strict=True))
        return nodes, np.log(weights).sum(axis=1)

    def weigh(self, events: list[Event], order: int) -> tuple[Array, Array, float]:
        """Return the nodes that matter, their probabilities, and the log of the total mass."""
        nodes, log_weights = self.grid(events, order)
        for rows in batches(len(nodes)):
            log_weights[rows] += self.at(nodes[rows]).log_mass(order)
        weights = softmax(log_weights)
        matter = weights > 1e-7 / len(nodes)
        return nodes[matter], weights[matter], float(logsumexp(log_weights))

    def integrate(self, events: list[Event], order: int) -> Array:
        """Return the events' probabilities, and then the log of the total mass."""
        nodes, weights, log_mass = self.weigh(events, order)
        below = np.zeros(len(events))
        for rows in batches(len(nodes)):
            terms = self.at(nodes[rows])
            for i, event in enumerate(events):
                if event.name in self.axes:
                    shares = nodes[rows, list(self.axes).index(event.name)] < event.threshold
                    below[i] += (weights[rows] * shares).sum()
                else:
                    below[i] += (weights[rows] * terms.below(event.name, event.threshold, order)).sum()
        return np.append(np.where([event.relation == "<" for event in events], below, 1 - below), log_mass)

    def solve(self, events: list[Event]) -> Array:
        results = (self.integrate(events, order) for order in ORDERS)
        for coarse, fine in pairwise(results):
            if np.abs(fine - coarse).max() < TOLERANCE:
                return fine[:-1]
        raise ArithmeticError(f"the finest grids differ by {fine - coarse}")

    def sample(self, rng: Generator) -> Array:
        """Return nodes drawn from a coarse grid."""
        nodes, weights, _ = self.weigh([], ORDERS[1])
        return np.asarray(rng.choice(nodes, 1000, p=weights / weights.sum()))

    def event(self, wish: Wish, sample: Array) -> Event:
        if isinstance(wish, str):
            name, relation, threshold = wish.split()
            return Event(name, relation, float(threshold))
        name, p = wish
        if name in self.axes:
            quantile, spread = np.quantile(sample[:, list(self.axes).index(name)], [p, (3 * p + 0.5) / 4])
        else:
            terms = self.at(sample)
            quantile, spread = (
                brentq(lambda x, q: terms.below(name, x, ORDERS[1]).mean() - q, -1e4, 1e4, (q,))
                for q in (p, (3 * p + 0.5) / 4)
            )
        digits = int(np.ceil(-np.log10(abs(spread - quantile) / 4)))
        return Event(name, "<" if p < 0.5 else ">", round(float(quantile), digits))

    def point(self, node: Array, rng: Generator) -> tuple[dict[str, float], float]:
        """Return values for every parameter, and the log density there up to a constant."""
        values = dict(zip(self.axes, node.tolist(), strict=True))
        latent = self.at(node[None]).latent
        draw = np.array([float(f"{x:.7g}") for x in latent.draw(rng)] if latent else [])
        values.update(zip(latent.names if latent else [], draw.tolist(), strict=True))
        nodes = node[None]
        if COMPONENT in self.axes:
            del values[COMPONENT]
            nodes = np.array(self.axes[COMPONENT], dtype=float)[:, None]
        terms = self.at(nodes)
        return values, float(logsumexp(terms.own + terms.latent.log_joint(draw) if terms.latent else terms.own))


def batches(count: int) -> Iterator[slice]:
    return (slice(first, first + 500) for first in range(0, count, 500))


def rule(axis: Axis, cuts: list[float], order: int) -> tuple[Array, Array]:
    if isinstance(axis, range):
        return np.array(axis, dtype=float), np.ones(len(axis))
    edges = np.unique([*axis, *cuts])
    u, w = legendre(order)
    nodes, weights = [], []
    for low, high in pairwise(edges):
        if np.isfinite(high - low):
            nodes.append(low + (high - low) * u)
            weights.append((high - low) * w)
            continue
        # A tail is mapped to (0, 1), on the scale of the interval beside it.
        start, scale = (low, axis[-2] - axis[-3]) if high == INF else (high, axis[1] - axis[2])
        nodes.append(start + scale * u / (1 - u))
        weights.append(abs(scale) * w / (1 - u) ** 2)
    return np.concatenate(nodes), np.concatenate(weights)


def even(low: float, high: float, intervals: int) -> list[float]:
    return [float(x) for x in np.linspace(low, high, intervals + 1)]


def line(low: float, high: float, intervals: int) -> list[float]:
    """Return edges for the real line, most of whose mass is between low and high."""
    return [-INF, *even(low, high, intervals), INF]


def positive(low: float, high: float, intervals: int) -> list[float]:
    """Return edges for a positive parameter, evenly spaced in its logarithm between low and high."""
    return [0, *np.geomspace(low, high, intervals + 1), INF]


def heavy(scale: float, decades: int) -> list[float]:
    """Return edges for a real with heavy tails."""
    half = positive(scale, scale * 10**decades, 2 * decades)
    return [-x for x in half[:0:-1]] + half


def measured(rng: Generator, mean: Real, sd: Real, size: int | None = None) -> Array:
    return np.round(np.asarray(rng.normal(mean, sd, size)), 3)


def counted(counts: object) -> Array:
    return np.asarray(counts, dtype=float)


Maker = Callable[[Generator], Posterior]
