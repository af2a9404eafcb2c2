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

// --- a step elsewhere, however narrow what follows it
// within: 1e-6
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y > p[1] ? 1e9 * exp(-1e9 * (y - p[1])) : 0;
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 7, {x}, {0.}, {0}); }
// at: 2 1

// --- a jump that moves
// The integral is 5 x + 4 - x².
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y < p[1] ? 5 : 2 * y;
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 2, {x}, {0.}, {0}); }
// at: 0.3 5.41 4.4

// --- a jump that moves through zero
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return step(y - p[1]);
  }
}
parameters { real x; }
model { target += integrate_1d(f, -1, 2, {x}, {0.}, {0}); }
// at: 0 2 -1

// --- two switches at one jump
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return 5 * (exp(y) < exp(p[1])) + 2 * y * (y > p[1]);
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 2, {x}, {0.}, {0}); }
// at: 0.3 5.41 4.4
// at: 0.001 4.004999 4.998

// --- many jumps
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return floor(y / p[1]);
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 3.5, {x}, {0.}, {0}); }
// at: 1 4.5 -6

// --- a short pulse on a baseline
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return 1 + (y > 400 && y < p[1] ? 1000 : 0);
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 1000, {x}, {0.}, {0}); }
// at: 400.125 1125 1000

// --- a narrow box
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return square(y - 400.3) < square(p[1]) ? 1 : 0;
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 1000, {x}, {0.}, {0}); }
// at: 0.001 0.002 2

// --- a narrow triangle
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y * fmax(0, 1 - abs(y - 400) / p[1]);
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 1000, {x}, {0.}, {0}); }
// at: 0.001 0.4 400

// --- a kink keeps its derivative exact
// within: 1e-10
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return fmax(y - p[1], 0) * exp(-y);
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, positive_infinity(), {x}, {0.}, {0}); }
// at: 1 0.36787944117144 -0.36787944117144

// --- a narrow peak of cosh
// within: 1e-7
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y / cosh((y - 400) / p[1])^2;
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 1000, {x}, {0.}, {0}); }
// at: 1e-5 0.008 800

// --- a narrow peak of a power
// within: 1e-7
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return y * 2^(-square(1e4 * (y - p[1]))) * 1e4 * sqrt(log(2) / pi());
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 1000, {x}, {0.}, {0}); }
// at: 400 400

// --- a narrow peak between two CDFs
// within: 1e-7
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return normal_cdf(y | 400, 1e-4) - normal_cdf(y | 400 + p[1], 1e-4);
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 1000, {x}, {0.}, {0}); }
// at: 1e-4 1e-4 1

// --- an integrand that is zero
// within: 1e-8
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return 0 * sin(y - p[1]);
  }
}
parameters { real x; }
model { target += integrate_1d(f, 0, 20, {x}, {0.}, {0}); }
// at: 1 0 0

// --- a pole that moves is rejected
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) { return 1 / sqrt(abs(3 * y - p[1])); }
}
parameters { real x; }
model {
  target += integrate_1d(f, 0, 7, {x}, {0.}, {0});  // rejects: did not converge
}

// --- a narrow box that shows no switch is rejected
functions {
  real f(real y, real yc, array[] real p, array[] real r, array[] int n) {
    return sum(ceil(tanh(1e-12 - square([y - p[1]])) / 2));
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
