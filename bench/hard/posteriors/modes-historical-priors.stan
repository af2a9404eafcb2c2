data {
  int N;
  int K;
  vector[N] y;
  real se;
  vector[K] weight;
  vector[K] centre;
  vector[K] spread;
}
parameters {
  vector[N] theta;
}
model {
  vector[K] lp = log(weight);
  for (k in 1:K) {
    lp[k] += normal_lpdf(theta | centre[k], spread[k]);
  }
  target += log_sum_exp(lp);
  y ~ normal(theta, se);
}
