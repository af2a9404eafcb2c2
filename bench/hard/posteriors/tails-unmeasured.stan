data {
  int N;
  vector[N] y;
}
parameters {
  vector[N] effect;
}
model {
  effect ~ cauchy(0, 1);
  y ~ normal(effect, 300);
}
