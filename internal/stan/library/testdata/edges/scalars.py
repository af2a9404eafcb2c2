"""Operators and functions of scalars."""

from forms import form, need
from mpmath import log, mp, mpf, sqrt
from tails import (
    beta_tails,
    exp,
    gamma_tails,
    lbeta,
    lchoose,
    log1m_exp,
    log_integral,
    log_inv_logit,
    log_phi,
    log_sum_exp,
    root,
    xlog,
)

for text, formula in {
    "add(x, y)": lambda x, y: x + y,
    "subtract(x, y)": lambda x, y: x - y,
    "multiply(x, y)": lambda x, y: x * y,
    "elt_multiply(x, y)": lambda x, y: x * y,
    "divide(x, y)": lambda x, y: x / y,
    "elt_divide(x, y)": lambda x, y: x / y,
    "fmin": lambda x, y: min(x, y),
    "fmax": lambda x, y: max(x, y),
    "fdim": lambda x, y: max(x - y, 0),
    "fmod": lambda x, y: x - y * int(x / y),
}.items():
    form(text, "RR", formula, rows=12)

for name, kind, f in [
    ("plus", "R", lambda x: x),
    ("minus", "R", lambda x: -x),
    ("abs", "R", abs),
    ("floor", "R", mp.floor),
    ("ceil", "R", mp.ceil),
    ("trunc", "R", int),
    ("round", "R", lambda x: int(x + mp.sign(x) / 2)),
    ("step", "R", lambda x: int(x >= 0)),
    ("sqrt", "N", sqrt),
    ("square", "R", lambda x: x * x),
    ("cbrt", "N", mp.cbrt),
    ("inv", "R", lambda x: 1 / x),
    ("inv_sqrt", "P", lambda x: 1 / sqrt(x)),
    ("inv_square", "R", lambda x: x**-2),
    ("exp", "R", exp),
    ("exp2", "R", lambda x: exp(x * mp.ln2)),
    ("expm1", "R", lambda x: exp(x) - 1),
    ("log", "P", log),
    ("log2", "P", lambda x: log(x, 2)),
    ("log10", "P", mp.log10),
    ("log1p", "R", mp.log1p),
    ("log1m", "C", lambda x: mp.log1p(-x)),
    ("log1p_exp", "R", lambda x: -log_inv_logit(-x)),
    ("log1m_exp", "R", lambda x: need(x < 0) + log1m_exp(x)),
    ("logit", "O", lambda x: log(x / (1 - x))),
    ("inv_logit", "R", lambda x: exp(log_inv_logit(x))),
    ("log_inv_logit", "R", log_inv_logit),
    ("log1m_inv_logit", "R", lambda x: log_inv_logit(-x)),
    ("inv_cloglog", "R", lambda x: 1 if x > 20 else -mp.expm1(-exp(x))),
    ("Phi_approx", "R", lambda x: exp(log_inv_logit(0.07056 * x**3 + 1.5976 * x))),
    ("sin", "R", mp.sin),
    ("cos", "R", mp.cos),
    ("tan", "R", mp.tan),
    ("asin", "C", mp.asin),
    ("acos", "C", mp.acos),
    ("atan", "R", mp.atan),
    ("sinh", "R", lambda x: (exp(x) - exp(-x)) / 2),
    ("cosh", "R", lambda x: (exp(x) + exp(-x)) / 2),
    ("tanh", "R", lambda x: mp.tanh(max(-1e4, min(x, 1e4)))),
    ("asinh", "R", mp.asinh),
    ("acosh", "P", mp.acosh),
    ("atanh", "C", mp.atanh),
    ("erf", "R", lambda x: 2 * exp(log_phi(x * sqrt(2))) - 1),
    ("erfc", "R", lambda x: 2 * exp(log_phi(-x * sqrt(2)))),
    ("Phi", "R", lambda x: exp(log_phi(x))),
    ("inv_Phi", "O", lambda x: quantile(log(x))),
    ("std_normal_qf", "O", lambda x: quantile(log(x))),
    ("std_normal_log_qf", "R", lambda x: need(x < 0) + quantile(x)),
    ("inv_erfc", "O", lambda x: -quantile(log(x / 2)) / sqrt(2)),
    ("lambert_w0", "R", mp.lambertw),
    ("lambert_wm1", "C", lambda x: mp.lambertw(x, -1)),
    ("tgamma", "R", lambda x: need(abs(x) < 1e6) + mp.gamma(x)),
    ("lgamma", "R", lambda x: mp.loggamma(x).real),
    ("digamma", "R", mp.digamma),
    ("trigamma", "R", lambda x: need(x > -1e4) + mp.zeta(2, x)),
]:
    form(name, kind, (lambda f: lambda x: f(x))(f))


