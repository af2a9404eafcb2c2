// Accuracy with crossed effects: a correlated intercept and slope by subject, and an intercept by item.
data {
  int<lower=1> N, S, I;
  array[N] int<lower=1, upper=S> subject;
  array[N] int<lower=1, upper=I> item;
  vector[N] x;
  array[N] int<lower=0, upper=1> correct;
}
parameters {
  vector[2] beta;
  vector<lower=0>[2] subject_sd;
  cholesky_factor_corr[2] L;
  matrix[2, S] subject_z;
  real<lower=0> item_sd;
  vector[I] item_z;
}
model {
  matrix[2, S] u = diag_pre_multiply(subject_sd, L) * subject_z;
  beta ~ normal(0, 2);
  subject_sd ~ normal(0, 1);
  item_sd ~ normal(0, 1);
  L ~ lkj_corr_cholesky(2);
  to_vector(subject_z) ~ std_normal();
  item_z ~ std_normal();
  correct ~ bernoulli_logit(beta[1] + u[1, subject]' + item_sd * item_z[item] + (beta[2] + u[2, subject]') .* x);
}
