// Each site has its own height in full sun, drawn from a common distribution.
data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> site;
  vector[N] shade;
  vector[N] height;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] level;
  real slope;
  real<lower=0> sigma;
}
model {
  mu ~ normal(25, 10);
  tau ~ normal(0, 5);
  level ~ normal(mu, tau);
  slope ~ normal(0, 10);
  sigma ~ normal(0, 5);
  height ~ normal(level[site] + slope * shade, sigma);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(height[n] | level[site[n]] + slope * shade[n], sigma);
  }
}
