data {
  int J;
  vector[J] y;
  vector[J] se;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 1);
  theta ~ normal(mu, tau);
  y ~ normal(theta, se);
}
