// --- an invalid argument
parameters { real x; }
model {
  0 ~ normal(0, x - 3);  // rejects: is -1, but must be positive
}

// --- an infinite term
parameters { real x; }
model {
  target += log(x - 2);  // rejects: this adds -Inf to the log density: the arguments of log are 0
}

// --- an infinite element of a term
parameters { real x; }
model {
  [1, 2.5, 1] ~ uniform(0, x);  // rejects: at element 2, the arguments of uniform_lpdf are 2.5, 0, 2
}

// --- a broken constraint
parameters { real x; }
transformed parameters {
  real<upper=1> y = x;  // rejects: y is 2
}

// --- a ragged literal
parameters { real x; }
model {
  target += [[x], [1, 2]];  // fails: element 2 has size 2, but the first has size 1
}

// --- a negative size
parameters { real x; }
model {
  vector[-1] v;  // fails: v is declared with the negative size -1
}

// --- too much memory
parameters { real x; }
model {
  matrix[100000, 100000] m;  // fails: MiB of memory allowed
}

// --- an endless loop
// steps: 100000
parameters { real x; }
model {
  while (x > 0) {}  // fails: more than 100000 steps
}

// --- a part of Stan that is left out is named
functions {
  matrix kernel(real a) { return [[a]]; }
}
model {
  {1} ~ laplace_marginal_poisson_log({1}, [0]', 1, kernel, (1.,));  // fails: needs the embedded Laplace approximation
}
