"""Building blocks that mpmath lacks, or computes too slowly at the edges."""

from collections.abc import Callable

from forms import Undefined, need
from mpmath import mp, mpf

Tails = tuple[mpf, mpf]  # the logarithms of the lower and the upper


def exp(x: mpf) -> mpf:
    """mpmath's exp, which would spend its time on the exponent of a number that no float can hold."""
    if x > 1e30:
        raise OverflowError
    return mp.exp(x) if x > -1e30 else mpf(0)


def xlog(x: mpf, y: mpf) -> mpf:
    return x * mp.log(y) if x else mpf(0)


def lbeta(a: mpf, b: mpf) -> mpf:
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def lchoose(n: mpf, k: mpf) -> mpf:
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def log1m_exp(x: mpf) -> mpf:
    need(x <= 0)
    return mp.log1p(-exp(x)) if x < -1 else mp.log(-mp.expm1(x))


def log_sum_exp(*xs: mpf) -> mpf:
    *rest, top = sorted(xs)
    return top + mp.log1p(sum(exp(x - top) for x in rest))


def log_inv_logit(x: mpf) -> mpf:
    return -log_sum_exp(mpf(0), -x)


def log_phi(z: mpf) -> mpf:
    if z > 0:
        return log1m_exp(log_phi(-z))
    if z > -1e4:
        return mp.log(mp.ncdf(z))
    return -z * z / 2 - mp.log(-z * mp.sqrt(2 * mp.pi)) + mp.log(mp.hyp2f0(0.5, 1, -2 / z**2))


def from_lower(log_lower: mpf) -> Tails:
    return log_lower, log1m_exp(log_lower)


def from_upper(log_upper: mpf) -> Tails:
    return log1m_exp(log_upper), log_upper


def fraction(first: mpf, term: Callable[[int], tuple[mpf, mpf]]) -> mpf | None:
    """first + a1 / (b1 + a2 / (b2 + ...)) by Lentz's method, or None if that is slow."""
    value, c, d = first, first, mpf(0)
    for n in range(1, 1500):
        a, b = term(n)
        c, d = b + a / c, 1 / (b + a * d)
        value *= c * d
        if abs(c * d - 1) < 1e3 * mp.eps:
            return value
    return None


def log_flank(log_density: Callable[[mpf], mpf], start: mpf, width: mpf) -> mpf:
    """The log integral of a bell from start outward; the width's sign says which way."""
    if mp.dps > 120:
        raise Undefined
    top = log_density(start)
    area = mp.quad(lambda t: exp(log_density(start + t * width) - top), [0, 4, 24], method="gauss-legendre")
    return top + mp.log(area * abs(width))


def gamma_tails(a: mpf, x: mpf) -> Tails:
    """DLMF 8.9.1 and 8.9.2."""
    kernel, below = a * mp.log(x) - x - mp.loggamma(a), x < a + 1 + mp.dps / 4 * (a < 100)
    if below:
        f = fraction(a, lambda n: (x * (n // 2) if n % 2 == 0 else -x * (a + n // 2), a + n))
    else:
        f = fraction(x + 1 - a, lambda n: (n * (a - n), x + 2 * n + 1 - a))
    if f is None:
        log_gamma, width = mp.loggamma(a), mp.sqrt(a) * (-1 if below else 1)
        near = log_flank(lambda t: (a - 1) * mp.log(t) - t - log_gamma, x, width)
    else:
        near = kernel - mp.log(f)
    return from_lower(near) if below else from_upper(near)


def beta_tails(a: mpf, b: mpf, x: mpf, y: mpf) -> Tails:
    """DLMF 8.17.22, with y = 1 - x."""
    if x * (b + 1) > y * (a + 1):
        upper, lower = beta_tails(b, a, y, x)
        return lower, upper

    def term(n: int) -> tuple[mpf, mpf]:
        m = n // 2
        top = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        return top * x / ((a + n - 1) * (a + n)), mpf(1)

    f, constant = fraction(mpf(1), term), lbeta(a, b)
    if f is None:
        width = -mp.sqrt(x * y / (a + b))
        return from_lower(log_flank(lambda t: (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - constant, x, width))
    return from_lower(a * mp.log(x) + b * mp.log(y) - constant - mp.log(a * f))


def log_integral(log_f: Callable[[mpf], mpf], low: mpf, high: mpf, steep: mpf) -> mpf:
    """For a log_f that is greatest at low, and changes over a distance of 1 / steep there."""
    top, reach = log_f(low), mp.log1p(abs(high - low) * steep)

    def mapped(t: mpf) -> mpf:
        return exp(log_f(low + mp.sign(high - low) * mp.expm1(t) / steep) - top + t)

    end = min(reach, 4.5)
    return top + mp.log(mp.quad(mapped, [0, end], method="gauss-legendre", maxdegree=5) / steep)


def root(f: Callable[[mpf], mpf], slope: Callable[[mpf], mpf], x: mpf) -> mpf:
    """Newton's method, for an f that is convex or concave."""
    for _ in range(300):
        step = f(x) / slope(x)
        x -= step
        if abs(step) <= mp.eps**0.7 * max(1, abs(x)):
            return x
    raise Undefined
