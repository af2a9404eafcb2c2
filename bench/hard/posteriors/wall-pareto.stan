data {
  int N;
  vector[N] y;
}
parameters {
  real<lower=-1, upper=2> xi;
  real<lower=0> sigma;
}
model {
  if (xi < 0 && max(y) >= -sigma / xi) {
    reject("an observation is beyond the upper end point");
  }
  xi ~ normal(0, 0.3);
  sigma ~ lognormal(0, 1);
  target += -N * log(sigma) - (1 + 1 / xi) * sum(log1p(xi * y / sigma));
}
