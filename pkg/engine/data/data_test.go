package data

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
	"github.com/chainmill/chainmill/internal/stan/value"
)

func shaped(kind value.Kind, dims ...int) value.Value {
	return value.Value{Kind: kind, Dims: dims, Data: make([]graph.Real, value.Count(dims))}
}

func pairs(n int) value.Value {
	v := value.Value{Kind: value.Tuple, Dims: []int{n}}
	for range n {
		v.Parts = append(v.Parts, shaped(value.Int), shaped(value.Vector, 2))
	}
	return v
}

func numbers(v value.Value) (all []float64) {
	for _, x := range v.Data {
		number, _ := x.Const()
		all = append(all, number)
	}
	for _, part := range v.Parts {
		all = append(all, numbers(part)...)
	}
	return all
}

func readY(text string, dst value.Value) error {
	set, err := Parse([]byte(`{"note": "a ] \" }", "y": ` + text + "}"))
	if err != nil {
		return err
	}
	return set.Read("y", dst)
}

func TestAccepted(t *testing.T) {
	for _, c := range []struct {
		text string
		dst  value.Value
		want string
	}{
		{"[[1, 2, 3], [4, 5.5, -6e0]]", shaped(value.Matrix, 2, 3), "[1 2 3 4 5.5 -6]"},
		{"[3]", shaped(value.Int), "[3]"},
		{"3", shaped(value.Vector, 1), "[3]"},
		{"3", shaped(value.Matrix, 1, 1), "[3]"},
		{"[1, 2]", shaped(value.Vector, 2, 1), "[1 2]"},
		{"[[1], [2]]", shaped(value.Vector, 2), "[1 2]"},
		{"[]", shaped(value.Matrix, 3, 0), "[]"},
		{"[ ]", shaped(value.Matrix, 0, 3), "[]"},
		{"[[], []]", shaped(value.Real, 2, 0), "[]"},
		{"[2e+05, 12.0, true, false, -0, -2147483648]", shaped(value.Int, 6), "[200000 12 1 0 0 -2.147483648e+09]"},
		{`["NaN", "Inf", "-inf", "+Infinity", NaN, -Infinity]`, shaped(value.Real, 6), "[NaN +Inf -Inf +Inf NaN -Inf]"},
		{"12345678901234567890", shaped(value.Real), "[1.2345678901234567e+19]"},
		{`[{"1": 1, "2": [2, 3]}, {"2": [5, 6], "1": 4}]`, pairs(2), "[1 2 3 4 5 6]"},
	} {
		if err := readY(c.text, c.dst); err != nil || fmt.Sprint(numbers(c.dst)) != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.text, numbers(c.dst), err, c.want)
		}
	}
}

func TestRefused(t *testing.T) {
	for _, c := range []struct {
		text             string
		dst              value.Value
		pointer, message string
	}{
		{"[1, 12.5]", shaped(value.Int, 2), "/y/1", "y[2] must be an integer, but is 12.5"},
		{"3e9", shaped(value.Int), "/y", "too large for an integer"},
		{`"NaN"`, shaped(value.Int), "/y", "must be an integer"},
		{"[[1, 2], [3]]", shaped(value.Matrix, 2, 2), "/y/1", "y[2] has 1 element, but must have 2: y is 2 by 2"},
		{"[[1, 2], 3]", shaped(value.Matrix, 2, 2), "/y/1", "y[2] must be an array of 2 elements"},
		{"[[1, 2], [null, 4]]", shaped(value.Matrix, 2, 2), "/y/1/0", "y[2,1] must be a number, but is null; Stan has no missing"},
		{`["NA"]`, shaped(value.Vector, 1), "/y/0", "no missing values"},
		{`"12"`, shaped(value.Real), "/y", `must be a number, but is "12"`},
		{"[1, 2, 3]", shaped(value.Vector, 2), "/y", "y has 3 elements, but is declared with 2"},
		{"[1, 2]", shaped(value.Real), "/y", "must be a number, but is [1, 2]"},
		{"[]", shaped(value.Real), "/y", "must be a number"},
		{"[]", shaped(value.Vector, 1), "/y", "has 0 elements"},
		{"0", shaped(value.Vector, 0), "/y", "must be an array of 0 elements"},
		{"[1]", shaped(value.Vector, 0), "/y", "has 1 element"},
		{"1e999", shaped(value.Real), "/y", "must be a number"},
		{"0x1p2", shaped(value.Real), "/y", "must be a number"},
		{"[1 2]", shaped(value.Vector, 2), "/y/0", "valid JSON"},
		{`[{"1": 1, "2": [2, 3.5, 1]}]`, pairs(1), "/y/0/2", "y[1].2 has 3 elements"},
		{`[{"1": 1}]`, pairs(1), "/y/0", `lacks the key "2"`},
		{`[{"1": 1, "1": 1}]`, pairs(1), "/y/0", "once"},
		{`1, "y": 2`, shaped(value.Real), "/y", "given twice"},
		{strings.Repeat("[", 1_000_000), shaped(value.Real), "", "not valid JSON"},
	} {
		e, ok := errors.AsType[*Error](readY(c.text, c.dst))
		if !ok || e.Pointer != c.pointer || !strings.Contains(e.Message, c.message) {
			t.Errorf("%.40s: got %#v, want %q at %s", c.text, e, c.message, c.pointer)
		}
	}
}

