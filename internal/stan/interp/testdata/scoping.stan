// --- a variable is unset until it is assigned
parameters { real x; }
generated quantities {
  real a;  // want: NaN
  int b;   // want: -2147483648
}

// --- a loop's local is new in each turn
parameters { real x; }
generated quantities {
  int unset = 0;  // want: 6
  for (i in 1:3) {
    real a;
    vector[i] v;
    unset += is_nan(a) + is_nan(v[1]);
    a = x;
    v[1] = x;
  }
}

// --- a name is free again after its block
parameters { real x; }
model { int a = 1; }
generated quantities {
  real s = 0;  // want: 9
  { vector[2] a = [x, 1]'; s += sum(a); }
  for (a in 1:2) s += a;
  { int a = 3; s += a; }
}

// --- a function's names are its own
functions {
  real f(real x) {
    real a = 10 * x;
    return a;
  }
}
parameters { real x; }
generated quantities {
  real a = x;         // want: 2
  real b = f(a + 1);  // want: 30
}

// --- a size that a parameter decides
parameters { real x; }
generated quantities {
  real a;  // want: 6
  {
    int n = 2 + (x > 1);
    vector[n] v = rep_vector(x, n);
    a = sum(v);
  }
}

// --- a local ends with its block
model {
  { real a = 1; }
  target += a;  // fails: there is no variable named a here
}

// --- no name hides another
parameters { real x; }
model {
  for (x in 1:2) {}  // fails: x is already declared
}

// --- names in any alphabet
parameters { real x; }
generated quantities {
  real μ = x;
  real β₁ = 3 * μ;  // want: 6
}

// --- a variable is in scope in its own value
parameters { real x; }
generated quantities {
  real a = x + a;                 // want: NaN
  vector[2] v = [size(v), x]';    // want: 2 2
}
