data {
  real distance;
}
parameters {
  real x;
  real y;
}
model {
  x ~ normal(2, 4);
  y ~ normal(0, 4);
  distance ~ normal(sqrt(x^2 + y^2), 0.1);
}
