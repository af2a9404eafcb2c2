// --- overloading
functions {
  real f(real y) { return 1; }
  real f(int y) { return 2; }
  real f(vector y) { return 3; }
}
parameters { real x; }
generated quantities {
  array[3] real a = {f(x), f(1), f([x]')};  // want: 1 2 3
}

// --- an int that is passed as a real is one
functions {
  real half(real y) { return y / 2; }
}
parameters { real x; }
generated quantities {
  real a = half(1);  // want: 0.5
}

// --- recursion
functions {
  real power(real y, int n) {
    if (n == 0) return 1;
    return y * power(y, n - 1);
  }
  int even(int n) { return n == 0 || odd(n - 1); }
  int odd(int n) { return n != 0 && even(n - 1); }
}
parameters { real x; }
generated quantities {
  real a = power(x, 10);  // want: 1024
  int b = odd(7);         // want: 1
}

// --- results outlive their calls
functions {
  vector pair(real y) {
    vector[2] v = [y, 2 * y]';
    return v;
  }
}
parameters { real x; }
generated quantities {
  vector[4] a = append_row(pair(x), pair(5));  // want: 2 4 5 10
}

// --- a user's density
functions {
  real tilt_lpdf(real y, real rate) { return -rate * y; }
}
parameters { real x; }
model {
  x ~ tilt(3);
  target += tilt_lupdf(x | x);
}
// at: 2 -10 -7

// --- map_rect
functions {
  vector f(vector a, vector b, data array[] real r, data array[] int n) {
    return rep_vector(a[1] * b[1] + r[1], n[1]);
  }
}
parameters { real x; }
generated quantities {
  vector[3] v = map_rect(f, [x]', {[1]', [2]'}, {{0.5}, {0.25}}, {{1}, {2}});  // want: 2.5 4.25 4.25
}

// --- an error has the line within the function
functions {
  real third(vector v) {
    return v[3];  // fails: index 3 is out of range for v
  }
}
parameters { real x; }
model { target += third([x, x]'); }

// --- endless recursion
functions {
  real endless(real y) { return 1 + endless(y); }  // fails: calls of endless are nested too deeply
}
parameters { real x; }
model { target += endless(x); }
