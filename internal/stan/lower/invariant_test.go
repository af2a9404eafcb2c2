package lower

import (
	"math"
	"slices"
	"testing"
)

// Recorded anew in each iteration, this loop would need several times the memory that it is given.
func TestALoopRecordsItsWorkOnOneVectorOnce(t *testing.T) {
	const n, k = 2000, 1000
	tiers(t, "loop", func(t *testing.T, options Options) {
		options.Memory = 8 << 20
		m := bind(t, `parameters { vector[1000] x; } model {
			for (n in 1:2000) { 1 ~ categorical(x); 2 ~ categorical_logit(x); target += mean(x); } }`, "", options)
		p := density(t, m, withGradient)
		want := make([]float64, 1+k) // the normaliser's derivative cancels the mean's
		want[0], want[1], want[2] = n*(-2*math.Log(k)+1./k), n*k, n
		r := p.NewRunner(never)
		if got := at(r, slices.Repeat([]float64{1. / k}, k)...); p.Compiled() == options.Interpret || !agree(got, want, 1e-9) {
			t.Errorf("got %v, want %v (compiled: %v, error: %v)", got[:4], want[:4], p.Compiled(), r.Err())
		}
		if got := at(r, slices.Repeat([]float64{1}, k)...); !math.IsInf(got[0], -1) {
			t.Errorf("a vector that is no simplex gives %v", got[0])
		}
	})
}

func TestWorkOnAVectorIsRepeatedWhereItMayDiffer(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		want float64
	}{
		"changed": {`target += sum(v); v[10] = 2; target += sum(v);`, 41},
		"guarded": {`if (x < 0) 1 ~ categorical(v); 1 ~ categorical(v);`, math.Inf(-1)},
	} {
		tiers(t, name, func(t *testing.T, options Options) {
			m := bind(t, `parameters { real x; } model { vector[20] v = rep_vector(x, 20); `+c.body+` }`, "", options)
			if got := at(density(t, m, withGradient).NewRunner(never), 1)[0]; got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}
