package examples

import (
	"os/exec"
	"testing"
)

// The example is a module of its own, which `go test ./...` would not enter.
func TestCustomSampler(t *testing.T) {
	command := exec.CommandContext(t.Context(), "go", "test", "./...")
	command.Dir = "custom-sampler"
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
