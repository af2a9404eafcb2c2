// The expected values are from the closed forms, by mpmath.

// --- between two bounds
// log φ(x) - log(2 Φ(1) - 1)
parameters { real x; }
model {
  x ~ normal(0, 1) T[-1, 1];  // rejects: this adds -Inf
}
// at: -0.6 -0.717223386902547 0.6
// at: 0.3 -0.582223386902547 -0.3
// at: -1.7 -Inf

// --- each observation and each parameter has its own mass
// 2 log φ(1 - x) + log φ(2 - x) + log φ(1) - 2 log Φ(x) - log Φ(2 - x) - log Φ(2)
parameters { real x; }
model {
  [1, 2] ~ normal(x, 1) T[0, ];
  1 ~ normal([x, 0], 1) T[, 2];
}
// at: -1.7 -12.0660412228405 4.87970898221031
// at: 1.4 -4.00377844544186 -0.0666152790501891

// --- far in a tail
// log φ(41 - x) - log(Φ(x - 40) - Φ(x - 42))
// within: 1e-10
parameters { real x; }
model { 41 ~ normal(x, 1) T[40, 42]; }
// at: 0.3 -36.5180153340545 0.974842945999654

// --- a count's bounds are both included
// x - log(2 + exp(x))
parameters { real x; }
model { 2 ~ poisson(exp(x)) T[1, 2]; }
// at: -1.7 -2.4805550941094 0.916303246879541
// at: 1.4 -0.400917401537308 0.330294624612073

// --- a user's distribution
// 2 (log x² - x²) - log(1 - exp(-2 x²))
functions {
  real e_lpdf(real y, real r) { return log(r) - r * y; }
  real e_lcdf(real y, real r) { return log1m_exp(-r * y); }
  real e_lccdf(real y, real r) { return -r * y; }
}
parameters { real x; }
model {
  2 ~ e(x^2) T[1, ];
  2 ~ e(x^2) T[1, 3];
}
// at: -1.7 -3.65439350041655 4.46812716240834
// at: 0.3 -3.19244242489916 6.04867637917445

// --- a user's vectorised distribution
// 2 (log x² - x² - 1) - log(1 - exp(-2 x²)) - log(1 - exp(-2))
functions {
  real e_lpdf(vector y, vector r) { return sum(log(r) - r .* y); }
  real e_lcdf(real y, real r) { return log1m_exp(-r * y); }
  real e_lcdf(real y, vector r) { return sum(log1m_exp(-r * y)); }
  real e_lccdf(real y, vector r) { return -sum(r) * y; }
}
parameters { real x; }
model {
  [2, 2]' ~ e([x^2, 1]') T[1, ];
  [2, 2]' ~ e([x^2, 1]') T[1, 3];
}
// at: -1.7 -5.50898004254769 4.46812716240834
// at: 0.3 -5.0470289670303 6.04867637917445
