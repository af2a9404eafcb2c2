data {
  int N;
  vector[N] y;
  vector[N] se;
}
parameters {
  real mu;
}
model {
  mu ~ normal(15, 20);
  y ~ student_t(3, mu, se);
}
