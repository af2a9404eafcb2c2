// --- ranges
parameters { real x; }
generated quantities {
  vector[4] v = [1, x, 3, 4]';
  vector[2] a = v[:2];   // want: 1 2
  vector[2] b = v[3:];   // want: 3 4
  vector[0] c = v[9:2];  // want:
}

// --- matrices
parameters { real x; }
generated quantities {
  matrix[2, 3] m = [[1, x, 3], [4, 5, 6]];
  vector[2] a = m[:, 2];            // want: 2 5
  row_vector[2] b = m[2, {3, 1}];   // want: 6 4
  matrix[2, 2] c = m[{2, 1}, 2:3];  // want: 5 2 6 3
}

// --- an index of an index
parameters { real x; }
generated quantities {
  real a = {10, x, 30}[{3, 2}][2];           // want: 2
  real b = {{{1, 2}, {x + 1, 4}}}[1, 2, 1];  // want: 3
}

// --- three indices
parameters { real x; }
generated quantities {
  array[2] matrix[2, 2] m = {[[1, 2], [3, 4]], [[5, 6], [7, 8]]};
  real a = m[2, 1, 2];            // want: 6
  real b = m[1, 1 + (x > 1), 1];  // want: 3
}

// --- an index that a parameter decides
parameters { real x; }
generated quantities {
  int k = (x > 1) + 1;    // want: 2
  real a = {5, 6, 7}[k];  // want: 6
  vector[2] v = [0, 0]';  // want: 0 9
  v[k] = 9;
}

// --- an index out of range, on a branch
parameters { real x; }
model {
  if (x > 1)
    target += {1, 2}[3];  // fails: index 3 is out of range for the value, which has size 2
}
// at: 0 0 0

// --- an index that a parameter takes out of range
parameters { real x; }
model {
  vector[2] v = [1, 2]';
  target += v[2 + (x > 1)];  // fails: index 3 is out of range for v
}

// --- an index out of range on the left
parameters { real x; }
model {
  matrix[2, 2] m;
  m[1, 0] = x;  // fails: index 0 is out of range for dimension 2 of m
}
