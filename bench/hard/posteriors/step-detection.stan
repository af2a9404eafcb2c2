data {
  int N;
  vector[N] level;
  array[N] int seen;
}
parameters {
  real threshold;
  real<lower=0, upper=1> guess;
  real<lower=0, upper=1> lapse;
}
model {
  threshold ~ normal(2.5, 2);
  guess ~ beta(1, 4);
  lapse ~ beta(1, 4);
  for (n in 1:N) {
    if (level[n] > threshold) {
      seen[n] ~ bernoulli(1 - lapse);
    } else {
      seen[n] ~ bernoulli(guess);
    }
  }
}
