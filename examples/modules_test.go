package examples

import (
	"os/exec"
	"testing"
)

// These examples are modules of their own, which `go test ./...` would not enter.
func TestModules(t *testing.T) {
	for _, module := range []string{"custom-sampler", "custom-method"} {
		t.Run(module, func(t *testing.T) {
			command := exec.CommandContext(t.Context(), "go", "test", "./...")
			command.Dir = module
			if output, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
