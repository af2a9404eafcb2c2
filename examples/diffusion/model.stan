// A hierarchical diffusion model of two-choice response times (Ratcliff 1978).
data {
  int<lower=1> N;
  array[N] int<lower=1> participant;
  array[N] int<lower=0, upper=1> correct;  // 1 is the upper boundary
  vector<lower=0>[N] rt;                   // seconds
}
transformed data {
  int P = max(participant);
  vector[P] fastest = rep_vector(max(rt), P);
  for (n in 1:N) {
    fastest[participant[n]] = fmin(fastest[participant[n]], rt[n]);
  }
}
parameters {
  real drift_mean;
  real<lower=0> drift_sd;
  real log_boundary_mean;
  real<lower=0> log_boundary_sd;
  vector[P] drift;
  vector<lower=0>[P] boundary;
  // Nobody's non-decision time can exceed their own fastest response.
  vector<lower=0, upper=fastest>[P] non_decision;
}
model {
  drift_mean ~ normal(1, 2);
  drift_sd ~ normal(0, 1);
  log_boundary_mean ~ normal(0, 1);
  log_boundary_sd ~ normal(0, 0.5);
  drift ~ normal(drift_mean, drift_sd);
  boundary ~ lognormal(log_boundary_mean, log_boundary_sd);
  non_decision ~ normal(0.3, 0.2);
  for (n in 1:N) {
    int p = participant[n];
    // The lower boundary is the upper one of the mirrored process.
    rt[n] ~ wiener(boundary[p], non_decision[p], 0.5, (2 * correct[n] - 1) * drift[p]);
  }
}
