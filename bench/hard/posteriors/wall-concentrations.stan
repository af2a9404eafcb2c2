data {
  int N;
  vector[N] y;
}
parameters {
  real<lower=0> rate;
  vector[N] c;
}
model {
  rate ~ gamma(4, 3);
  c ~ exponential(rate);
  y ~ normal(c, 0.5);
}
