// Overdispersed counts with an exposure and an intercept for each site.
data {
  int<lower=1> N, K, S;
  matrix[N, K] X;
  vector<lower=0>[N] exposure;
  array[N] int<lower=1, upper=S> site;
  array[N] int<lower=0> count;
}
parameters {
  real mu;
  real<lower=0> site_sd;
  vector[S] intercept;
  vector[K] beta;
  real<lower=0> phi;
}
model {
  mu ~ normal(0, 3);
  site_sd ~ normal(0, 1);
  intercept ~ normal(mu, site_sd);
  beta ~ normal(0, 1);
  phi ~ gamma(2, 0.2);
  count ~ neg_binomial_2_log(log(exposure) + intercept[site] + X * beta, phi);
}
