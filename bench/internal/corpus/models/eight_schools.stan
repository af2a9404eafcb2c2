// Coaching effects in eight schools (Rubin 1981), in the non-centred form.
data {
  int<lower=1> schools;
  vector[schools] estimate;
  vector<lower=0>[schools] error;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[schools] z;
}
transformed parameters {
  vector[schools] effect = mu + tau * z;
}
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  z ~ std_normal();
  estimate ~ normal(effect, error);
}
