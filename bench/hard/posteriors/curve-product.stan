data {
  int N;
  array[N] int counts;
}
parameters {
  real<lower=0> rate;
  real<lower=0, upper=1> efficiency;
}
model {
  rate ~ lognormal(4.5, 1);
  efficiency ~ beta(2, 2);
  counts ~ poisson(rate * efficiency);
}
