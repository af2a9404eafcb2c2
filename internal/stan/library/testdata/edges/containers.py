"""Functions and densities of vectors and matrices. A formula lists the result row by row."""

from densities import binomial, negative_binomial, normal
from forms import Formula, Points, form, need
from mpmath import log, loggamma, matrix, mp, mpf, pi, sqrt
from tails import exp, lbeta, log1m_exp, log_inv_logit, log_phi, log_sum_exp, xlog

# The arguments, as the language writes them. D is a fixed matrix, and F a fixed vector.
TEXTS = {"V": "[a, b, c]'", "M": "[[a, b], [c, d]]", "S": "[[a, b], [b, c]]", "L": "[[a, 0], [b, c]]"}
TEXTS |= {"D": "[[2, 1], [-1, 3]]", "F": "[1, 2]'", "G": "[[2, 1], [1, 3]]", "T": "[w, 1 - w]'"}
D, F, G = matrix([[2, 1], [-1, 3]]), matrix([1, 2]), matrix([[2, 1], [1, 3]])


def each(texts: str, kinds: str, formula: Formula, points: Points = (), rows: int = 9) -> None:
    for text in texts.split("; "):
        form(text.format(**TEXTS), kinds, formula, points, rows, elements=12)


def flat(m: matrix | mpf) -> list[mpf]:
    return list(m) if isinstance(m, matrix) else [m]


def det(m: matrix) -> mpf:
    return m[0, 0] * m[1, 1] - m[0, 1] * m[1, 0]


def inv(m: matrix) -> matrix:
    return matrix([[m[1, 1], -m[0, 1]], [-m[1, 0], m[0, 0]]]) / det(m)


def trace(m: matrix) -> mpf:
    return m[0, 0] + m[1, 1]


def tril(m: matrix) -> matrix:
    return matrix([[m[0, 0], 0], [m[1, 0], m[1, 1]]])


def definite(a: mpf, b: mpf, c: mpf) -> matrix:
    return matrix([[a + need(a * c > b * b), b], [b, c]])


def outer(a: mpf, b: mpf, c: mpf) -> matrix:
    return definite(a * a, a * b, b * b + c * c)


def cholesky(m: matrix) -> matrix:
    return matrix([[sqrt(m[0, 0]), 0], [m[1, 0] / sqrt(m[0, 0]), sqrt(det(m) / m[0, 0])]])


def eigen(m: matrix) -> tuple[list[mpf], list[mpf]]:
    """The eigenvalues of a symmetric matrix, rising, and the squares of its eigenvectors."""
    radius = mp.hypot((m[0, 0] - m[1, 1]) / 2, m[0, 1])
    share = (1 - (m[0, 0] - m[1, 1]) / 2 / radius) / 2
    return [trace(m) / 2 - radius, trace(m) / 2 + radius], [share, 1 - share, 1 - share, share]


def qr(m: matrix) -> tuple[matrix, matrix]:
    r = cholesky(m.T * m).T
    return m * inv(r), r


def expm(m: matrix) -> matrix:
    """Sylvester's formula."""
    mean = trace(m) / 2
    gap = sqrt(mp.mpc(mean * mean - det(m)))
    need(abs(gap) < 1e4 and abs(mean) < 1e4)
    return mp.exp(mean) * (mp.cosh(gap).real * mp.eye(2) + (mp.sinh(gap) / gap).real * (m - mean * mp.eye(2)))


def log_softmax(*xs: mpf) -> list[mpf]:
    return [-log_sum_exp(*(y - x for y in xs)) for x in xs]


def variance(*xs: mpf) -> mpf:
    return sum((x - y) ** 2 for x in xs for y in xs) / (2 * len(xs) * (len(xs) - 1))


def of_vector(texts: str, f: Formula, kinds: str = "mmm", rows: int = 9) -> None:
    each(texts, kinds, lambda a, b, c: f(a, b, c), [(0, 0, 0)] if kinds != "sss" else (), rows)


def of_matrix(texts: str, f: Formula, kinds: str = "mmmm", rows: int = 9) -> None:
    each(texts, kinds, lambda a, b, c, d: [x for y in listed(f(matrix([[a, b], [c, d]]))) for x in flat(y)], rows=rows)


def listed(x: matrix | mpf | list[mpf]) -> list[matrix | mpf]:
    return x if isinstance(x, list) else [x]


def of_definite(texts: str, f: Formula) -> None:
    each(texts, "sms", lambda a, b, c: flat(f(definite(a, b, c))))


