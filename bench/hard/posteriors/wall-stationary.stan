data {
  int T;
  vector[T] y;
}
parameters {
  real phi1;
  real phi2;
}
model {
  if (phi1 + phi2 >= 1 || phi2 - phi1 >= 1 || phi2 <= -1) {
    reject("not stationary");
  }
  phi1 ~ normal(0, 1);
  phi2 ~ normal(0, 1);
  for (t in 3:T) {
    y[t] ~ normal(phi1 * y[t - 1] + phi2 * y[t - 2], 1);
  }
}
