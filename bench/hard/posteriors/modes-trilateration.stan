data {
  int N;
  vector[N] east;
  vector[N] north;
  vector[N] distance;
}
parameters {
  real x;
  real y;
}
model {
  x ~ normal(0, 20);
  y ~ normal(0, 20);
  for (n in 1:N) {
    distance[n] ~ normal(hypot(east[n] - x, north[n] - y), 0.2);
  }
}
