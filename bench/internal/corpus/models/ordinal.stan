// Ratings on an ordered scale, with an intercept for each rater.
data {
  int<lower=1> N, K, R, levels;
  matrix[N, K] X;
  array[N] int<lower=1, upper=R> rater;
  array[N] int<lower=1, upper=levels> rating;
}
parameters {
  ordered[levels - 1] cutpoints;
  vector[K] beta;
  real<lower=0> rater_sd;
  vector[R] rater_z;
}
model {
  cutpoints ~ normal(0, 3);
  beta ~ normal(0, 2);
  rater_sd ~ normal(0, 1);
  rater_z ~ std_normal();
  rating ~ ordered_logistic(X * beta + rater_sd * rater_z[rater], cutpoints);
}
