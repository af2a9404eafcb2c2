data {
  int N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real a;
  real b;
}
model {
  a ~ normal(0, 5);
  b ~ normal(0, 5);
  y ~ cauchy(a + b * x, 0.2);
}
