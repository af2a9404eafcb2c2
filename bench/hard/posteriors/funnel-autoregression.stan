data {
  int T;
  vector[T] y;
}
parameters {
  real<lower=-1, upper=1> phi;
  real<lower=0> tau;
  vector[T] state;
}
model {
  phi ~ normal(0.5, 0.5);
  tau ~ normal(0, 1);
  state[1] ~ normal(0, tau);
  for (t in 2:T) {
    state[t] ~ normal(phi * state[t - 1], tau);
  }
  y ~ normal(state, 1);
}
