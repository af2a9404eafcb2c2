data {
  int N;
  int J;
  array[N] int batch;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> between;
  real<lower=0> within;
  vector[J] theta;
}
model {
  mu ~ normal(0, 10);
  between ~ exponential(1);
  within ~ inv_gamma(2, 1);
  theta ~ normal(mu, sqrt(between));
  y ~ normal(theta[batch], sqrt(within));
}
