data {
  int N;
  vector[N] y;
}
parameters {
  real bias;
  real speed;
}
model {
  bias ~ normal(0, 3);
  speed ~ normal(0, 3);
  y ~ normal(bias + speed^2, 0.5);
}
