data {
  int N;
  vector[N] t;
  vector[N] y;
}
parameters {
  real<lower=0, upper=1> speed;
  real stride;
}
model {
  stride ~ normal(2, 0.5);
  y ~ normal(stride * floor(speed * t), 1);
}
