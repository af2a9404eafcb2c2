data {
  int J;
  array[J] real y;
  array[J] real se;
}
parameters {
  real mu;
  real<lower=0> precision;
  array[J] real theta;
}
transformed parameters {
  real<lower=0> tau = 1 / sqrt(precision);
}
model {
  mu ~ normal(0, 10);
  precision ~ gamma(0.001, 0.001);
  for (j in 1:J) {
    theta[j] ~ normal(mu, tau);
    y[j] ~ normal(theta[j], se[j]);
  }
}
