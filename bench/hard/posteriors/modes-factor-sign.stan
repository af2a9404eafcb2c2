data {
  int N;
  vector[N] y;
}
parameters {
  real loading;
  vector[N] score;
}
model {
  loading ~ normal(0.5, 1.5);
  score ~ std_normal();
  y ~ normal(loading * score, 1);
}
