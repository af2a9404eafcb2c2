// The model of reaction.stan with one mean for all groups, to compare with it.
data {
  int<lower=1> N;
  vector[N] practice;
  vector<lower=0>[N] rt;
}
parameters {
  real mu;
  real slope;
  real<lower=0> sigma;
}
model {
  mu ~ normal(6, 1);
  slope ~ normal(0, 0.5);
  sigma ~ exponential(2);
  rt ~ lognormal(mu + slope * practice, sigma);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) {
    log_lik[n] = lognormal_lpdf(rt[n] | mu + slope * practice[n], sigma);
  }
}
