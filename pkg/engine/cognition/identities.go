package cognition

import (
	"math"
	"strconv"
)

// IdentityInputs are the judgements that [ZIdentities] reads.
var IdentityInputs = []string{
	"a", "b", "not_a", "not_b", "a_and_b", "a_or_b", "a_and_not_b", "b_and_not_a",
	"a_given_b", "b_given_a", "a_given_not_b", "b_given_not_a",
}

// ZIdentities computes z1 to z18 of Costello and Watts (2016): sums of judgements that are zero if
// the judgements are coherent. Each is NaN where one of its inputs is missing. A missing not_a or
// not_b is the complement of a or b.
func ZIdentities(judgements Table) (Table, error) {
	shape, err := judgements.blank()
	if err != nil {
		return nil, err
	}
	if len(judgements) == 0 {
		return nil, refuse("", "there are no judgements; give some, such as a, b, a_and_b and a_or_b")
	}
	in := make([]Numbers, len(IdentityInputs))
	for i, name := range IdentityInputs {
		in[i] = judgements[name]
		if err := in[i].check("", name, probability.orMissing()); err != nil {
			return nil, err
		}
	}
	table := Table{}
	var out [18][]float64
	for i := range out {
		column := shape.clone()
		table["z"+strconv.Itoa(i+1)], out[i] = column, column.Values
	}
	for row := range shape.Values {
		a, b, notA, notB := in[0].at(row), in[1].at(row), in[2].at(row), in[3].at(row)
		if math.IsNaN(notA) {
			notA = 1 - a
		}
		if math.IsNaN(notB) {
			notB = 1 - b
		}
		both, either, onlyA, onlyB := in[4].at(row), in[5].at(row), in[6].at(row), in[7].at(row)
		// The joint probabilities that the conditional judgements imply.
		bothViaB, bothViaA, onlyAImplied, onlyBImplied := in[8].at(row)*b, in[9].at(row)*a, in[10].at(row)*notB, in[11].at(row)*notA
		for i, z := range [len(out)]float64{
			a + b - both - either,
			a + onlyB - b - onlyA,
			a + onlyB - either,
			b + onlyA - either,
			onlyA + both - a,
			onlyB + both - b,
			onlyA + onlyB + both - either,
			onlyA + onlyB + 2*both - a - b,
			bothViaB - bothViaA,
			bothViaB + onlyAImplied - a,
			bothViaA + onlyBImplied - b,
			bothViaA + onlyAImplied - a,
			bothViaB + onlyBImplied - b,
			onlyAImplied + b - onlyBImplied - a,
			both - bothViaB,
			both - bothViaA,
			both - a + onlyAImplied,
			both - b + onlyBImplied,
		} {
			out[i][row] = z
		}
	}
	return table, nil
}
