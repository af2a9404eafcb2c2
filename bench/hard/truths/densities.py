"""Log densities, element by element, with Stan's arguments."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, log_expit, xlog1py, xlogy

Array = NDArray[np.floating]
Real = Array | float


def total(*terms: Real) -> Array:
    """Add up terms, each summed over its last axis, which runs over observations."""
    result = np.zeros((1, 1))
    for term in terms:
        result = result + np.atleast_1d(term).sum(axis=-1, keepdims=True)
    return result


def normal(y: Real, mean: Real, sd: Real) -> Array:
    return np.asarray(-0.5 * ((y - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi)))


def lognormal(y: Real, mean: Real, sd: Real) -> Array:
    return np.asarray(normal(np.log(y), mean, sd) - np.log(y))


def student_t(y: Real, nu: Real, centre: Real, scale: Real) -> Array:
    constant = gammaln((nu + 1) / 2) - gammaln(nu / 2) - np.log(scale * np.sqrt(nu * np.pi))
    return np.asarray(constant - (nu + 1) / 2 * np.log1p(((y - centre) / scale) ** 2 / nu))


def cauchy(y: Real, centre: Real, scale: Real) -> Array:
    return student_t(y, 1, centre, scale)


def gamma(y: Real, shape: Real, rate: Real) -> Array:
    return np.asarray(shape * np.log(rate) - gammaln(shape) + xlogy(shape - 1, y) - rate * y)


def inv_gamma(y: Real, shape: Real, scale: Real) -> Array:
    return np.asarray(gamma(1 / y, shape, scale) - 2 * np.log(y))


def exponential(y: Real, rate: Real) -> Array:
    return gamma(y, 1, rate)


def poisson(y: Real, rate: Real) -> Array:
    return np.asarray(xlogy(y, rate) - rate - gammaln(y + 1))


def log_choose(n: Real, k: Real) -> Array:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def binomial(y: Real, n: Real, p: Real) -> Array:
    return np.asarray(log_choose(n, y) + xlogy(y, p) + xlog1py(n - y, -p))


def binomial_logit(y: Real, n: Real, logit: Real) -> Array:
    return np.asarray(log_choose(n, y) + n * log_expit(logit) - (n - y) * logit)


def log_mix(weight: Real, first: Array, second: Array) -> Array:
    return np.asarray(np.logaddexp(np.log(weight) + first, np.log1p(-weight) + second))