# Those that only move numbers about.
for texts, order in {
    "to_vector({V}); to_row_vector({V}); to_array_1d({V}); to_matrix({V}); transpose({V}); rep_array({V}, 2)": "abc",
    "append_array({{a, b}}, {{c}}); append_row([a, b]', c); append_col([a, b], c); diagonal(diag_matrix({V}))": "abc",
    "to_array_2d([[a, b, c]]); row([[a, b, c]], 1); col([[a], [b], [c]], 1); rep_matrix({V}, 1)": "abc",
    "reverse({V})": "cba",
    "head({V}, 2); sub_row([[a, b, c]], 1, 1, 2); block([[a, b, c]], 1, 1, 1, 2)": "ab",
    "tail({V}, 2); segment({V}, 2, 2); sub_col([[a], [b], [c]], 2, 1, 2)": "bc",
    "rep_vector(a, 2); rep_row_vector(a, 2)": "a",
    "symmetrize_from_lower_tri({L})": "abbc",
    "csr_to_dense_matrix(1, 3, {V}, {{1, 2, 3}}, {{1, 4}})": "abc",
}.items():
    of_vector(texts, lambda *xs, order=order: [xs["abc".index(name)] for name in order], "RRR", rows=3)
of_vector(
    "csr_extract_w([[a, b, c]]); csr_extract([[a, b, c]]).1", lambda *xs: [x + need(all(xs)) for x in xs], "sss", 3
)
each(
    "linspaced_array(3, a, b); linspaced_vector(3, a, b); linspaced_row_vector(3, a, b)",
    "RR",
    lambda a, b: [a + need(a < b), (a + b) / 2, b],
    rows=6,
)

of_vector("sum({V})", lambda a, b, c: a + b + c)
of_vector("mean({V})", lambda a, b, c: (a + b + c) / 3)
of_vector("prod({V})", lambda a, b, c: a * b * c)
of_vector("cumulative_sum({V})", lambda a, b, c: [a, a + b, a + b + c])
of_vector("min({V})", min)
of_vector("max({V})", max)
of_vector("sort_asc({V})", lambda *xs: sorted(xs))
of_vector("sort_desc({V})", lambda *xs: sorted(xs)[::-1])
of_vector("quantile({V}, inv(4))", lambda *xs: sum(sorted(xs)[:2]) / 2)
of_vector("variance({V})", variance)
of_vector("sd({V})", lambda *xs: sqrt(variance(*xs)))
of_vector("norm1({V})", lambda *xs: sum(map(abs, xs)))
of_vector("norm2({V}); distance({V}, zeros_vector(3))", lambda *xs: mp.norm(xs))
of_vector("dot_self({V}); rows_dot_self([a, b, c]); columns_dot_self({V})", lambda *xs: mp.norm(xs) ** 2)
of_vector("squared_distance([a, b], [c, 1])", lambda a, b, c: (a - c) ** 2 + (b - 1) ** 2)
of_vector(
    "dot_product([a, b], [c, 1]); rows_dot_product([a, b], [c, 1]); columns_dot_product([a, b]', [c, 1]')",
    lambda a, b, c: a * c + b,
)
of_vector("csr_matrix_times_vector(1, 2, [a, b]', {{1, 2}}, {{1, 3}}, [c, 1]')", lambda a, b, c: a * c + b)
of_vector("log_sum_exp({V})", log_sum_exp, "RRR", 24)
of_vector("softmax({V})", lambda *xs: [exp(x) for x in log_softmax(*xs)], "RRR", 24)
of_vector("log_softmax({V})", log_softmax, "RRR", 24)

