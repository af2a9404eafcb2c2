package check_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chainmill/chainmill/internal/stan/check"
	"github.com/chainmill/chainmill/internal/stan/syntax"
)

func compile(text string) (*check.Program, error) {
	tree, err := syntax.ParseProgram(&syntax.Source{Text: text})
	if err != nil {
		return nil, err
	}
	return check.Check(tree, check.Options{})
}

// example is one program of a file in testdata, padded so that its lines are those of the file.
type example struct {
	file, text string
	line       int // of the expected error, or 0
	message    string
}

func examples(tb testing.TB) (all []example) {
	tb.Helper()
	files, _ := filepath.Glob("testdata/*.stan")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		e := example{file: file}
		for i, line := range strings.Split(string(content)+"---", "\n") {
			if line == "---" {
				all, e = append(all, e), example{file: file, text: strings.Repeat("\n", i+1)}
				continue
			}
			code, message, marked := strings.Cut(line, "  ### ")
			if e.text += code + "\n"; marked {
				e.line, e.message = i+1, message
			}
		}
	}
	if len(all) == 0 {
		tb.Fatal("no examples")
	}
	return all
}

func TestExamples(t *testing.T) {
	for _, e := range examples(t) {
		_, err := compile(e.text)
		located, _ := errors.AsType[*syntax.Error](err)
		switch {
		case e.line == 0 && err != nil:
			t.Errorf("%s: %v", e.file, err)
		case e.line > 0 && (located == nil || located.Line() != e.line || !strings.Contains(err.Error(), e.message)):
			t.Errorf("%s:%d: got %v, want %q", e.file, e.line, err, e.message)
		}
	}
}

func TestLongChainsAreRefused(t *testing.T) {
	for _, link := range []string{" + 1", "'", "[:]"} {
		_, err := compile("model { print([1]" + strings.Repeat(link, 100_000) + "); }")
		if err == nil || !strings.Contains(err.Error(), "levels deep") {
			t.Errorf("%q repeated: %v", link, err)
		}
	}
}

func TestShortTextCannotStandForAHugeProgram(t *testing.T) {
	many := func(item string, n int) string { return strings.Repeat(item+", ", n) + item }
	for text, want := range map[string]string{
		"model { tuple(" + many("real", 400) + ") t; real x = (" + many("t", 1000) + "); }": "parts and dimensions",
		"model { real x = exp(" + many("1", 5000) + "); }":                                  "at most 1000 arguments",
		"model { vector[size({" + many("1", 5000) + "})] " + many("v", 5000) + "; }":        "share their declarations",
	} {
		if _, err := compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

func TestRecursionAndEffectsFollowCalls(t *testing.T) {
	program, err := compile(`functions {
		real loud(real x) { print(x); return x; }
		real ping(real x) { return x > 0 ? pong(x - 1) : 0; }
		real pong(real x) { return ping(loud(x)); }
		real caller(real x) { return ping(x); }
		real self(real x) { return self(x); }
		real plain(real x) { return x; }
	} model { print(loud(1), ping(1), caller(1), self(1), plain(1)); }`)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][2]bool{"loud": {false, true}, "ping": {true, true}, "caller": {false, true}, "self": {true, false}, "plain": {}}
	for _, piece := range program.Blocks[syntax.Model][0].(*check.Output).Pieces {
		f := piece.Value.(*check.Call).Function
		if got := [2]bool{f.Recursive, f.Effects}; got != want[f.Name] {
			t.Errorf("%s: recursive and effects are %v, want %v", f.Name, got, want[f.Name])
		}
	}
}

func TestOverloadWithFewestPromotionsWins(t *testing.T) {
	program, err := compile(`functions {
		real f(real x, real y) { return 0; }
		int f(int x, real y) { return 0; }
		vector exp(vector x, int n) { return x; }
	} model { print(f(1, 1), f(1.0, 1), exp([1]', 1), exp([1])); }`)
	if err != nil {
		t.Fatal(err)
	}
	pieces := program.Blocks[syntax.Model][0].(*check.Output).Pieces
	for i, want := range []string{"int", "real", "vector", "row_vector"} {
		if got := pieces[i].Value.Type().String(); got != want {
			t.Errorf("call %d gives %s, want %s", i+1, got, want)
		}
	}
	if _, ok := pieces[0].Value.(*check.Call).Args[1].(*check.Promote); !ok {
		t.Error("the int passed as a real is not promoted")
	}
}

func FuzzCheck(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(strings.TrimSpace(e.text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := compile(text)
		if located, _ := errors.AsType[*syntax.Error](err); err != nil && (located == nil || located.Line() == 0) {
			t.Errorf("the error has no line: %v", err)
		}
	})
}
