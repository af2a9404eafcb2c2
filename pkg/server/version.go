package server

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

const module = "github.com/chainmill/chainmill"

// version is the tag or commit that the go command recorded for Chainmill, also within another module's
// program. It records "(devel)" for go run, and outside a git checkout.
func version() string {
	recorded := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module && m.Replace == nil && m.Version != "" {
				recorded = m.Version
			}
		}
	}
	return fmt.Sprintf("%s %s %s/%s", recorded, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
