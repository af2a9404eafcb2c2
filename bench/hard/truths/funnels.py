"""Hierarchies whose scale makes a funnel."""

import numpy as np
from numpy.random import Generator

from densities import (
    Array,
    binomial_logit,
    cauchy,
    exponential,
    gamma,
    inv_gamma,
    normal,
)
from latent import Effects, Horseshoe, Integrated, Linear, elements
from quadrature import INF, Posterior, Terms, Wish, counted, even, line, measured, positive

SCHOOLS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
SCHOOL_ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def exchangeable(y: Array, se: Array | float, mu_sd: float, tau: Array) -> Linear:
    """Return mu ~ normal(0, mu_sd), theta ~ normal(mu, tau) and y ~ normal(theta, se)."""
    unit = np.eye(len(y) + 1)
    mu, theta = unit[:1], unit[1:]
    return Linear(["mu", *elements("theta", len(y))], (0, mu, mu_sd), (0, theta - mu, tau), (y, theta, se))


def funnel_schools(rng: Generator) -> Posterior:
    """Centred eight schools, with effects 1.6 times as large."""
    y = np.round(1.6 * SCHOOLS, 1)

    def density(tau: Array) -> Terms:
        return Terms(cauchy(tau, 0, 25), latent=exchangeable(y, SCHOOL_ERRORS, 5, tau))

    events: list[Wish] = ["tau < 0.8", "tau < 3", ("tau", 0.95), ("theta[1]", 0.9)]
    return Posterior({"J": 8, "y": y, "sigma": SCHOOL_ERRORS}, {"tau": positive(0.5, 100, 8)}, density, events)


def funnel_precision(rng: Generator) -> Posterior:
    """A meta-analysis in the style of BUGS: loops, and a vague gamma prior on a precision."""
    se = rng.uniform(0.2, 0.6, 15).round(2)
    y = measured(rng, -0.3, np.hypot(se, 0.15))

    def density(precision: Array) -> Terms:
        return Terms(gamma(precision, 0.001, 0.001), latent=exchangeable(y, se, 10, precision**-0.5))

    events = [("precision", 0.05), ("precision", 0.95), ("theta[1]", 0.1)]
    return Posterior({"J": 15, "y": y, "se": se}, {"precision": positive(0.5, 1e4, 12)}, density, events)


def funnel_variances(rng: Generator) -> Posterior:
    """Variance components of 12 batches, with three replicates of each."""
    batch = np.repeat(np.arange(12), 3)
    y = measured(rng, measured(rng, 5, 0.4, 12)[batch], 1)
    unit = np.eye(13)
    mu, theta = unit[:1], unit[1:]

    def density(between: Array, within: Array) -> Terms:
        terms = (0, mu, 10), (0, theta - mu, np.sqrt(between)), (y, theta[batch], np.sqrt(within))
        effects = Linear(["mu", *elements("theta", 12)], *terms)
        return Terms(exponential(between, 1), inv_gamma(within, 2, 1), latent=effects)

    axes = {"between": positive(0.05, 3, 3), "within": positive(0.3, 3, 3)}
    events = [("between", 0.04), ("between", 0.95), ("within", 0.9)]
    return Posterior({"N": 36, "J": 12, "batch": batch + 1.0, "y": y}, axes, density, events)


def noncentred(y: Array, se: Array) -> Posterior:
    unit = np.eye(len(y) + 1)
    mu, z = unit[:1], unit[1:]

    def density(tau: Array) -> Terms:
        terms = (0, mu, 10), (0, z, 1), (y, mu + tau[..., None] * z, se)
        return Terms(normal(tau, 0, 5), latent=Linear(["mu", *elements("z", len(y))], *terms))

    events = [("tau", 0.05), ("tau", 0.95), ("mu", 0.1), ("z[1]", 0.9)]
    return Posterior({"J": len(y), "y": y, "se": se}, {"tau": positive(0.05, 15, 14)}, density, events)


def funnel_strong_data(rng: Generator) -> Posterior:
    """A non-centred hierarchy whose groups are each measured very well."""
    return noncentred(measured(rng, 3, 2, 12), np.full(12, 0.02))


def funnel_unbalanced(rng: Generator) -> Posterior:
    """A non-centred hierarchy of three huge groups and 37 tiny ones."""
    se = np.repeat([0.01, 3], [3, 37])
    return noncentred(measured(rng, 1, np.hypot(se, 0.4)), se)


def funnel_hospitals(rng: Generator) -> Posterior:
    """A centred hierarchy of 198 groups that hardly differ."""
    se = rng.uniform(0.7, 1.5, 198).round(2)
    y = measured(rng, 0.5, np.hypot(se, 0.2))

    def density(mu: Array, tau: Array) -> Terms:
        return Terms(normal(mu, 0, 5), normal(tau, 0, 1), latent=Effects("theta", mu, tau, y, se))

    events = [("tau", 0.05), ("tau", 0.95), ("mu", 0.1), ("theta[1]", 0.9)]
    return Posterior({"J": 198, "y": y, "se": se}, {"mu": line(0, 1, 4), "tau": positive(0.05, 1, 4)}, density, events)


