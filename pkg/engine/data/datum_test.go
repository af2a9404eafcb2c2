package data

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/stan/value"
)

func never() error { return nil }

// Every datum is read into every declaration, and must fare as its JSON does.
func TestDataReadAsTheirJSONDoes(t *testing.T) {
	for _, d := range []Datum{
		Scalar("y", 3), Scalar("y", 0.1), Scalar("y", 3e9), Column("y", nil), Column("y", []float64{7}),
		Column("y", []float64{1, math.Copysign(0, -1)}), Column("y", []float64{math.NaN(), math.Inf(-1), math.Inf(1)}),
		Matrix("y", [][]float64{{1, 2}}), Matrix("y", [][]float64{{1}, {2}}), Matrix("y", [][]float64{{}, {}}),
		Matrix("y", [][]float64{{1, 4}, {2, 5.5}, {3, 6}}),
	} {
		typed := New(d)
		text, _ := typed.JSON(never)
		parsed, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for _, kind := range []value.Kind{value.Int, value.Real} {
			for _, dims := range [][]int{nil, {0}, {1}, {2}, {3}, {1, 1}, {2, 1}, {1, 2}, {2, 3}, {3, 2}, {0, 2}} {
				got, want := shaped(kind, dims...), shaped(kind, dims...)
				gotErr, wantErr := typed.Read("y", got), parsed.Read("y", want)
				same := fmt.Sprint(numbers(got)) == fmt.Sprint(numbers(want))
				if (gotErr == nil) != (wantErr == nil) || gotErr == nil && !same {
					t.Errorf("%s as %v %v: got %v, %v; want %v, %v",
						text, kind, dims, numbers(got), gotErr, numbers(want), wantErr)
				}
			}
		}
		if got, want := fmt.Sprint(typed.Shape("y")), fmt.Sprint(parsed.Shape("y")); got != want && len(d.Numbers) > 0 {
			t.Errorf("%s: the shape is %s, want %s", text, got, want)
		}
	}
}

func TestAFaultInADatumIsPlaced(t *testing.T) {
	set := New(Matrix("y", [][]float64{{1, 4}, {2, 5}, {3, 6.5}}))
	for _, c := range []struct {
		dst              value.Value
		pointer, message string
	}{
		{shaped(value.Int, 2, 3), "/y/1/2", "y[2,3] must be an integer, but is 6.5"},
		{shaped(value.Vector, 6), "/y", "y is 2 by 3, but is declared as an array of 6 elements"},
		{pairs(2), "/y", "is a tuple"},
	} {
		e, ok := errors.AsType[*Error](set.Read("y", c.dst))
		if !ok || e.Pointer != c.pointer || !strings.Contains(e.Message, c.message) {
			t.Errorf("got %#v, want %q at %s", e, c.message, c.pointer)
		}
	}
}

func TestWithLeavesTheSetAsItWas(t *testing.T) {
	given, _ := Parse([]byte(`{"a": [1, 2], "b": 3}`))
	set := given.With(Labelled("g", []float64{2, 1}, []string{"x", "y"}), Scalar("a", 0.5))
	for s, want := range map[*Set]string{given: `{"a":[1, 2],"b":3}`, set: `{"a":0.5,"b":3,"g":[2,1]}`} {
		if text, _ := s.JSON(never); string(text) != want {
			t.Errorf("got %s, want %s", text, want)
		}
	}
	if !slices.Equal(set.Labels("g"), []string{"x", "y"}) || set.Labels("b") != nil {
		t.Errorf("the labels are %v and %v", set.Labels("g"), set.Labels("b"))
	}
}
