package graph

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/pkg/engine/vec"
)

var update = flag.Bool("update", false, "rewrite testdata/passes")

// over sums term at each of the data.
func over(data []float64, term func(b *Builder, in []Real, y Real) Real) formula {
	return observations(len(data), func(b *Builder, in []Real, i int) Real { return term(b, in, Const(data[i])) })
}

var (
	oneToEight = []float64{1, 2, 3, 4, 5, 6, 7, 8}
	timeStamps = []float64{1e12 + 1, 1e12 + 2, 1e12 + 3, 1e12 + 4, 1e12 + 5, 1e12 + 6, 1e12 + 7, 1e12 + 8}
)

func squaredResidual(b *Builder, in []Real, y Real) Real { return b.Square(b.Sub(y, in[0])) }

func decay(b *Builder, in []Real) []Real {
	level := in[0]
	for _, y := range oneToEight {
		b.At(1)
		decayed := b.Mul(level, in[1])
		b.At(2)
		level = b.Add(decayed, b.Scale(y, in[0]))
	}
	return []Real{level}
}

func rewritable(b *Builder, in []Real) []Real {
	scale := b.Exp(in[0])
	return over(oneToEight, func(b *Builder, in []Real, y Real) Real {
		return b.Log1pExp(b.Add(b.Log(scale), b.Neg(b.Div(b.Mul(y, in[1]), scale))))
	})(b, in)
}

// Each case has a file of what the compiler prints at some of its stages. Run with -update to rewrite them.
func TestWhatThePassesPrint(t *testing.T) {
	for _, c := range []struct {
		name, stages string
		f            formula
		disable      []string
	}{
		{"analyse_finds_a_recurrence", "analyse layout differentiate", decay, nil},
		{"merge_repeated_observations", "analyse merge spread layout",
			over([]float64{1, 2, 1, 2, 2, 2, 1, 2}, func(b *Builder, in []Real, y Real) Real {
				return b.Exp(b.Mul(y, in[0]))
			}), nil},
		{"spread_to_sufficient_statistics", "collect spread layout",
			over(oneToEight, func(b *Builder, in []Real, y Real) Real {
				return b.Sub(b.Mul(y, in[0]), b.Exp(in[0]))
			}), nil},
		{"spread_a_check", "collect spread", over(oneToEight, func(b *Builder, in []Real, y Real) Real {
			mean := b.MulAdd(y, in[0], in[1])
			b.Require(mean, Finite, "f", "mean")
			return b.Exp(mean)
		}), nil},
		{"spread_stops_at_an_offset", "collect spread", over(timeStamps, func(b *Builder, in []Real, y Real) Real {
			return b.Sub(y, in[0])
		}), nil},
		{"collapse_squares", "spread collapse", over(oneToEight, squaredResidual), nil},
		{"collapse_about_an_offset", "spread collapse", over(timeStamps, squaredResidual), nil},
		{"simplify", "layout", rewritable, nil},
		{"simplify_turned_off", "layout", rewritable, []string{"simplify"}},
		{"layout_gathers_and_scatters", "layout differentiate emit",
			over(oneToEight, func(b *Builder, in []Real, y Real) Real {
				return b.Exp(b.Mul(y, in[int(y.float())%2]))
			}), nil},
		{"differentiate_a_root", "differentiate", over([]float64{0, 1, 2}, func(b *Builder, in []Real, y Real) Real {
			return b.Sqrt(b.Mul(y, in[0]))
		}), nil},
		{"fuse_a_product", "differentiate fuse emit", over(oneToEight, func(b *Builder, in []Real, y Real) Real {
			return b.Log1pExp(b.MulAdd(y, in[0], in[1]))
		}), nil},
		{"emit_a_call", "emit", over(oneToEight, func(b *Builder, in []Real, y Real) Real {
			return b.Call(hypot, y, in[0])
		}), nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := ""
			compileFormula(c.f, 2, Options{Gradient: true, Disable: c.disable, Inspect: func(s Stage) {
				mustBeWellFormed(s)
				if slices.Contains(strings.Fields(c.stages), s.Name) {
					got += fmt.Sprintf("# %s\n%v", s.Name, s)
				}
			}})
			path := "testdata/passes/" + c.name + ".txt"
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil || got != string(want) {
				t.Errorf("got\n%swant\n%s%v", got, want, err)
			}
		})
	}
}

func TestTheCheckerFindsWhatAFaultyPassLeaves(t *testing.T) {
	find := func(k *compiler, kind nodeKind) *node {
		order := k.sorted(k.roots())
		return order[slices.IndexFunc(order, func(x *node) bool { return x.kind == kind })]
	}
	for _, c := range []struct {
		stage, want string
		spoil       func(k *compiler)
	}{
		{"analyse", "operand 0 has 7 rows of 8", func(k *compiler) { k.classes[1].args[0].n-- }},
		{"analyse", "refers to no row", func(k *compiler) { k.classes[1].args[1] = repeated(reference(0, 2), 8) }},
		{"analyse", "before one of its operands", func(k *compiler) { slices.Reverse(k.components) }},
		{"merge", "not its first equal", func(k *compiler) { k.classes[1].same = make([]int32, 8) }},
		{"layout", "depends on itself", func(k *compiler) { find(k, elementwiseNode).args[0] = k.output }},
		{"layout", "do not fit", func(k *compiler) { find(k, sliceNode).offset = 2 }},
		{"fuse", "MulAdd has 2 operands", func(k *compiler) { find(k, elementwiseNode).op = vec.MulAdd }},
		{"emit", "holds no value", func(k *compiler) { slices.Reverse(k.emitter.stages[0].instructions) }},
		{"emit", "is overwritten", func(k *compiler) { k.emitter.stages[0].instructions[0].Dst = zeroCell }},
	} {
		f := over(oneToEight, func(b *Builder, in []Real, y Real) Real { return b.Exp(b.Mul(y, in[0])) })
		err := func() (err error) {
			defer func() { err, _ = recover().(error) }()
			compileFormula(f, 2, Options{Gradient: true, Inspect: func(s Stage) {
				if s.Name == c.stage {
					c.spoil(s.compiler)
					panic(s.Check())
				}
			}})
			return nil
		}()
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("after %s: got %v, want %q", c.stage, err, c.want)
		}
	}
}
