data {
  int N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real<lower=0, upper=10> cut;
  real base;
  real jump;
}
model {
  base ~ normal(0, 3);
  jump ~ normal(0, 3);
  for (n in 1:N) {
    y[n] ~ normal(base + jump * step(x[n] - cut), 1);
  }
}
