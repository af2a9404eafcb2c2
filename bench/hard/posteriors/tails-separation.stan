data {
  int N;
  vector[N] x;
  array[N] int y;
}
parameters {
  real a;
  real b;
}
model {
  a ~ normal(0, 2);
  b ~ cauchy(0, 2.5);
  y ~ bernoulli_logit(a + b * x);
}
