data {
  int N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real<lower=0, upper=N + 1> cut;
  real base;
  real jump;
}
model {
  base ~ normal(0, 3);
  jump ~ normal(0, 3);
  for (n in 1:N) {
    y[n] ~ normal(base + jump * (x[n] > cut), 0.5);
  }
}
