data {
  int N;
  vector[N] y;
}
parameters {
  real a;
  real b;
}
model {
  a ~ normal(0, 5);
  b ~ normal(0, 5);
  y ~ uniform(a, b);
}
