// Choices and response times from a drift diffusion, with a drift for each condition.
data {
  int<lower=1> N, C;
  array[N] int<lower=1, upper=C> condition;
  array[N] int<lower=0, upper=1> reached_upper;
  array[N] real<lower=0> rt;
}
parameters {
  real<lower=0> boundary;
  real<lower=0, upper=min(rt)> delay;
  real<lower=0, upper=1> bias;
  vector[C] drift;
}
model {
  boundary ~ lognormal(0, 0.5);
  bias ~ beta(4, 4);
  drift ~ normal(0, 2);
  for (n in 1:N) {
    if (reached_upper[n]) {
      rt[n] ~ wiener(boundary, delay, bias, drift[condition[n]]);
    } else {
      rt[n] ~ wiener(boundary, delay, 1 - bias, -drift[condition[n]]);
    }
  }
}
