data {
  int J;
  vector[J] y;
  vector[J] se;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
model {
  target += normal_lpdf(mu | 0, 10);
  target += normal_lpdf(tau | 0, 5);
  target += std_normal_lpdf(z);
  for (j in 1:J) {
    target += normal_lpdf(y[j] | mu + z[j] * tau, se[j]);
  }
}
