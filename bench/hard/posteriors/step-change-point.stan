data {
  int N;
  array[N] int counts;
}
parameters {
  real<lower=1, upper=N> change;
  vector<lower=0>[2] rate;
}
model {
  rate ~ exponential(0.5);
  for (year in 1:N) {
    counts[year] ~ poisson(year < change ? rate[1] : rate[2]);
  }
}
