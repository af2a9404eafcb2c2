package server

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/adrg/xdg"
	"github.com/alecthomas/kong"
	"go.uber.org/zap/zapcore"

	"github.com/chainmill/chainmill/internal/stan/lower"
	"github.com/chainmill/chainmill/internal/stan/syntax"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/jobs"
)

const mebibyte = 1 << 20

type flags struct {
	Addr       string   `default:"127.0.0.1:8080" help:"Where to listen, as HOST:PORT."`
	DataDir    string   `default:"${data_dir}" type:"path" help:"Where jobs and draws are kept."`
	Workers    int      `default:"${workers}" help:"Chains computed at once."`
	TokensFile string   `type:"path" placeholder:"FILE" help:"One 'owner token' pair a line; callers must then send 'Authorization: Bearer TOKEN'."`
	CORSOrigin []string `name:"cors-origin" placeholder:"URL" help:"A front end that may call the API from a browser, such as https://lab.example; repeatable."`
	Open       bool     `help:"Serve an address other than loopback without tokens, to anyone who can reach it."`

	MaxMemory        int64         `default:"${memory}" help:"MiB that running work may reserve together, for its draws."`
	MaxWorkingMemory int64         `default:"${working_memory}" help:"MiB for all bodies, data and models' variables together."`
	MaxStorage       int64         `help:"MiB for stored inputs and results; by default what the disk has room for, and in a cluster 10240."`
	MaxBody          int64         `default:"256" help:"MiB in one request, after decompression."`
	MaxJSONDepth     int           `name:"max-json-depth" default:"64" help:"Levels of nesting in a request."`
	MaxJobs          int           `default:"10000" help:"Unfinished jobs."`
	MaxJobsPerOwner  int           `default:"2000" help:"Unfinished jobs of one owner."`
	MaxStreams       int           `default:"4000" help:"Open event streams, waits and downloads; with tokens, an owner may have a quarter."`
	MaxConnections   int           `default:"16000" help:"Open connections; keep it above --max-jobs and --max-streams together."`
	MaxRequestTime   time.Duration `default:"2m" help:"Time to compile, check, evaluate, analyse or plot within a request."`
	MaxRunTime       time.Duration `default:"168h" help:"The longest timeout of a job, and that of one which gives none."`
	ClientTimeout    time.Duration `default:"30s" help:"Time for a client to send its headers, and to send or take each 256 KiB."`

	MaxDraws        int `default:"${draws}" help:"Draws that a job keeps, over all chains; the default is the highest."`
	MaxProgramSize  int `default:"1024" help:"KiB of text in a model."`
	MaxProgramDepth int `default:"${nesting}" help:"Levels of nesting in a program; the default is the highest."`
	MaxCallDepth    int `default:"${call_depth}" help:"Calls within calls of a program's functions."`
	MaxCompileSteps int `default:"${compile_steps}" help:"Loop iterations, calls and elements in transformed data, and again in compiling."`
	MaxSteps        int `default:"${steps}" help:"The same, in one evaluation of a model."`
	MaxModelMemory  int `help:"MiB for a model's variables, for its gradient, and for compiling it, each; by default a third of --max-working-memory, and at most 2048."`
	MaxPrinted      int `default:"64" help:"KiB of a program's print output that are kept."`

	NATS natsFlags `embed:"" prefix:"nats-"`

	ShutdownDelay time.Duration    `help:"Time to go on answering after SIGTERM, with /readyz false, for a load balancer to notice."`
	Probe         bool             `env:"-" help:"Start nothing; exit with 0 if the server at --addr is ready."`
	Version       kong.VersionFlag `env:"-" help:"Print the version, and exit."`
	LogLevel      zapcore.Level    `default:"info" help:"The least that is logged: debug, info, warn or error."`
}

