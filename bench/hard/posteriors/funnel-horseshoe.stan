data {
  int J;
  vector[J] y;
}
parameters {
  real<lower=0> tau;
  vector<lower=0>[J] lambda;
  vector[J] beta;
}
model {
  tau ~ cauchy(0, 1);
  lambda ~ cauchy(0, 1);
  beta ~ normal(0, tau * lambda);
  y ~ normal(beta, 1);
}
