data {
  int N;
  vector[N] x;
  vector[N] y;
  real reading;
}
parameters {
  real slope;
  real unknown;
}
model {
  slope ~ normal(0, 5);
  unknown ~ cauchy(0, 10);
  y ~ normal(slope * x, 0.7);
  reading ~ normal(slope * unknown, 0.7);
}