// Validate is called by the parser.
func (f *flags) Validate() error {
	// The parser takes a variable that is set but empty as a value. That would put the store wherever the server is started.
	if f.Addr == "" || f.DataDir == "" {
		return errors.New("--addr and --data-dir cannot be empty; for the defaults, unset CHAINMILL_ADDR and CHAINMILL_DATA_DIR")
	}
	if f.Open && f.TokensFile != "" {
		return errors.New("--open and --tokens-file contradict each other; choose one")
	}
	if f.MaxStorage < 0 || f.MaxModelMemory < 0 || min(f.MaxMemory, f.MaxWorkingMemory, f.MaxBody) <= 0 || min(f.MaxRequestTime, f.MaxRunTime, f.ClientTimeout) <= 0 ||
		min(f.Workers, f.MaxJSONDepth, f.MaxJobs, f.MaxJobsPerOwner, f.MaxStreams, f.MaxConnections) <= 0 ||
		min(f.MaxDraws, f.MaxProgramSize, f.MaxProgramDepth, f.MaxCallDepth, f.MaxCompileSteps, f.MaxSteps, f.MaxPrinted) <= 0 {
		return errors.New("--workers, --client-timeout and each --max- flag must be positive")
	}
	if max(f.MaxMemory, f.MaxWorkingMemory, f.MaxStorage, f.MaxBody, int64(f.MaxModelMemory), int64(f.MaxProgramSize), int64(f.MaxPrinted)) >= 1<<30 {
		return errors.New("sizes are in MiB or KiB, as --help says of each flag, and must be below 2^30; was one given in bytes?")
	}
	if f.MaxDraws > diagnostics.MaxDraws || f.MaxProgramDepth > syntax.MaxDepth {
		return fmt.Errorf("--max-draws can be at most %d, and --max-program-depth at most %d", diagnostics.MaxDraws, syntax.MaxDepth)
	}
	for i, origin := range f.CORSOrigin {
		// Browsers send it in lower case, and without the scheme's own port.
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		if f.CORSOrigin[i] = strings.TrimSuffix(origin, ":80"); strings.HasPrefix(origin, "https:") {
			f.CORSOrigin[i] = strings.TrimSuffix(origin, ":443")
		}
	}
	if f.NATS.URL != "" { // a broker does not tell how much room it has
		f.MaxStorage = cmp.Or(f.MaxStorage, 10240)
	}
	return f.NATS.check()
}

func (f *flags) jobLimits() jobs.Limits {
	return jobs.Limits{
		Workers: f.Workers, Memory: f.MaxMemory * mebibyte, WorkingMemory: f.MaxWorkingMemory * mebibyte, Storage: f.MaxStorage * mebibyte,
		Jobs: f.MaxJobs, JobsPerOwner: f.MaxJobsPerOwner, RequestTime: f.MaxRequestTime, RunTime: f.MaxRunTime,
	}
}

func (f *flags) engineLimits() run.Limits {
	return run.Limits{Draws: f.MaxDraws, Model: model.Limits{
		Text: f.MaxProgramSize << 10, Nesting: f.MaxProgramDepth, CallDepth: f.MaxCallDepth, CompileSteps: f.MaxCompileSteps, Steps: f.MaxSteps,
		Memory: cmp.Or(f.MaxModelMemory*mebibyte, int(min(f.MaxWorkingMemory*mebibyte/3, 2048*mebibyte))), Printed: f.MaxPrinted << 10,
	}}
}

// processMemory is the least of the machine's bytes, the container's limit and GOMEMLIMIT.
func processMemory() (int64, error) {
	machine, err := memlimit.FromSystem()
	container, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.Limit(machine))()
	return min(int64(min(machine, container)), debug.SetMemoryLimit(-1)), err
}

func parseFlags(args []string) (f flags, err error) {
	memory, err := processMemory()
	if err != nil {
		return f, fmt.Errorf("reading the size of the machine's memory: %w", err)
	}
	parser, err := kong.New(&f,
		kong.Name("chainmill"), kong.Description("Monte Carlo sampling as an HTTP service."), kong.DefaultEnvars("CHAINMILL"),
		kong.Vars{
			"version":       "chainmill " + version(),
			"data_dir":      filepath.Join(xdg.DataHome, "chainmill"),
			"workers":       strconv.Itoa(runtime.GOMAXPROCS(0)),
			"draws":         strconv.Itoa(diagnostics.MaxDraws),
			"nesting":       strconv.Itoa(syntax.MaxDepth),
			"call_depth":    strconv.Itoa(lower.DefaultCallDepth),
			"compile_steps": strconv.Itoa(lower.DefaultCompileSteps),
			"steps":         strconv.Itoa(lower.DefaultSteps),
			// The rest is for the server itself, and for garbage that awaits collection.
			"memory":         strconv.FormatInt(memory/2/mebibyte, 10),
			"working_memory": strconv.FormatInt(memory/3/mebibyte, 10),
		})
	if err == nil {
		_, err = parser.Parse(args)
	}
	return f, err
}