def funnel_nested(rng: Generator) -> Posterior:
    """Classes within schools, centred at both levels."""
    school = np.repeat(np.arange(5), 3)
    y = measured(rng, measured(rng, 0, 0.5, 5)[school], 1.1)
    unit = np.eye(21)
    mu, a, b = unit[:1], unit[1:6], unit[6:]

    def density(tau_school: Array, tau_class: Array) -> Terms:
        terms = (0, mu, 5), (0, a - mu, tau_school), (0, b - a[school], tau_class), (y, b, 1)
        effects = Linear(["mu", *elements("a", 5), *elements("b", 15)], *terms)
        return Terms(normal(tau_school, 0, 2), normal(tau_class, 0, 2), latent=effects)

    axes = {"tau_school": positive(0.3, 4, 3), "tau_class": positive(0.3, 3, 3)}
    events = [("tau_school", 0.05), ("tau_class", 0.05), ("tau_school", 0.95), ("b[1]", 0.9)]
    return Posterior({"S": 5, "C": 15, "school": school + 1.0, "y": y}, axes, density, events)


def funnel_bivariate(rng: Generator) -> Posterior:
    """Correlated effects on two outcomes in six trials, with a centred multivariate normal."""
    y = measured(rng, 0, 0.6, 12).reshape(6, 2)
    unit = np.eye(12)
    first, second = unit[:6], unit[6:]

    def density(tau1: Array, tau2: Array, rho: Array) -> Terms:
        conditional = (0, second - (rho * tau2 / tau1)[..., None] * first, tau2 * np.sqrt(1 - rho**2))
        terms = (0, first, tau1), conditional, (y.T.ravel(), unit, 0.5)
        effects = Linear(elements("benefit", 6) + elements("harm", 6), *terms)
        return Terms(normal(tau1, 0, 0.5), normal(tau2, 0, 0.5), np.log(1 - rho**2), latent=effects)

    scale = [0, 0.1, 1, INF]
    events: list[Wish] = ["tau[1] < 0.1", "tau[2] < 0.1", "rho > 0.6", ("harm[1]", 0.9)]
    return Posterior({"J": 6, "y": y}, {"tau[1]": scale, "tau[2]": scale, "rho": [-1, 1]}, density, events)


def funnel_local_level(rng: Generator) -> Posterior:
    """A random walk of 100 steps that hardly moves, seen through noise."""
    y = measured(rng, np.cumsum(rng.normal(0, 0.03, 100)), 1)
    unit = np.eye(100)

    def density(tau: Array) -> Terms:
        terms = (0, unit[:1], 5), (0, unit[1:] - unit[:-1], tau), (y, unit, 1)
        return Terms(normal(tau, 0, 1), latent=Linear(elements("level", 100), *terms))

    events = [("tau", 0.05), ("tau", 0.95), ("level[100]", 0.1)]
    return Posterior({"T": 100, "y": y}, {"tau": positive(0.02, 0.6, 5)}, density, events)


def funnel_autoregression(rng: Generator) -> Posterior:
    """A latent autoregression with unknown persistence and innovations."""
    y = measured(rng, 0.6 * np.sin(np.arange(25) / 3), 1)
    unit = np.eye(25)

    def density(phi: Array, tau: Array) -> Terms:
        terms = (0, unit[:1], tau), (0, unit[1:] - phi[..., None] * unit[:-1], tau), (y, unit, 1)
        return Terms(normal(phi, 0.5, 0.5), normal(tau, 0, 1), latent=Linear(elements("state", 25), *terms))

    events: list[Wish] = [("tau", 0.05), ("tau", 0.95), "phi > 0.8", ("state[5]", 0.9)]
    return Posterior({"T": 25, "y": y}, {"phi": [-1, 0, 1], "tau": positive(0.15, 1.5, 2)}, density, events)


def funnel_horseshoe(rng: Generator) -> Posterior:
    """A centred horseshoe on 20 effects, three of them real."""
    y = measured(rng, np.append([6, -4, 3], np.zeros(17)), 1)

    def density(tau: Array) -> Terms:
        return Terms(cauchy(tau, 0, 1), latent=Horseshoe(tau, y))

    events: list[Wish] = [("tau", 0.05), ("tau", 0.95), "lambda[1] > 30", "lambda[10] < 0.1"]
    return Posterior({"J": 20, "y": y}, {"tau": positive(0.01, 5, 6)}, density, events)


def funnel_logistic(rng: Generator) -> Posterior:
    """Deaths in ten small clinics, with centred log odds."""
    n = counted(rng.integers(8, 30, 10))
    deaths = counted(rng.binomial(n.astype(int), 0.2))

    def density(mu: Array, tau: Array) -> Terms:
        def integrand(alpha: Array) -> Array:
            return normal(alpha, mu, tau) + binomial_logit(deaths, n, alpha)

        odds = Integrated(elements("alpha", 10), integrand, mu - 7 * tau, mu + 7 * tau)
        return Terms(normal(mu, 0, 2), normal(tau, 0, 1), latent=odds)

    axes = {"mu": line(-2.6, -0.4, 3), "tau": [0, 0.5, 1.5, INF]}
    return Posterior({"J": 10, "n": n, "deaths": deaths}, axes, density, [("tau", 0.05), ("tau", 0.95), ("mu", 0.1)])


def funnel_ridge(rng: Generator) -> Posterior:
    """A regression with more predictors than observations, and a prior on the logarithm of their scale."""
    x = measured(rng, 0, 1, 15 * 25).reshape(15, 25)
    y = measured(rng, x @ rng.normal(0, 0.15, 25), 1)

    def density(log_tau: Array) -> Terms:
        beta = Linear(elements("beta", 25), (0, np.eye(25), np.exp(log_tau)), (y, x, 1))
        return Terms(normal(log_tau, -2, 2), latent=beta)

    events = [("log_tau", 0.04), ("log_tau", 0.95), ("beta[1]", 0.95)]
    # Beyond these edges is less than 1e-12 of the mass, and the precision overflows.
    return Posterior({"N": 15, "K": 25, "x": x, "y": y}, {"log_tau": even(-18, 4, 22)}, density, events)