of_matrix("{M} * {D}", lambda m: m * D)
of_matrix("tcrossprod({M})", lambda m: m * m.T)
of_matrix("crossprod({M})", lambda m: m.T * m)
of_matrix("multiply_lower_tri_self_transpose({M})", lambda m: tril(m) * tril(m).T)
of_matrix("diag_pre_multiply({F}, {M})", lambda m: mp.diag(F) * m)
of_matrix("diag_post_multiply({M}, {F})", lambda m: m * mp.diag(F))
of_matrix("quad_form_diag({M}, {F})", lambda m: mp.diag(F) * m * mp.diag(F))
of_matrix("quad_form({G}, {M}); quad_form_sym({G}, {M})", lambda m: m.T * G * m)
of_matrix("trace({M})", trace)
of_matrix("trace_dot({M}, {G})", lambda m: trace(m * G))
of_matrix("trace_quad_form({G}, {M})", lambda m: trace(m.T * G * m))
of_matrix("trace_gen_quad_form({D}, {G}, {M})", lambda m: trace(D * m.T * G * m))
of_matrix("matrix_power({M}, 3)", lambda m: m**3)
of_matrix("add_diag({M}, {F})", lambda m: m + mp.diag(F))
of_matrix("determinant({M})", det)
of_matrix("log_determinant({M})", lambda m: log(abs(det(m))))
of_matrix("inverse({M})", inv)
of_matrix("mdivide_left({M}, {F})", lambda m: inv(m) * F)
of_matrix("mdivide_right({F}', {M})", lambda m: F.T * inv(m))
of_matrix("mdivide_left_tri_low({M}, {F})", lambda m: inv(tril(m)) * F)
of_matrix("mdivide_right_tri_low({F}', {M})", lambda m: F.T * inv(tril(m)))
of_definite("inverse_spd({S})", inv)
of_definite("mdivide_left_spd({S}, {F}); mdivide_right_spd({F}', {S})", lambda s: inv(s) * F)
of_definite("log_determinant_spd({S})", lambda s: log(det(s)))
of_definite("cholesky_decompose({S})", cholesky)
each("chol2inv({L})", "sms", lambda a, b, c: flat(inv(outer(a, b, c))))

# These are accurate only relative to the whole matrix, so their arguments are of like sizes.
of_matrix("generalized_inverse({M})", inv, "rrrr")
of_matrix("qr_Q({M}); qr_thin_Q({M}); qr({M}).1", lambda m: qr(m)[0], "rrrr")
of_matrix("qr_R({M}); qr_thin_R({M}); qr_thin({M}).2", lambda m: qr(m)[1], "rrrr")
of_matrix("singular_values({M}); svd({M}).2", lambda m: [sqrt(x) for x in eigen(m.T * m)[0][::-1]], "rrrr")
of_matrix("square(svd_U({M}))", lambda m: [1 - x for x in eigen(m * m.T)[1]], "rrrr")
of_matrix("square(svd_V({M}))", lambda m: [1 - x for x in eigen(m.T * m)[1]], "rrrr")
each("eigenvalues_sym({S}); eigendecompose_sym({S}).2", "rrr", lambda a, b, c: eigen(matrix([[a, b], [b, c]]))[0])
each("square(eigenvectors_sym({S}))", "rrr", lambda a, b, c: eigen(matrix([[a, b], [b, c]]))[1])
of_matrix("matrix_exp({M})", expm, "rrrr")
of_matrix("matrix_exp_multiply({M}, {D})", lambda m: expm(m) * D, "rrrr")
of_matrix("scale_matrix_exp_multiply(2, {M}, {D})", lambda m: expm(2 * m) * D, "rrrr")

for name, correlation in {
    "exp_quad": lambda r: exp(-r * r / 2),
    "exponential": lambda r: exp(-r),
    "matern32": lambda r: (1 + sqrt(3) * r) * exp(-sqrt(3) * r),
    "matern52": lambda r: (1 + sqrt(5) * r + 5 * r * r / 3) * exp(-sqrt(5) * r),
}.items():
    kernel = (lambda f: lambda x, y, s, r: s * s * f(abs(x - y) / r))(correlation)
    each(f"gp_{name}_cov({{{{x}}}}, {{{{y}}}}, s, r)", "mmss", kernel, [(1, 1, 2, 3)], 18)
each("gp_dot_prod_cov({{x}}, {{y}}, s)", "mms", lambda x, y, s: s * s + x * y)
each(
    "gp_periodic_cov({{x}}, {{y}}, s, r, p)",
    "rrssp",
    lambda x, y, s, r, p: s * s * exp(-2 * (mp.sinpi((x - y) / p) / r) ** 2),
    [(1, 1, 2, 3, 4)],
    18,
)


def hmm_paths(a: mpf, b: mpf, w: mpf, v: mpf) -> list[mpf]:
    """The log probabilities of the paths 11, 12, 21 and 22."""
    return [log(w * v) + a + b, log(w * (1 - v)) + a, log((1 - w) / 2) + b, log((1 - w) / 2)]


def hmm_states(a: mpf, b: mpf, w: mpf, v: mpf) -> list[mpf]:
    p = [exp(x) for x in log_softmax(*hmm_paths(a, b, w, v))]
    return [p[0] + p[1], p[0] + p[2], p[2] + p[3], p[1] + p[3]]


