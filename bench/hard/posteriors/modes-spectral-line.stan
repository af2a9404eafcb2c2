data {
  int N;
  vector[N] wavelength;
  vector[N] flux;
}
parameters {
  real<lower=400, upper=700> centre;
  real height;
}
model {
  height ~ normal(0, 10);
  flux ~ normal(height * exp(-0.5 * square(wavelength - centre)), 1);
}