func TestOnlyEmptyVariablesMayBeLeftOut(t *testing.T) {
	set, _ := Parse([]byte(`{"Sigma": 1}`))
	if err := set.Read("none", shaped(value.Matrix, 2, 0)); err != nil {
		t.Error(err)
	}
	if err := set.Read("sigma", shaped(value.Real)); err == nil || !strings.Contains(err.Error(), `"Sigma"`) {
		t.Errorf("got %v", err)
	}
}

func TestShape(t *testing.T) {
	for text, want := range map[string]string{
		"3": "[] true", "0.5": "[] false", "[]": "[0] true", "[[], []]": "[2 0] true", "[1, true, 2.0]": "[3] true",
		"[[[1, 2]], [[3, 4]], [[5, 6.5]]]": "[3 1 2] false", "[[1, 2], [3, 4, 5]]": "[2 2] true", `[1, "NA"]`: "[2] true",
	} {
		set, _ := Parse([]byte(`{"y": ` + text + "}"))
		if dims, whole, err := set.Shape("y"); err != nil || fmt.Sprint(dims, whole) != want {
			t.Errorf("%s: got %v %v %v, want %s", text, dims, whole, err, want)
		}
	}
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	want := make([]float64, 10_000)
	for i := range want {
		if want[i] = rng.NormFloat64() * math.Pow(10, float64(rng.IntN(60)-30)); i%2 == 0 {
			want[i] = math.Round(want[i])
		}
	}
	text, _ := json.Marshal(want)
	dst := shaped(value.Vector, len(want))
	if err := readY(string(text), dst); err != nil || !slices.Equal(numbers(dst), want) {
		t.Fatalf("the numbers differ (%v)", err)
	}
}

// FuzzRead checks against encoding/json: what that reads as a list of numbers, Read reads the same.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"[1, -2.5e3]", `[{"1": 1, "2": [2, 3]}]`, `[[true], ["inf", null]]`, "[-0]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = readY(text, pairs(1))
		_ = readY(text, shaped(value.Int, 2, 1))
		if set, err := Parse([]byte(`{"y": ` + text + "}")); err == nil {
			_, _, _ = set.Shape("y")
		}
		var want []float64
		if strings.Contains(text, "null") || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		dst := shaped(value.Vector, len(want))
		if err := readY(text, dst); err != nil || !slices.Equal(numbers(dst), want) {
			t.Errorf("got %v, %v; want %v", numbers(dst), err, want)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for name, number := range map[string]string{"digits": "1", "reals": "-0.12345678901234567"} {
		b.Run(name, func(b *testing.B) {
			n := 50 << 20 / (len(number) + 1)
			text := []byte(`{"y": [` + strings.Repeat(number+",", n-1) + number + "]}")
			dst := shaped(value.Vector, n)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				set, _ := Parse(text)
				if err := set.Read("y", dst); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