HMM = "([[a, b], [0, 0]], [[v, 1 - v], [inv(2), inv(2)]], {T})"
each("hmm_marginal" + HMM, "mmUU", lambda a, b, w, v: log_sum_exp(*hmm_paths(a, b, w, v)), rows=24)
each("hmm_hidden_state_prob" + HMM, "mmOO", hmm_states, rows=12)


def multinomial(n: mpf, k: mpf, log_p: mpf, log_q: mpf) -> mpf:
    return need(n + k < 2**31) + binomial(n, n + k, log_p, log_q)


def ordinal(log_cdf: Formula) -> Formula:
    def mass(n: mpf, x: mpf, a: mpf, b: mpf) -> mpf:
        need(a < b and 1 <= n <= 3)
        low, high = (a - x, b - x) if a + b < 2 * x else (x - b, x - a)
        return [log_cdf(a - x), log_cdf(high) + log1m_exp(log_cdf(low) - log_cdf(high)), log_cdf(x - b)][int(n) - 1]

    return mass


HUGE = (1e6, 3e7, 1e10, 1e18)
CUTS = [(n, x, -1, 2) for n in (1, 2, 3) for x in (-1e9, -40, 40, 1e9)] + [(2, 0.5, 0, 1e-9), (2, 0.5, 0, 1e-300)]
each("categorical_lpmf(n + 1 | {T})", "BU", lambda n, w: log(1 - w if n else w))
each("categorical_logit_lpmf(n + 1 | {V})", "BRRR", lambda n, a, b, c: log_softmax(a, b, c)[int(n)], rows=24)
each(
    "multinomial_lpmf({{n, k}} | {T})",
    "KKU",
    lambda n, k, w: multinomial(n, k, log(w), log(1 - w)),
    [(5e8, 1.5e9, 0.25), (0, 3, 0)],
    18,
)
each(
    "multinomial_logit_lpmf({{n, k}} | [a, b]')",
    "KKRR",
    lambda n, k, a, b: multinomial(n, k, *log_softmax(a, b)),
    [(1e9, 1e9, 0, 1e-5)],
    24,
)
each(
    "dirichlet_multinomial_lpmf({{n, k}} | [a, b]')",
    "KKPP",
    lambda n, k, a, b: multinomial(n, k, 0, 0) + lbeta(a + n, b + k) - lbeta(a, b),
    [(3, 4, a, 2 * a) for a in HUGE],
    24,
)
each(
    "dirichlet_lpdf([w / 2, w / 2, 1 - w]' | {V})",
    "UPPP",
    lambda w, a, b, c: xlog(a + b - 2, w / 2) + xlog(c - 1, 1 - w) - lbeta(a, b) - lbeta(a + b, c),
    [(0.5 + 0.3 * a**-0.5, a, a, 2 * a) for a in HUGE] + [(1 - 2**-30, 2**30, 2**30, 2.5)],
    36,
)
each("ordered_logistic_lpmf(n | x, [a, b]')", "kRRR", ordinal(log_inv_logit), CUTS, 24)
each("ordered_probit_lpmf(n | x, [a, b]')", "kRRR", ordinal(log_phi), CUTS, 24)

LINE = "[[x]], a, [b]'"
each(f"bernoulli_logit_glm_lpmf(n | {LINE})", "Bmmm", lambda n, x, a, b: log_inv_logit((2 * n - 1) * (a + x * b)))
each(
    f"binomial_logit_glm_lpmf(n | 30, {LINE})", "kmmm", lambda n, x, a, b: binomial(n, 30, *log_softmax(a + x * b, 0))
)
each(
    f"poisson_log_glm_lpmf(n | {LINE})", "Kmmm", lambda n, x, a, b: n * (a + x * b) - exp(a + x * b) - loggamma(n + 1)
)
each(
    f"neg_binomial_2_log_glm_lpmf(n | {LINE}, f)",
    "Kmmms",
    lambda n, x, a, b, f: negative_binomial(n, f, a + x * b - log(f)),
)
each(f"normal_id_glm_lpdf(y | {LINE}, s)", "mmmms", lambda y, x, a, b, s: normal((y - a - x * b) / s) - log(s))
each("categorical_logit_glm_lpmf(1 | [[x]], [a, 0]', [[b, 0]])", "rrr", lambda x, a, b: log_inv_logit(a + x * b))
each(
    "ordered_logistic_glm_lpmf(2 | [[x]], [b]', [a, 3]')",
    "mmm",
    lambda x, a, b: ordinal(log_inv_logit)(2, x * b, a, 3),
)


