// --- a narrow peak
// within: 1e-9
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return exp(normal_lpdf(y | 0.4, 0.01));
  }
}
parameters { real x; }
generated quantities {
  real a = integrate_1d(f, -10, 10, {x}, {0.}, {0});  // want: 1
}

// --- narrow peaks on any range
// within: 1e-7
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return exp(-0.5 * square((y - p[1]) / p[2])) / (p[2] * sqrt(2 * pi()));
  }
  real mass(real from, real to, real mean, real sd) { return integrate_1d(f, from, to, {mean, sd}, {0.}, {0}); }
}
parameters { real x; }
generated quantities {
  real inf = positive_infinity();
  real a = mass(-10, 10, -x, 1e-8);      // want: 1
  real b = mass(-inf, inf, 1e6 * x, 1);  // want: 1
  real c = mass(0, inf, 500 * x, 1e-3);  // want: 1
  real d = mass(-inf, 3, x, 1e-5);       // want: 1
  real e = mass(x, 3, x, 1e-6);          // want: 0.5
  real g = mass(-1e9, 1e9, 0, x);        // want: 1
  real h = mass(0, 1, 100 * x, 1);       // want: 0
}

// --- the derivative through a narrow peak
// The second moment is x² + (x / 100000)².
// within: 1e-6
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y^2 * exp(normal_lpdf(y | p[1], p[2]));
  }
}
parameters { real x; }
model { target += integrate_1d(f, negative_infinity(), positive_infinity(), {x, x / 100000}, {0.}, {0}); }
// at: 30 900.00000009 60.000000006

// --- a narrow peak beside a wide one
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y * exp(log_mix(0.75, normal_lpdf(y | 0, 1), normal_lpdf(y | p[1], 1e-4)));
  }
}
parameters { real x; }
model { target += integrate_1d(f, -20, 20, {x}, {0.}, {0}, 1e-9); }
// at: 0.8 0.2

// --- narrow peaks in a vector
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y * sum(exp(-square(1e5 * (y - [p[1], -4])))) * 1e5 / sqrt(pi());
  }
}
parameters { real x; }
model { target += integrate_1d(f, -10, 10, {x}, {0.}, {0}); }
// at: 3 -1

// --- a zero that has a derivative
// within: 1e-9
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return p[1] * exp(normal_lpdf(y | 7, 0.001));
  }
}
parameters { real x; }
model { target += integrate_1d(f, -10, 10, {x}, {0.}, {0}); }
// at: 0 0 1

// --- a step at zero
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) { return y > 0 ? p[1] : 1; }
}
parameters { real x; }
model { target += integrate_1d(f, -1, 2, {x}, {0.}, {0}) + integrate_1d(f, -x, x, {3.}, {0.}, {0}); }
// at: 3 19 6

// --- as in Stan, the second argument takes zero for a limit
// within: 1e-7
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) { return 1 / sqrt(abs(yc)); }
}
parameters { real x; }
generated quantities {
  real a = integrate_1d(f, -x, 8, {x}, {0.}, {0});  // want: 12
}

// --- a step elsewhere is rejected, however narrow what follows it
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y > p[1] ? 1e9 * exp(-1e9 * (y - p[1])) : 0;
  }
}
parameters { real x; }
model {
  target += integrate_1d(f, 0, 7, {x}, {0.}, {0});  // rejects: did not converge
}

// --- a mistake in the integrand
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y * p[2];  // fails: index 2 is out of range for p
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 1, {x}, {0.}, {0}); }

// --- the variadic forms
// Each of the four is x² (1 + 2) / 2.
functions {
  real f(real y, real yc, vector v, int n) { return sum(v) * y^n; }
}
parameters { real x; }
model {
  target += integrate_1d_double_exponential(f, 0, x, [1, 2]', 1);
  target += integrate_1d_gauss_kronrod(f, 0, 1, [x^2, 2 * x^2]', 1);
  target += integrate_1d_double_exponential_tol(f, 0, x, 1e-10, 0, 15, [1, 2]', 1);
  target += integrate_1d_gauss_kronrod_tol(f, 0, x, 0, 1e-10, 15, [1, 2]', 1);
}
// at: 3 54 36