def quantile(log_p: mpf) -> mpf:
    if log_p > -0.5:
        return -quantile(log1m_exp(log_p))
    return root(
        lambda z: log_phi(z) - log_p, lambda z: exp(-z * z / 2 - log_phi(z)) / sqrt(2 * mp.pi), -sqrt(-2 * log_p)
    )


def power(x: mpf, y: mpf) -> mpf:
    if x == 0:
        return need(y >= 0) + mpf(y == 0)
    return need(x > 0 or y == int(y)) + exp(y * log(abs(x))) * (-1 if x < 0 and y % 2 else 1)


def log_mix(w: mpf, x: mpf, y: mpf) -> mpf:
    return log_sum_exp(log(w) + x, log(1 - w) + y)


def owens_t(h: mpf, a: mpf) -> mpf:
    def log_f(t: mpf) -> mpf:
        return -h * h * (1 + t * t) / 2 - mp.log1p(t * t)

    need(abs(a) < 50)
    return mp.sign(a) * exp(log_integral(log_f, mpf(0), abs(a), 1 + abs(h))) / (2 * mp.pi) if a else mpf(0)


def inv_inc_beta(a: mpf, b: mpf, p: mpf) -> mpf:
    side = -1 if p > 0.5 else 1  # the smaller tail is solved for
    if p > 0.5:
        a, b, p = b, a, 1 - p

    def tail(u: mpf) -> mpf:
        return beta_tails(a, b, exp(log_inv_logit(u)), exp(log_inv_logit(-u)))[0]

    def slope(u: mpf) -> mpf:
        return exp(a * log_inv_logit(u) + b * log_inv_logit(-u) - lbeta(a, b) - tail(u))

    return exp(log_inv_logit(side * root(lambda u: tail(u) - log(p), slope, log(a / b))))


def log_bessel_i(v: mpf, x: mpf) -> mpf:
    return log(mp.besseli(v, x))


