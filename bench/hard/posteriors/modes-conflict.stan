data {
  real estimate;
  real se;
}
parameters {
  real theta;
}
model {
  theta ~ student_t(4, 0, 0.5);
  estimate ~ student_t(4, theta, se);
}
