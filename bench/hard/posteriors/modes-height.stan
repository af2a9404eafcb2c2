data {
  real reference;
  real gap;
}
parameters {
  real height;
}
model {
  height ~ normal(170, 20);
  gap ~ normal(abs(height - reference), 0.8);
}
