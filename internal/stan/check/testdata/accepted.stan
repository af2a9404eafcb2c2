// Every program here is accepted.
---
functions {
  real twice(real x);
  real twice(real x) { return 2 * x; }
  vector twice(vector x) { return 2 * x; }
  int even(int n) { return n == 0 ? 1 : odd(n - 1); }
  int odd(int n) { if (n == 0) return 0; else return even(n - 1); }
  real first(array[] real xs) { for (x in xs) return x; reject("empty"); }
  real forever() { while (1) { return 1; } }
  real shifted_lpdf(real y, real mu) { return normal_lupdf(y | mu, 1); }
  real shifted_lcdf(real y, real mu) { return normal_lcdf(y | mu, 1); }
  real shifted_lccdf(real y, real mu) { return normal_lccdf(y | mu, 1); }
  real shifted_rng(real mu) { return normal_rng(mu, 1); }
  void prior_lp(real x) { x ~ std_normal(); target += -target(); }
  real positive_jacobian(real x) { jacobian += x; return exp(x); }
  tuple(real, array[] int) pair(data real x) { return (x, {1, 2}); }
}
data { int<lower=0> N; array[N] int<lower=0, upper=N> y; real a, b; }
transformed data { real c = twice(1); tuple(real, array[2] real) t = pair(a + b); }
parameters { real mu; real<lower=mu - 1, upper=mu + 1> nu; }
transformed parameters { real s = positive_jacobian(mu); { int local = 1; } }
model {
  mu ~ shifted(0) T[-1, 1];
  nu ~ shifted(mu) T[0, ];
  y ~ poisson(s) T[, N];
  target += shifted_lupdf(mu | 0) + std_normal_lpdf(mu | ) + std_normal_lpdf(mu);
  {mu, nu} ~ normal(0, 1);
  prior_lp(mu);
  profile("name") { ; }
}
generated quantities { real r = shifted_rng(mu); real d = pair(mu).1; int local = N %/% 2; }
---
data {
  int K; vector[K] low;
  array[2] tuple(real<lower=0>, tuple(int, simplex[K])) nested;
  cholesky_factor_cov[4] square; cholesky_factor_cov[4, 3] tall;
}
parameters {
  vector<lower=low, upper=10>[K] v; matrix<multiplier=2, offset=v[1]>[K, K] m;
  ordered[K] o; positive_ordered[K] po; unit_vector[K] u; sum_to_zero_vector[K] z; sum_to_zero_matrix[K, 2] zm;
  row_stochastic_matrix[K, 2] rs; column_stochastic_matrix[K, 2] cs; corr_matrix[K] cr; cov_matrix[K] cv;
  cholesky_factor_corr[K] L; array[2, 3] row_vector[K] rows;
}
model {
  array[2] int pick = {2, 1};
  real x = nested[1].2.2[1] + m[1][2] + rows[1, 2, 3] + 1_000 + .5e-1 + 2.;
  vector[2] column = m[pick, 1];
  row_vector[2] row = m[1, :2];
  matrix[2, K] some = m[pick];
  matrix[K, K] all = m[ , ];
  array[2] real across = rows[:, 1, 2];
  array[2, 2] real promoted = {{1, 2}, {3.0, 4}};
  matrix[2, 2] literal = [[1, 2], row];
  row_vector[0] none = [];
  int n;
  (x, n) = (1, 2);
  all[1][2:] = all[2, 2:];
  all[pick, pick] .*= literal;
  x /= 2;
  for (element in m) x += element;
  for (r in rows) x += r[1][1];
  while (x > 0 && !(n == 0)) { if (n) continue; else break; }
  print("x = ", x, pick);
}
---
functions {
  vector decay(real t, vector y, real k, array[] int unused) { return -k * y; }
  array[] real old(real t, array[] real y, array[] real theta, data array[] real x_r, array[] int x_i) { return y; }
  real partial_lpmf(array[] int y, int from, int to, vector rate) { return poisson_lupmf(y | rate[from:to]); }
  vector shard(vector shared, vector own, data array[] real x_r, data array[] int x_i) { return own; }
}
data { array[3] real ts; array[3] int y; }
parameters { real k; vector[3] rate; }
model {
  array[3] vector[1] a = ode_rk45(decay, [1]', 0, ts, 2, y);
  array[3] vector[1] b = ode_bdf_tol(decay, [k]', 0, ts, 1e-6, 1e-6, 1000, k, y);
  array[3, 1] real c = integrate_ode_rk45(old, {1.0}, 0, ts, {k}, ts, y, 1e-6, 1e-6, 1e3);
  target += reduce_sum(partial_lupmf, y, 1, rate);
  target += map_rect(shard, rate, {rate}, {ts}, {y});
}
