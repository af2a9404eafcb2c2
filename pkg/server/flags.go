package server

import (
	"errors"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"
	"go.uber.org/zap/zapcore"
)

const mebibyte = 1 << 20

type flags struct {
	Addr       string `default:"127.0.0.1:8080" help:"Where to listen, as HOST:PORT."`
	DataDir    string `default:"${data_dir}" type:"path" help:"Where jobs and draws are kept."`
	Workers    int    `default:"${workers}" help:"Chains computed at once."`
	TokensFile string `type:"path" placeholder:"FILE" help:"One 'owner token' pair a line; callers must then send 'Authorization: Bearer TOKEN'."`
	Open       bool   `help:"Serve an address other than loopback without tokens, to anyone who can reach it."`

	MaxMemory       int64         `default:"${memory}" help:"MiB that running jobs may reserve together."`
	MaxBody         int64         `default:"256" help:"MiB in one request."`
	MaxJobs         int           `default:"10000" help:"Unfinished jobs."`
	MaxJobsPerOwner int           `default:"2000" help:"Unfinished jobs of one owner."`
	MaxRequestTime  time.Duration `default:"2m" help:"Time to compile, check, evaluate or diagnose within a request."`

	LogLevel zapcore.Level `default:"info" help:"The least that is logged: debug, info, warn or error."`
}

// Validate is called by the parser.
func (f *flags) Validate() error {
	if f.Open && f.TokensFile != "" {
		return errors.New("--open and --tokens-file contradict each other; choose one")
	}
	if min(int64(f.Workers), f.MaxMemory, f.MaxBody, int64(f.MaxJobs), int64(f.MaxJobsPerOwner), int64(f.MaxRequestTime)) <= 0 {
		return errors.New("--workers and each --max- flag must be positive")
	}
	return nil
}

func parseFlags(args []string) (f flags, err error) {
	memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return f, err
	}
	parser, err := kong.New(&f,
		kong.Name("chainmill"), kong.Description("Monte Carlo sampling as an HTTP service."), kong.DefaultEnvars("CHAINMILL"),
		kong.Vars{
			"data_dir": filepath.Join(xdg.DataHome, "chainmill"),
			"workers":  strconv.Itoa(runtime.GOMAXPROCS(0)),
			// The other half is for inputs, and for garbage that awaits collection.
			"memory": strconv.FormatUint(memory/2/mebibyte, 10),
		})
	if err == nil {
		_, err = parser.Parse(args)
	}
	return f, err
}
