// Choices between two arms whose values are learned by the delta rule, with parameters by subject.
data {
  int<lower=1> S, T;
  array[S, T] int<lower=1, upper=2> choice;
  array[S, T] real reward;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] sigma;
  vector[S] rate_z;
  vector[S] sharpness_z;
}
transformed parameters {
  vector[S] rate = inv_logit(mu[1] + sigma[1] * rate_z);
  vector[S] sharpness = exp(mu[2] + sigma[2] * sharpness_z);
}
model {
  mu ~ std_normal();
  sigma ~ normal(0, 0.5);
  rate_z ~ std_normal();
  sharpness_z ~ std_normal();
  for (s in 1:S) {
    vector[2] value = rep_vector(0, 2);
    for (t in 1:T) {
      choice[s, t] ~ categorical_logit(sharpness[s] * value);
      value[choice[s, t]] += rate[s] * (reward[s, t] - value[choice[s, t]]);
    }
  }
}