def multi_normal(y: matrix, s: matrix) -> mpf:
    return -log(2 * pi) - log(det(s)) / 2 - (y.T * inv(s) * y)[0] / 2


def multi_student_t(y: matrix, v: mpf, s: matrix) -> mpf:
    return -log(2 * pi) - log(det(s)) / 2 - (v + 2) / 2 * mp.log1p((y.T * inv(s) * y)[0] / v)


def wishart(w: matrix, v: mpf, s: matrix) -> mpf:
    constant = need(v > 1) + v * mp.ln2 + log(pi) / 2 + loggamma(v / 2) + loggamma((v - 1) / 2)
    return (v - 3) / 2 * log(det(w)) - trace(inv(s) * w) / 2 - v / 2 * log(det(s)) - constant


def inv_wishart(w: matrix, v: mpf, s: matrix) -> mpf:
    return wishart(inv(w), v, inv(s)) - 3 * log(det(w))


def lkj(r: mpf, e: mpf) -> mpf:
    """Of a matrix of three rows, whose other two correlations are 0."""
    constant = (6 * e - 1) * mp.ln2 + lbeta(e, e) + 2 * lbeta(e + 0.5, e + 0.5)
    return (e - 1) * mp.log1p(-r * r) - constant


def scaled_forms(suffix: str, argument: str, scale: Formula) -> None:
    each(
        f"multi_normal{suffix}_lpdf([y, 1]' | {{F}}, {argument})",
        "msms",
        lambda y, a, b, c: multi_normal(matrix([y - 1, -1]), scale(a, b, c)),
        rows=18,
    )
    each(
        f"multi_student_t{suffix}_lpdf([y, 1]' | v, {{F}}, {argument})",
        "mPsms",
        lambda y, v, a, b, c: multi_student_t(matrix([y - 1, -1]), v, scale(a, b, c)),
        [(0.5, v, 2, 0.5, 1) for v in HUGE],
        18,
    )
    each(
        f"multi_gp{suffix}_lpdf([[y, 1]] | {argument}, [w]')",
        "mssms",
        lambda y, w, a, b, c: multi_normal(matrix([y, 1]), scale(a, b, c) / w),
    )
    for name, density, power in [("wishart", wishart, 1), ("inv_wishart", inv_wishart, -1)]:
        size = (lambda v, p=power: v ** (p / 2)) if suffix else (lambda v, p=power: v**p)
        jacobian = (lambda a, c: log(4 * a * a * c)) if suffix else (lambda a, c: 0)
        formula = (lambda f, j: lambda a, b, c, v: f(scale(a, b, c), v, mp.eye(2)) + j(a, c))(density, jacobian)
        points = [(size(v), size(v) * 0.5 * v**-0.5, size(v), v) for v in HUGE]
        each(f"{name}{suffix}_lpdf({argument} | v, identity_matrix(2))", "smsP", formula, points, 18)


scaled_forms("", "{S}", definite)
scaled_forms("_cholesky", "{L}", outer)
each(
    "multi_normal_prec_lpdf([y, 1]' | {F}, {S})",
    "msms",
    lambda y, a, b, c: multi_normal(matrix([y - 1, -1]), inv(definite(a, b, c))),
    rows=18,
)
each(
    "gaussian_dlm_obs_lpdf([[y, 1]] | [[1]], [[g]], [v]', [[w]], [0]', [[1]])",
    "mrpp",
    lambda y, g, v, w: multi_normal(
        matrix([y, 1]), definite(g * g + w + v, g * (g * g + w), g * g * (g * g + w) + w + v)
    ),
)
SHAPES = [(0, e) for e in HUGE] + [(0.7 * e**-0.5, e) for e in HUGE]
each("lkj_corr_lpdf([[1, r, 0], [r, 1, 0], [0, 0, 1]] | e)", "CP", lambda r, e: lkj(r, e), SHAPES, 24)
each(
    "lkj_corr_cholesky_lpdf([[1, 0, 0], [r, sqrt((1 - r) * (1 + r)), 0], [0, 0, 1]] | e)",
    "CP",
    lambda r, e: lkj(r, e) + mp.log1p(-r * r) / 2,
    SHAPES,
    24,
)
each(
    "lkj_cov_lpdf([[a, b, 0], [b, 1, 0], [0, 0, 1]] | zeros_vector(3), ones_vector(3), e)",
    "smP",
    lambda a, b, e: lkj(b / sqrt(a), e) + normal(log(a) / 2) - log(a) / 2 + 2 * normal(0),
    [(1, r, e) for r, e in SHAPES],
)


