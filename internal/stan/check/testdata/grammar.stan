// Each program, up to a line of dashes, is refused at the line marked ###, with that text.
parameters { real x }  ### expected ";", but found "}"
---
model { real x = 1  ### expected ";", but found "x"
  x = 2; }
---
paramters { real x; }  ### did you mean "parameters"?
---
model { }
data { }  ### the data block must come before the model block
---
model { }
model { }  ### there is a model block already
---
data { real<lower=0> y[3, 2]; }  ### write: data { array[3, 2] real<lower=0> y; }
---
functions { real f(real[,] x) { return 1; } }  ### write: functions { real f(array[,] real x) {
---
model { real x; x <- 1; }  ### write: model { real x; x = 1; }
---
# old  ### write: // old
---
#include other.stan  ### #include is not supported
---
data { complex z; }  ### complex numbers are not supported
---
model { real x = 2i; }  ### complex numbers are not supported
---
model { real x = dae(1); }  ### differential-algebraic
---
model { real x = fabs(1.0); }  ### write: model { real x = abs(1.0); }
---
model { real x = normal_log(1.0, 0, 1); }  ### write: model { real x = normal_lpdf(1.0 | 0, 1); }
---
model { real x = normal_cdf(1.0, 0, 1); }  ### write: model { real x = normal_cdf(1.0 | 0, 1); }
---
model { real x = fmax(1.0 | 0); }  ### takes no bar
---
model { increment_log_prob(1); }  ### target +=
---
data { vectr[3] v; }  ### did you mean "vector"?
---
data { rael<lower=0> v; }  ### did you mean "real"?
---
data { real<lowr=0> v; }  ### did you mean "lower"?
---
data { real<lower=0, offset=1> v; }  ### both bounds and an offset
---
data { int<multiplier=2> v; }  ### an int cannot have an offset
---
data { simplex<lower=0>[3] v; }  ### is a constraint already
---
data { matrix[3] v; }  ### matrix takes two sizes, not 1
---
data { real for; }  ### reserved word
---
data { real lp__; }  ### end in __
---
data { int n; } /* open  ### never closed
---
model { print("open); }  ### not closed
---
model { int n = 3000000000; }  ### too large for an int
---
model { real x = 1e999; }  ### too large for a real
---
model { real x = 1 $ 2; }  ### the character '$'
---
model { real x; x + 1; }  ### to make a statement
---
model { target = 1; }  ### "+=" after target
---
functions { real f(vector[3] v) { return 1; } }  ### without sizes
---
functions { real f(simplex v) { return 1; } }  ### cannot have a constraint
