data {
  int N;
  real dose;
  vector[N] t;
  vector[N] concentration;
}
parameters {
  real<lower=0> ka;
  real<lower=0> ke;
  real log_v;
}
model {
  vector[N] predicted = dose / exp(log_v) * ka / (ka - ke) * (exp(-ke * t) - exp(-ka * t));
  ka ~ lognormal(-0.5, 1.5);
  ke ~ lognormal(-1, 1.5);
  log_v ~ normal(1.5, 1.5);
  concentration ~ lognormal(log(predicted), 0.15);
}
