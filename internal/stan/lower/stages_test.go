package lower

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/chainmill/chainmill/internal/numeric/graph"
)

var update = flag.Bool("update", false, "rewrite the stages in docs/architecture.md")

// The page has a model, its data and some stages, each a fenced block such as ```text stage=fuse.
// With -v the test prints every stage.
func TestTheArchitecturePageShowsTheRealStages(t *testing.T) {
	const path = "../../../docs/architecture.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	first := func(language string) string {
		return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)[1])
	}
	stages := map[string]string{}
	density(t, bind(t, first("stan"), first("json data"), Options{Inspect: func(s graph.Stage) {
		stages[s.Name] = s.String()
		t.Logf("after %s:\n%v", s.Name, s)
	}}), withGradient)

	block, shown := regexp.MustCompile("(?s)```text stage=(\\w+)\n.*?```"), 0
	current := block.ReplaceAllFunc(page, func(old []byte) []byte {
		name := string(block.FindSubmatch(old)[1])
		if stages[name] == "" {
			t.Errorf("the compiler showed no stage %s", name)
		}
		shown++
		return fmt.Appendf(nil, "```text stage=%s\n%s```", name, stages[name])
	})
	switch {
	case *update:
		if err := os.WriteFile(path, current, 0o600); err != nil {
			t.Fatal(err)
		}
	case shown == 0 || string(current) != string(page):
		t.Errorf("the %d stages in %s are not what the compiler prints: run this test with -update", shown, path)
	}
}