def transform(name: str, free: str, constrained: str, kinds: tuple[str, str], forward: Formula, back: Formula) -> None:
    each(f"{name}_constrain({free})", kinds[0], forward, rows=15)
    each(f"{name}_unconstrain({constrained})", kinds[1], back)


def helmert(a: mpf, b: mpf) -> list[mpf]:
    return [a / sqrt(2) + b / sqrt(6), b / sqrt(6) - a / sqrt(2), -2 * b / sqrt(6)]


def tanh(x: mpf) -> mpf:
    return mp.sign(x) * (2 / (1 + exp(-2 * abs(x))) - 1)


def sech(x: mpf) -> mpf:
    return 2 * exp(-abs(x)) / (1 + exp(-2 * abs(x)))


def logit(w: mpf) -> mpf:
    return log(w / (1 - w))


def pair(a: mpf) -> list[mpf]:
    return [exp(log_inv_logit(sign * sqrt(2) * a)) for sign in (1, -1)]


PAIR, CORRELATION = "[a, b]'", "[[1, r], [r, 1]]"
transform("lower_bound", "x, a", "y, a", ("RR", "RR"), lambda x, a: a + exp(x), lambda y, a: log(y - a))
transform("upper_bound", "x, a", "y, a", ("RR", "RR"), lambda x, a: a - exp(x), lambda y, a: log(a - y))
transform(
    "lower_upper_bound",
    "x, -a, b",
    "y, -a, b",
    ("RPP", "RPP"),
    lambda x, a, b: b * exp(log_inv_logit(x)) - a * exp(log_inv_logit(-x)),
    lambda y, a, b: log((y + a) / (b - y)),
)
transform(
    "offset_multiplier", "x, a, s", "y, a, s", ("RRP", "RRP"), lambda x, a, s: a + s * x, lambda y, a, s: (y - a) / s
)
transform(
    "ordered", PAIR, PAIR, ("RR", "RR"), lambda a, b: [a, a + exp(b)], lambda a, b: [a + need(a < b), log(b - a)]
)
transform(
    "positive_ordered",
    PAIR,
    PAIR,
    ("RR", "PP"),
    lambda a, b: [exp(a), exp(a) + exp(b)],
    lambda a, b: [log(a) + need(a < b), log(b - a)],
)
transform(
    "unit_vector",
    PAIR,
    "[r, sqrt(1 - r^2)]'",
    ("mm", "r"),
    lambda a, b: [a / mp.hypot(a, b), b / mp.hypot(a, b)],
    lambda r: [r + need(abs(r) < 1), sqrt(1 - r * r)],
)
transform("sum_to_zero", PAIR, "[a, -a]'", ("RR", "R"), helmert, lambda a: sqrt(2) * a)
transform(
    "simplex",
    PAIR,
    "{T}",
    ("rr", "O"),
    lambda a, b: [exp(x) for x in log_softmax(*helmert(a, b))],
    lambda w: logit(w) / sqrt(2),
)
transform("stochastic_row", "[[a]]", "[[w, 1 - w]]", ("R", "O"), pair, lambda w: logit(w) / sqrt(2))
transform("stochastic_column", "[[a]]", "[[w], [1 - w]]", ("R", "O"), pair, lambda w: logit(w) / sqrt(2))
transform("corr_matrix", "[a]', 2", CORRELATION, ("r", "C"), lambda a: [1, tanh(a), tanh(a), 1], lambda r: mp.atanh(r))
transform(
    "cholesky_factor_corr",
    "[a]', 2",
    "[[1, 0], [r, sqrt((1 - r) * (1 + r))]]",
    ("r", "C"),
    lambda a: [1, 0, tanh(a), sech(a)],
    lambda r: mp.atanh(r),
)
transform(
    "cholesky_factor_cov",
    "{V}, 2, 2",
    "{L}",
    ("RRR", "PRP"),
    lambda a, b, c: [exp(a), 0, b, exp(c)],
    lambda a, b, c: [log(a), b, log(c)],
)
transform(
    "cov_matrix",
    "{V}, 2",
    "{S}",
    ("rmr", "sms"),
    lambda a, b, c: [exp(2 * a), b * exp(a), b * exp(a), b * b + exp(2 * c)],
    lambda a, b, c: [log(a) / 2 + need(a * c > b * b), b / sqrt(a), log(c - b * b / a) / 2],
)
