data {
  int N;
  vector[N] intensity;
}
parameters {
  real mu;
  vector[N] amplitude;
}
model {
  mu ~ normal(0.5, 0.5);
  amplitude ~ normal(mu, 2);
  intensity ~ normal(amplitude .* amplitude, 0.3);
}
