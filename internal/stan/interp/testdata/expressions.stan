// --- integer division rounds towards zero
parameters { real x; }
generated quantities {
  int a = 7 %/% 2;   // want: 3
  int b = -7 %/% 2;  // want: -3
  int c = -7 % 3;    // want: -1
  real d = 7 / 2;    // want: 3
  real e = 7 / x;    // want: 3.5
}

// --- integers do not wrap around
parameters { real x; }
generated quantities {
  int a = 2147483647 + 1;    // want: 2147483648
  real b = 100000 * 100000;  // want: 1e10
}

// --- numbers with gaps
parameters { real x; }
generated quantities {
  int a = 1_000;        // want: 1000
  real b = 1e1_0;       // want: 1e10
  real c = .2_5e-0_1;   // want: 0.025
}

// --- a power acts on each element
parameters { real x; }
generated quantities {
  vector[2] a = [x, 3]'^2;              // want: 4 9
  row_vector[2] b = 3^[x, 1];           // want: 9 3
  vector[2] c = [x, 3]'^[3, x]';        // want: 8 9
  matrix[2, 2] d = [[1, x], [3, 4]]^2;  // want: 1 9 4 16
  array[2] real e = {1, 3}^x;           // want: 1 9
  vector[2] f = -[x, 3]'^2;             // want: -4 -9
}

// --- the derivative of a vector's power
parameters { real x; }
model { target += [x, 2 * x]'^2; }
// at: 3 45 30

// --- the extremes of anything with a NaN are NaN
parameters { real x; }
generated quantities {
  real a = max({x, not_a_number(), 3});  // want: NaN
  real b = min([not_a_number(), x]);     // want: NaN
  real c = fmax(x, not_a_number());      // want: 2
}

// --- an empty array has all its dimensions
parameters { real x; }
generated quantities {
  array[0, 3] real a;
  array[2] int d = dims(a);  // want: 0 3
}

// --- short circuits
parameters { real x; }
generated quantities {
  array[1] int v = {1};
  int a = x > 3 && v[2] == 1;  // want: 0
  int b = x < 3 || v[2] == 1;  // want: 1
}

// --- conditional containers
parameters { real x; }
generated quantities {
  vector[2] a = x > 1 ? [1, x]' : [3, 4]';  // want: 1 2
  int n = size(x > 3 ? {1} : {1, 2});       // want: 2
}

// --- elements are written with the first index fastest
parameters { real x; }
generated quantities {
  array[2] matrix[1, 2] a = {[[1, x]], [[3, 4]]};  // want: 1 3 2 4
}

// --- the quantiles of Student's t
// The expected values are from mpmath.
// within: 1e-10
parameters { real x; }
model { target += student_t_qf(x / 10, x, x, x); }
// at: 3 1.24683081768054 1.49210262467783
// at: 9 21.4472586455697 8.35278852333858
// at: 5 5 2.31715276207014
generated quantities {
  vector[3] a = student_t_qf({0, 1e-30, 1}, x, 0, 1);  // want: -Inf -707106781186548.0 Inf
  vector[2] b = student_t_qf(0.975, [0.1, 1e18], 0, 1);  // want: 1682362288745.03 1.95996398454005
}

// --- softmax of each vector
parameters { real x; }
generated quantities {
  array[2] row_vector[2] a = softmax({[0, log(3)], [x, x]});  // want: 0.25 0.5 0.75 0.5
  row_vector[2] b = exp(log_softmax([x, x + log(4)]));        // want: 0.2 0.8
}

// --- arguments at which Stan gives a value
parameters { real x; }
generated quantities {
  real a = lchoose(x, not_a_number());  // want: NaN
  real b = inc_beta(x - 2, 3, 0.4);     // want: 1
  real c = inc_beta(3, x - 2, 0.4);     // want: 0
}
