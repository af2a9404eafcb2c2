// All sites have the same height in full sun.
data {
  int<lower=1> N;
  vector[N] shade;
  vector[N] height;
}
parameters {
  real mu;
  real slope;
  real<lower=0> sigma;
}
model {
  mu ~ normal(25, 10);
  slope ~ normal(0, 10);
  sigma ~ normal(0, 5);
  height ~ normal(mu + slope * shade, sigma);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(height[n] | mu + slope * shade[n], sigma);
  }
}
