data {
  int N;
  vector[N] t;
}
parameters {
  real onset;
  real<lower=0> rate;
}
model {
  onset ~ normal(0.2, 0.5);
  rate ~ gamma(2, 0.5);
  target += exponential_lpdf(t - onset | rate);
}
