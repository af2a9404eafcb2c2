data {
  int N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real g;
  real<lower=0> sigma;
}
model {
  g ~ normal(1, 2);
  sigma ~ exponential(1);
  y ~ normal(square(g) * x, sigma);
}
