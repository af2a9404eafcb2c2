parameters {
  vector[5] x;
}
model {
  target += log_mix(0.5, normal_lpdf(x | -3, 0.1), normal_lpdf(x | 3, 1));
}
