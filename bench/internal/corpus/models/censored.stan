// Log-normal survival times, some of which are only known to exceed the end of follow-up.
data {
  int<lower=1> N, K;
  matrix[N, K] X;
  vector<lower=0>[N] time;
  array[N] int<lower=0, upper=1> censored;
}
parameters {
  real intercept;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  vector[N] mu = intercept + X * beta;
  intercept ~ normal(0, 5);
  beta ~ normal(0, 2);
  sigma ~ exponential(1);
  for (n in 1:N) {
    if (censored[n]) {
      target += lognormal_lccdf(time[n] | mu[n], sigma);
    } else {
      time[n] ~ lognormal(mu[n], sigma);
    }
  }
}
