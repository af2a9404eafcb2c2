// Package cmdstan compiles and runs Stan programs with an installed CmdStan.
package cmdstan

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// Installation is the flags that say where CmdStan is.
type Installation struct {
	Home  string `name:"cmdstan" env:"CMDSTAN" type:"path" help:"CmdStan's directory, for programs that are not in the cache yet."`
	Cache string `env:"STAN_CACHE" default:"${stan_cache}" type:"path" help:"Where compiled programs are kept."`
}

// Defaults supplies the default of the cache's flag.
func Defaults() kong.Vars {
	cache, _ := os.UserCacheDir() // without one, the cache is in the working directory
	return kong.Vars{"stan_cache": filepath.Join(cache, "chainmill-stan")}
}

// ErrMissing says that there is no CmdStan to compile with.
var ErrMissing = errors.New("no CmdStan to compile with; set --cmdstan or CMDSTAN")

// Model is the path of a compiled program.
type Model string

// Compile returns the program from the cache, and first compiles it if it is not there.
func (i Installation) Compile(program string) (Model, error) {
	hash := sha256.Sum256([]byte(program))
	path := filepath.Join(i.Cache, fmt.Sprintf("%x", hash[:8]), "model")
	if _, err := os.Stat(path); err == nil {
		return Model(path), nil
	}
	if i.Home == "" {
		return "", ErrMissing
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if err := os.WriteFile(path+".stan", []byte(program), 0o644); err != nil {
		return "", err
	}
	if output, err := exec.Command("make", "-C", i.Home, path).CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling with CmdStan: %w: %s", err, tail(output))
	}
	return Model(path), nil
}

func tail(output []byte) []byte { return output[max(0, len(output)-500):] }

// Settings are all that is changed from CmdStan's defaults.
type Settings struct {
	Seed, Chain int
	SaveWarmup  bool
	// Limit stops the chain.
	Limit time.Duration
}

// Chain is the output of one run.
type Chain struct {
	// Columns are named as Chainmill names them, as in "m[2,1]".
	Columns map[string][]float64
	// Finished is false if the limit stopped the run. Seconds is then the limit, and otherwise CmdStan's
	// own total for warm-up and sampling.
	Finished bool
	Seconds  float64
}

// Sample runs one chain.
func (m Model) Sample(data []byte, s Settings) (Chain, error) {
	dir, err := os.MkdirTemp("", "chainmill-cmdstan-")
	if err != nil {
		return Chain{}, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "data.json"), data, 0o644); err != nil {
		return Chain{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.Limit)
	defer cancel()
	command := exec.CommandContext(ctx, string(m), strings.Fields(fmt.Sprintf(
		"sample save_warmup=%t id=%d random seed=%d data file=data.json output file=draws.csv", s.SaveWarmup, s.Chain, s.Seed))...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil && ctx.Err() == nil {
		return Chain{}, fmt.Errorf("CmdStan: %w: %s", err, tail(output))
	}
	chain, err := readCSV(filepath.Join(dir, "draws.csv"))
	if !chain.Finished {
		chain.Seconds = s.Limit.Seconds()
	}
	return chain, err
}

var totalTime = regexp.MustCompile(`^#\s+(\S+) seconds \(Total\)`)

func readCSV(path string) (chain Chain, err error) {
	file, err := os.Open(path)
	if err != nil {
		return chain, err
	}
	defer file.Close()
	var names []string
	var columns [][]float64
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		line := lines.Text()
		if line == "" || line[0] == '#' {
			if match := totalTime.FindStringSubmatch(line); match != nil {
				chain.Seconds, err = strconv.ParseFloat(match[1], 64)
				chain.Finished = err == nil
			}
			continue
		}
		fields := strings.Split(line, ",")
		if names == nil {
			names, columns = fields, make([][]float64, len(fields))
		} else if len(fields) == len(names) { // a stopped run may end within a row
			for i, field := range fields {
				value, err := strconv.ParseFloat(strings.Replace(field, "-nan", "nan", 1), 64)
				if err != nil && i < len(fields)-1 {
					return chain, fmt.Errorf("CmdStan's output: %w", err)
				}
				columns[i] = append(columns[i], value)
			}
		}
	}
	chain.Columns = map[string][]float64{}
	for i, name := range names {
		if whole, indices, indexed := strings.Cut(name, "."); indexed {
			name = whole + "[" + strings.ReplaceAll(indices, ".", ",") + "]"
		}
		chain.Columns[name] = columns[i]
	}
	return chain, lines.Err()
}
