data {
  int J;
  array[J] int n;
  array[J] int deaths;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] alpha;
}
model {
  mu ~ normal(0, 2);
  tau ~ normal(0, 1);
  alpha ~ normal(mu, tau);
  deaths ~ binomial_logit(n, alpha);
}
