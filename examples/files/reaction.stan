// Log reaction times, with a mean for each group and a slope on practice.
data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  vector[N] practice;
  vector<lower=0>[N] rt;
}
parameters {
  vector[J] mu;
  real slope;
  real<lower=0> sigma;
}
model {
  mu ~ normal(6, 1);
  slope ~ normal(0, 0.5);
  sigma ~ exponential(2);
  rt ~ lognormal(mu[group] + slope * practice, sigma);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) {
    log_lik[n] = lognormal_lpdf(rt[n] | mu[group[n]] + slope * practice[n], sigma);
  }
}
