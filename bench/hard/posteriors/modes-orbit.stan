data {
  int N;
  vector[N] t;
  vector[N] v;
}
parameters {
  real<lower=3, upper=60> period;
  real v0;
  real a;
  real b;
}
model {
  vector[N] angle = 2 * pi() * t / period;
  target += -log(period);
  v0 ~ normal(0, 10);
  a ~ normal(0, 10);
  b ~ normal(0, 10);
  v ~ normal(v0 + a * cos(angle) + b * sin(angle), 3);
}
