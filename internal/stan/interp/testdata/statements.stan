// --- break, continue and empty ranges
parameters { real x; }
generated quantities {
  real s = 0;  // want: 16
  for (i in 1:9) {
    if (i == 2) continue;
    if (i > 4) break;
    s += i * x;
  }
  int n = 0;   // want: 3
  while (n < 3) n += 1;
  for (i in 2:1) n = 99;
}

// --- for each
parameters { real x; }
generated quantities {
  real s = 0;  // want: 1237
  for (e in [[1, x], [3, 4]]) s = 10 * s + e;
  for (v in {[1], [x]}) s += v[1];
}

// --- a range that its loop changes
parameters { real x; }
generated quantities {
  int n = 5;     // want: 2
  int runs = 0;  // want: 3
  for (i in 1:n) {
    n -= 1;
    runs += 1;
  }
}

// --- a range that a parameter changes
parameters { real x; }
generated quantities {
  int n = 3;     // want: 4
  int runs = 0;  // want: 4
  for (i in 1:n) {
    if (i == 1 && x > 1) n = 4;
    runs += 1;
  }
}

// --- for each of a variable sees what its loop changes
parameters { real x; }
generated quantities {
  real s = 0;  // want: 1719
  vector[2] v = [1, x]';
  for (e in v) {
    v[2] = 7;
    s = 10 * s + e;
  }
  array[2] row_vector[1] a = {[1], [x]};
  for (r in a) {
    a = {[8], [9]};
    s = 10 * s + r[1];
  }
}

// --- for each of an expression does not
parameters { real x; }
generated quantities {
  real s = 0;  // want: 12
  vector[2] v = [1, x]';
  for (e in v[1:2]) {
    v[2] = 7;
    s = 10 * s + e;
  }
}

// --- print
parameters { real x; }
model {
  print("x is ", x, "; ", {[1, 0.5]}, (1, 1. / 3));  // prints: x is 2; [[1,0.5]](1,0.333333)
}

// --- reject
parameters { real x; }
model {
  if (x > 1)
    reject("x is ", x, ", v is ", [x, 0.5]', (1, {2}));  // rejects: x is 2, v is [2,0.5](1,[2])
  target += 3 * x;
}
// at: 1 3 3

// --- fatal_error
parameters { real x; }
model {
  if (x > 1)
    fatal_error("stop at ", x);  // fails: stop at 2
}

// --- the Jacobian, and the target so far
parameters { real x; }
transformed parameters { jacobian += x^2; }
model { target += 2 * target(); }
// at: 3 27 18
