// Command safety tries the server's binary against what a shared server meets: kills, a full disk, a
// crowd, programs that would never end or fit, and long use. It fails if the server does. Its load goes
// only to processes of its own, on loopback.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/alecthomas/kong"
)

type command struct {
	Server    string         `default:"bin/chainmill" type:"existingfile" help:"The binary."`
	Only      *regexp.Regexp `default:"." help:"Run the trials whose names match: kills, disk, cancel, crowd, limits, extremes, soak."`
	Wrapper   []string       `sep:" " help:"A command that the limits trial runs the server under, to enforce 2 GiB, such as --wrapper='prlimit --data=2147483648'."`
	SmallDisk string         `type:"existingdir" help:"An empty file system of some 32 MiB, for the disk and cancel trials to fill."`
	Soak      time.Duration  `default:"10m" help:"How long the soak lasts."`
	Pause     time.Duration  `default:"100ms" help:"Time between the soak's rounds."`
	Extremes  extremeFlags   `embed:"" prefix:"extremes-"`
}

var trials = []struct {
	name string
	run  func(c *command, dir string) error
}{
	{"kills", (*command).kills},
	{"disk", (*command).disk},
	{"cancel", (*command).cancel},
	{"crowd", (*command).crowd},
	{"limits", (*command).limits},
	{"extremes", (*command).extremes},
	{"soak", (*command).soak},
}

func main() {
	ctx := kong.Parse(&command{})
	ctx.FatalIfErrorf(ctx.Run())
}

func (c *command) Run() (failures error) {
	for _, trial := range trials {
		if !c.Only.MatchString(trial.name) {
			continue
		}
		fmt.Println("##", trial.name)
		dir, err := os.MkdirTemp("", "chainmill-safety-")
		if err == nil {
			err = errors.Join(trial.run(c, dir), os.RemoveAll(dir))
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", trial.name, err))
		}
	}
	return failures
}
