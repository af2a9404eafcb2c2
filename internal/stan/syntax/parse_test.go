package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// bracket writes an expression with every grouping shown.
func bracket(e Expr) string {
	switch e := e.(type) {
	case *Number:
		return fmt.Sprint(e.Value)
	case *Name:
		return e.Name
	case *Unary:
		return "(" + e.Op + bracket(e.X) + ")"
	case *Binary:
		return "(" + bracket(e.X) + e.Op + bracket(e.Y) + ")"
	case *Conditional:
		return "(" + bracket(e.Cond) + "?" + bracket(e.Then) + ":" + bracket(e.Else) + ")"
	case *Projection:
		return fmt.Sprintf("(%s.%d)", bracket(e.X), e.Field)
	case *Indexed:
		text := ""
		for _, i := range e.Indices {
			text += "[" + bracket(i.At) + "|" + bracket(i.From) + ":" + bracket(i.To) + "]"
		}
		return bracket(e.X) + text
	default:
		return ""
	}
}

// The groupings are those of stanc 2.39.
func TestPrecedence(t *testing.T) {
	for text, want := range map[string]string{
		"a - b - c":            "((a-b)-c)",
		"a / b * c":            "((a/b)*c)",
		"a * b .* c ./ d":      "(((a*b).*c)./d)",
		"a * b %/% c":          "(a*(b%/%c))",
		`a * b \ c`:            `(a*(b\c))`,
		"-a ^ b":               "(-(a^b))",
		"a ^ -b ^ c":           "(a^(-(b^c)))",
		"a ^ -b * c":           "((a^(-b))*c)",
		"-a * b":               "((-a)*b)",
		"a .^ b'":              "(a.^('b))",
		"!a == b":              "((!a)==b)",
		"a < b == c + d":       "((a<b)==(c+d))",
		"a || b && c":          "(a||(b&&c))",
		"a ? b : c ? d : e":    "(a?b:(c?d:e))",
		"a<-1":                 "(a<(-1))",
		"t.1.2 + .5 + 1_0e-1":  "((((t.1).2)+0.5)+1)",
		"v[a ? b : c, 2:, :d]": "v[(a?b:c)|:][|2:][|:d]",
		"1e1_0 + 1.0_1E-0_1":   "(1e+10+0.101)",
		"μ+β₁*x̄^größe_2":      "(μ+(β₁*(x̄^größe_2)))",
		"a /* b */ + // c\n d": "(a+d)",
	} {
		e, err := ParseExpression(&Source{Text: text})
		if got := bracket(e); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestNamesMayUseAnyAlphabet(t *testing.T) {
	for name, want := range map[string]bool{
		"μ": true, "σ_y": true, "平均": true, "माध्य": true, "σ²": true,
		"": false, "₁β": false, "μ__": false, "a×b": false, "a\u00a0b": false, "a\u202eb": false, "a\xff": false,
	} {
		if IsName(name) != want {
			t.Errorf("IsName(%q) is not %v", name, want)
		}
	}
}

func TestErrorsCountCharacters(t *testing.T) {
	_, err := ParseProgram(&Source{Text: "model {\r\n  print(\"héé\", );\r\n}"})
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Line() != 2 || e.Column() != 16 || e.LineText() != `  print("héé", );` {
		t.Fatalf("got %v", err)
	}
}

func TestACharacterThatLooksPlainIsNamed(t *testing.T) {
	_, err := ParseProgram(&Source{Text: "parameters { real\u00a0x; }"})
	e, ok := errors.AsType[*Error](err)
	if !ok || !strings.Contains(e.Message, "no-break space (U+00A0)") || e.Hint != "write: parameters { real x; }" {
		t.Fatalf("got %v", err)
	}
}

func TestLastSemicolonOfAFragmentIsOptional(t *testing.T) {
	for text, want := range map[string]int{"y ~ f(1)": 1, "real a, b; for (i in 1:2) y ~ f(a);": 3} {
		if got, err := ParseStatements(&Source{Text: text}); err != nil || len(got) != want {
			t.Errorf("%s: %d statements, %v", text, len(got), err)
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	for prefix, opener := range map[string]string{
		"model { x = ": "(", "model { y = ": "-", "model { z = ": "1 ? 1 : ", "model { w = ": "2 ^ ", "model { v = ": "f(",
		"model ": "{", "model { ": "if (1) ; else ", "data { ": "tuple(", "functions { ": "tuple(",
	} {
		_, err := ParseProgram(&Source{Text: prefix + strings.Repeat(opener, 100_000)})
		if err == nil || !strings.Contains(err.Error(), "levels deep") {
			t.Errorf("%q repeated: %v", opener, err)
		}
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{"sigma", "sigma2", "theta", "N", "proposal_sd", "σ", "β₁"}
	for word, want := range map[string]string{
		"sigam": "sigma", "Theta": "theta", "n": "N", "x": "", "proposalsd": "proposal_sd", "alpha": "", "sigma1": "sigma",
		"μ": "", "Σ": "σ", "β1": "β₁",
	} {
		if got := Nearest(word, candidates); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`functions { real f(data array[,] real x); } data { array[2] tuple(real<lower=0>, simplex[3]) t; }`)
	f.Add(`model { for (i in 1:2) y[i, :] ~ normal(t.1', {1, 2}) T[0, ]; print("a", -x ^ 2 ? 1e3 : f(a | b)); }`)
	f.Add("data { real y[\n3]; } # old")
	f.Fuzz(func(t *testing.T, text string) {
		source := &Source{Text: text}
		_, asProgram := ParseProgram(source)
		_, asStatements := ParseStatements(source)
		for _, err := range []error{asProgram, asStatements} {
			if e, _ := errors.AsType[*Error](err); err != nil && (e == nil || e.Column() < 1 || len(e.LineText()) > len(text)+6) {
				t.Errorf("the error is not located: %v", err)
			}
		}
	})
}
