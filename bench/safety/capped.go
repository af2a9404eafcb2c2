package main

import (
	"fmt"
	"slices"
	"time"
)

// startCapped starts a server that is told of its memory, and is killed as a container's would be once it
// has held more. The kernel keeps the peak, so none is missed between two looks.
func (c *command) startCapped(dir string, capMiB int, flags ...string) (*process, error) {
	server := []string{"env", fmt.Sprintf("GOMEMLIMIT=%dMiB", capMiB), c.Server}
	p, err := start(dir, slices.Concat(c.Wrapper, server, flags)...)
	if err != nil {
		return nil, err
	}
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			peak, err := p.peakMiB()
			if err != nil {
				return
			} else if peak > float64(capMiB) {
				_ = p.command.Process.Kill()
			}
		}
	}()
	return p, nil
}
