data {
  int N;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 1000);
  sigma ~ lognormal(0, 5);
  y ~ normal(mu, sigma);
}
