data {
  int N;
  vector[N] y;
}
parameters {
  vector[2] mu;
  real<lower=0, upper=1> w;
}
model {
  mu[1] ~ normal(-1, 3);
  mu[2] ~ normal(1, 3);
  w ~ beta(2, 2);
  for (n in 1:N) {
    target += log_mix(w, normal_lpdf(y[n] | mu[1], 1), normal_lpdf(y[n] | mu[2], 1));
  }
}
