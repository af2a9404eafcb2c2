package library

import (
	"slices"
	"strings"

	"github.com/chainmill/chainmill/internal/stan/value"
)

// classes are the names that stand for a choice of types, as in Stan's documentation.
var classes = map[string]string{
	"ints":    "int|array[] int",
	"reals":   "real|vector|row_vector|array[] real",
	"vectors": "vector|row_vector|array[] vector|array[] row_vector",
}

// matchSignature fits args to a signature, which is also what people are shown:
//
//	(vector|row_vector, reals) => real        an argument is a choice of types
//	(T, int) => T for T = vector|row_vector   T is the same throughout
//	(array[] T) => T                          without a list, T is any type
//	(array[...] vector) => array[...] matrix  any number of array dimensions, or none; the same throughout
//	(ints, reals) => R                        real if every argument is a scalar, else array[] real; I for int
func matchSignature(signature string, args []value.Type) (result value.Type, promotions int, ok bool) {
	signature, choices, bounded := strings.Cut(signature, " for T = ")
	if bounded {
		for choice := range strings.SplitSeq(choices, "|") {
			r, n, fits := matchSignature(strings.ReplaceAll(signature, "T", choice), args)
			if fits && (!ok || n < promotions) {
				result, promotions, ok = r, n, true
			}
		}
		return result, promotions, ok
	}
	list, returns, _ := strings.Cut(signature, " => ")
	patterns := splitList(list)
	if len(patterns) != len(args) {
		return result, 0, false
	}
	bound := bindings{depth: -1}
	for i, pattern := range patterns {
		n, fits := bound.match(pattern, args[i])
		if !fits {
			return result, 0, false
		}
		promotions += n
	}
	if kind, vectorised := map[string]value.Kind{"R": value.Real, "I": value.Int}[returns]; vectorised {
		if slices.ContainsFunc(args, isContainer) {
			return kind.Type().Array(1), promotions, true
		}
		return kind.Type(), promotions, true
	}
	return bound.parse(returns), promotions, true
}

// bindings holds what T and array[...] stand for in one match.
type bindings struct {
	t     value.Type // Void until bound
	depth int        // negative until bound
}

func (b *bindings) match(pattern string, arg value.Type) (promotions int, ok bool) {
	if class, isClass := classes[pattern]; isClass {
		pattern = class
	}
	before := *b
	for choice := range strings.SplitSeq(pattern, "|") {
		trial := before
		trial.bind(choice, arg)
		if n, fits := arg.Promotions(trial.parse(choice)); fits && arg.Kind != value.Void && (!ok || n < promotions) {
			promotions, ok, *b = n, true, trial
		}
	}
	return promotions, ok
}

// bind fixes, or for T widens, the variables that pattern mentions, so that arg may fit.
func (b *bindings) bind(pattern string, arg value.Type) {
	spare := max(0, arg.Depth-(&bindings{}).parse(pattern).Depth)
	if strings.HasPrefix(pattern, "array[...]") && b.depth < 0 {
		b.depth = spare
	}
	if !strings.HasSuffix(pattern, "T") {
		return
	}
	element := arg.Array(spare - arg.Depth)
	if _, widens := b.t.Promotions(element); widens || b.t.Kind == value.Void {
		b.t = element
	}
}

func (b *bindings) parse(text string) value.Type {
	if rest, ok := strings.CutPrefix(text, "array["); ok {
		commas, element, _ := strings.Cut(rest, "] ")
		if commas == "..." {
			return b.parse(element).Array(b.depth)
		}
		return b.parse(element).Array(len(commas) + 1)
	}
	if list, ok := strings.CutPrefix(text, "tuple"); ok {
		var parts []value.Type
		for _, part := range splitList(list) {
			parts = append(parts, b.parse(part))
		}
		return value.TupleOf(parts...)
	}
	if text == "T" {
		return b.t
	}
	for kind := value.Int; kind <= value.Matrix; kind++ {
		if text == kind.String() {
			return kind.Type()
		}
	}
	panic("library: a signature names the unknown type " + text)
}

// splitList gives the items of "(a, b)".
func splitList(list string) []string {
	if list == "()" {
		return nil
	}
	return strings.Split(list[1:len(list)-1], ", ")
}