form("pow", "RR", lambda x, y: power(x, y), [(0, 1), (0, 2), (0, 0.5), (0, 1.5), (-2, 3), (1, 1e300)])
form("x ^ n", "Rk", lambda x, n: power(x, n), [(0, 1), (0, 2), (0, 30), (0, 0)])
form("hypot", "RR", lambda x, y: sqrt(x * x + y * y), [(1e300, 1e300), (1e-300, 1e-300)])
form("atan2", "RR", lambda x, y: need(x or y) + mp.atan2(x, y), [(1e300, 1e300), (1e-300, 1e-300)])
form("fma", "RRR", lambda x, y, z: x * y + z, rows=12)
form("ldexp", "Rk", lambda x, n: x * 2**n, [(1e-300, 1500), (1e300, -1500)], rows=12)
form("log_sum_exp", "RR", lambda x, y: log_sum_exp(x, y))
form("log_diff_exp", "RR", lambda x, y: need(x > y) + x + log1m_exp(y - x), [(1e-300, 0), (-800, -800.001)])
form("lmultiply", "RN", lambda x, y: xlog(x, y))
MIXES = [(0, -1, -2), (1, -1, -2), (0, 0, -1000), (1, -1000, 0), (0, -2, -2), (0, -900, 0), (1e-300, 0, -700)]
form("log_mix", "URR", log_mix, MIXES)
form("log_mix([w, 1 - w], [x, y])", "URR", log_mix, MIXES, rows=12)
form(
    "log_inv_logit_diff",
    "RR",
    lambda x, y: need(x > y) + log_inv_logit(x) + log_inv_logit(-y) + log1m_exp(y - x),
)
form("binary_log_loss", "BU", lambda n, p: -log(p) if n else -mp.log1p(-p))
form("owens_t", "rr", owens_t, rows=12)
form(
    "lmgamma",
    "kP",
    lambda n, x: (
        need(2 * x > n - 1) + n * (n - 1) / 4 * log(mp.pi) + sum(mp.loggamma(x - j / 2) for j in range(int(n)))
    ),
)
AT_MEAN = [(1e6, 1.001e6), (1e12, 1.000001e12), (1e18, 0.999999999e18)]
form("gamma_p", "PN", lambda a, x: exp(gamma_tails(a, x)[0]) if x else 0, [*AT_MEAN, (1, 0), (0.5, 0), (2, 0)])
form("gamma_q", "PN", lambda a, x: exp(gamma_tails(a, x)[1]) if x else 1, [*AT_MEAN, (1, 0), (0.5, 0), (2, 0)])
form("lbeta", "PP", lambda a, b: lbeta(a, b), [(1e18, 1e18), (1e300, 1e300), (1e18, 3000), (1e-300, 1e-300)])
form("beta", "PP", lambda a, b: exp(lbeta(a, b)))
form(
    "inc_beta",
    "PPU",
    lambda a, b, x: exp(beta_tails(a, b, x, 1 - x)[0]) if 0 < x < 1 else x,
    [(1, 2, 0), (2, 1, 1), (0.5, 2, 0), (2, 0.5, 1), (1e12, 1e12, 0.5000001)],
)
form(
    "inv_inc_beta", "PPo", lambda a, b, p: inv_inc_beta(a + need(1e-6 < min(a, b) and max(a, b) < 1e3), b, p), rows=30
)
form("lchoose", "NN", lambda n, k: need(k <= n) + lchoose(n, k), [(1e18, 5e17), (1e18, 1e18), (1e300, 2), (0, 0)])
form("rising_factorial", "Rk", lambda x, n: mp.fprod(x + i for i in range(int(n))))
form("falling_factorial", "Rk", lambda x, n: mp.fprod(x - i for i in range(int(n))))
form("log_rising_factorial", "PN", lambda x, n: mp.loggamma(x + n) - mp.loggamma(x))
form("log_falling_factorial", "PN", lambda x, n: need(n <= x) + mp.loggamma(x + 1) - mp.loggamma(x - n + 1))
form("bessel_first_kind", "kR", lambda n, x: mp.besselj(n, x), [(0, 0), (1, 0)])
form("bessel_second_kind", "kP", lambda n, x: need(x > 1e-20) + mp.bessely(n, x), rows=12)
form("modified_bessel_first_kind", "kR", lambda n, x: need(abs(x) < 1e6) + mp.besseli(n, x), [(0, 0), (1, 0)])
form("modified_bessel_second_kind", "kP", lambda n, x: need(1e-20 < x < 1e20) + mp.besselk(n, x), rows=12)
form("log_modified_bessel_first_kind", "pP", log_bessel_i, [(1e-9, 1e18), (3000, 3000)], rows=18)
form("hypergeometric_1F0", "RC", lambda a, z: need(abs(z) < 1) + power(1 - z, -a), rows=18)
SERIES = [(0, 1.5, 2.5, 0.3), (-2, 1.5, 2.5, 0.3), (1.5, 0.7, 2.2, 0), (1e-300, 1, 2, 0.5), (1.5, 0.7, 1e18, -0.5)]
form(
    "hypergeometric_2F1",
    "pppO",
    lambda a, b, c, z: need(z < 0.9 and max(a, b) < 100) + mp.hyp2f1(a, b, c, z),
    SERIES,
    rows=9,
)
form(
    "hypergeometric_3F2({a, b, 1}, {c, 2}, z)",
    "pppO",
    lambda a, b, c, z: need(z < 0.9 and max(a, b) < 100) + mp.hyper([a, b, 1], [c, 2], z),
    SERIES,
    rows=6,
)
form("hypergeometric_pFq([a], [b], z)", "ppp", lambda a, b, z: need(max(a, z) < 100) + mp.hyp1f1(a, b, z), rows=9)
