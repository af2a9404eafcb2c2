data {
  int N;
  int K;
  matrix[N, K] x;
  vector[N] y;
}
parameters {
  real log_tau;
  vector[K] beta;
}
model {
  log_tau ~ normal(-2, 2);
  beta ~ normal(0, exp(log_tau));
  y ~ normal(x * beta, 1);
}
