data {
  int N;
  vector[N] s;
  vector[N] v;
}
parameters {
  real vmax;
  real<lower=0> km;
}
model {
  vmax ~ normal(0, 50);
  km ~ lognormal(2, 1.5);
  v ~ normal(vmax * s ./ (km + s), 0.02);
}
