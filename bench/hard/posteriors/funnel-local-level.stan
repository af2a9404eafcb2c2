data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=0> tau;
  vector[T] level;
}
model {
  tau ~ normal(0, 1);
  level[1] ~ normal(0, 5);
  level[2:T] ~ normal(level[1:(T - 1)], tau);
  y ~ normal(level, 1);
}
