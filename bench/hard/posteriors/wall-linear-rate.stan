data {
  int N;
  vector[N] dose;
  array[N] int counts;
}
parameters {
  real a;
  real b;
}
model {
  a ~ normal(0, 3);
  b ~ normal(0, 3);
  counts ~ poisson(a + b * dose);
}
