data {
  int N;
  vector[N] t;
  vector[N] y;
}
parameters {
  real<lower=0, upper=2> f;
  real a;
  real b;
}
model {
  f ~ exponential(1);
  a ~ normal(0, 2);
  b ~ normal(0, 2);
  y ~ normal(a * cos(2 * pi() * f * t) + b * sin(2 * pi() * f * t), 0.7);
}
