// --- a guess where the Jacobian is singular
// The roots are (x, 2 x) and (2 x, x).
functions {
  vector f(vector y, real x) { return [y[1] + y[2] - 3 * x, y[1] * y[2] - 2 * x^2]'; }
}
parameters { real x; }
model { target += max(solve_powell(f, [1, 1]', x)); }
// at: 1.5 3 2

// --- every solver leaves a flat guess
functions {
  vector f(vector y, real x) { return y .^ 3 - x^3; }
  vector old(vector y, vector p, data array[] real r, data array[] int n) { return f(y, p[1]); }
}
parameters { real x; }
generated quantities {
  vector[1] a = solve_powell(f, [0]', x);                           // want: 2
  vector[1] b = solve_powell_tol(f, [0]', 1e-10, 1e-8, 100, -x);    // want: -2
  vector[1] c = solve_newton(f, [0]', x);                           // want: 2
  vector[1] d = algebra_solver(old, [0]', [x]', {0.}, {0});         // want: 2
  vector[1] e = algebra_solver_newton(old, [0]', [x]', {0.}, {0});  // want: 2
}

// --- a guess is no root just because the function is small there
functions {
  vector f(vector y, real x) { return 1e-9 * atan(y - x^2); }
}
parameters { real x; }
model { target += solve_newton(f, [0]', x) + solve_powell(f, [0]', x); }
// at: 3 18 12

// --- a step that is rejected is shortened
functions {
  vector f(vector y, real x) {
    if (y[1] <= 0) reject("not positive");
    return log(y) + x;
  }
}
parameters { real x; }
model { target += log(solve_powell(f, [9]', x)); }
// at: 3 -3 -1

// --- no root
functions {
  vector f(vector y, real x) { return y .^ 2 + x; }
}
parameters { real x; }
model {
  target += solve_powell(f, [1]', x);  // rejects: solve_powell: no root was found from the guess
}
