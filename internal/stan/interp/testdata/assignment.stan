// --- to a selection
parameters { real x; }
generated quantities {
  matrix[2, 2] m = rep_matrix(0, 2, 2);  // want: 0 7 2 3
  m[:, 2] = [x, 3]';
  m[{2}, 1] = [7]';
}

// --- the right side is read before the left is written
parameters { real x; }
generated quantities {
  array[3] real a = {1, x, 3};  // want: 3 1 2
  a[{2, 3, 1}] = a;
  vector[3] v = [1, x, 3]';     // want: 1 1 2
  v[2:3] = v[1:2];
}

// --- an assignment copies
parameters { real x; }
generated quantities {
  vector[2] a = [1, x]';  // want: 9 2
  vector[2] b = a;        // want: 1 2
  a[1] = 9;
}

// --- with an operator
parameters { real x; }
generated quantities {
  vector[2] a = [1, 3]';  // want: 1 1
  a *= x;
  a[2] -= 1;
  a ./= [2, 5]';
  int n = 3;              // want: 6
  n *= 2;
}

// --- tuples
functions {
  tuple(real, vector) f(real y) { return (y, [y, 1]'); }
}
parameters { real x; }
generated quantities {
  array[2] tuple(real, vector[2]) t = {f(x), f(5)};  // want: 3 2 1 5 7 1
  t[2].2[1] = 7;
  t[1].1 += 1;
  array[2] tuple(int, real) u = {(1, x), (3, 4.)};   // want: 3 4 1 2
  u[{2, 1}] = u;
}

// --- unpacking
parameters { real x; }
generated quantities {
  real a = x;  // want: 5
  real b = 5;  // want: 2
  (a, b) = (b, a);
}

// --- sizes must agree
parameters { real x; }
model {
  vector[2] v = [x, x, x]';  // fails: cannot assign a value of size 3 to v, where the size is 2
}

// --- an empty variable takes the size of what it is given
transformed data {
  array[0] int k;
  for (i in 1:3) {
    vector[2] scratch = [8, 9]';
    if (i == 2) k = append_array(k, {i});
  }
  vector[0] v = [1, 2, 3]';
  matrix[3, 0] m = [[1, 2]];
  array[2] vector[0] a = {[1]', [2]'};
  tuple(array[0] int, vector[0], real) t;
  t.1 = {4, 5};
  t = (t.1, [6]', 7);
  array[0] real whole;
  whole[:] = {1, 2};
}
parameters { real x; }
generated quantities {
  array[size(k)] int k2 = k;                 // want: 2
  vector[3] v2 = v;                          // want: 1 2 3
  array[2] int d = dims(m);                  // want: 1 2
  real b = a[2, 1];                          // want: 2
  tuple(array[2] int, vector[1], real) u = t;  // want: 4 5 6 7
  int n = size(whole);                       // want: 2
}

// --- an empty local, with a derivative
functions {
  vector twice(real y) {
    vector[0] v;
    { vector[2] w = [y, y^2]'; v = w; w[1] = 0; }
    vector[2] later = [9, 9]';
    return 2 * v;
  }
}
parameters { real x; }
model {
  for (i in 1:2) target += twice(x);
}
// at: 3 48 28

// --- an empty local that a parameter sizes
parameters { real x; }
model {
  array[0] real a;
  if (x > 0) a = {x, x^2};
  array[0] real b;
  for (i in 1:3) {
    if (x < i) break;
    if (i == 2) b = {10 * x};
  }
  array[0] real c = rep_array(100 * x, 1 + (x > 0));
  target += sum(a) + sum(b) + sum(c);
}
// at: -1 -100 100
// at: 1.5 303.75 204
// at: 3 642 217

// --- an empty local that is filled before a parameter ends the loop
parameters { real x; }
generated quantities {
  real s;  // want: 4
  {
    array[0] real a;
    for (i in 1:3) {
      a = {i * x};
      if (x <= i) break;
    }
    s = sum(a);
  }
}

// --- as in Stan, it is then no longer empty
transformed data {
  array[0] int k;
  for (i in 1:2)
    k = append_array(k, {i});  // fails: cannot assign a value of size 2 to k, where the size is 1
}

// --- the elements of an array keep one size
transformed data {
  array[2] vector[0] a;
  a[1] = [1, 2]';  // fails: cannot assign a value of size 2 to a, where the size is 0
}

// --- a variable that is written out keeps its size
parameters { real x; }
transformed parameters {
  vector[0] v = [x]';  // fails: cannot assign a value of size 1 to v, where the size is 0
}

// --- what an empty variable takes counts against the memory
functions {
  real deep(vector big) {
    vector[0] copy = big;  // fails: MiB of memory allowed
    return deep(big);
  }
}
transformed data { real a = deep(rep_vector(0, 1000000)); }
