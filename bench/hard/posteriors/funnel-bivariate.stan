data {
  int J;
  array[J] vector[2] y;
}
parameters {
  vector<lower=0>[2] tau;
  real<lower=-1, upper=1> rho;
  vector[J] benefit;
  vector[J] harm;
}
model {
  matrix[2, 2] Sigma = quad_form_diag([[1, rho], [rho, 1]], tau);
  tau ~ normal(0, 0.5);
  (rho + 1) / 2 ~ beta(2, 2);
  for (j in 1:J) {
    vector[2] effect = [benefit[j], harm[j]]';
    effect ~ multi_normal(rep_vector(0, 2), Sigma);
    y[j] ~ normal(effect, 0.5);
  }
}
