package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// theJob stands for the id of an extreme's job.
const theJob = "{id}"

// call is one HTTP request.
type call struct {
	method, path, contentType, body string
	gzipped                         bool
	// shown says what a compressed body holds.
	shown string
}

func get(format string, args ...any) call {
	return call{method: http.MethodGet, path: fmt.Sprintf(format, args...)}
}

func post(path, format string, args ...any) call {
	return call{method: http.MethodPost, path: path, body: fmt.Sprintf(format, args...)}
}

func (c call) String() string {
	body := c.body
	if c.gzipped {
		body = c.shown
	}
	return fmt.Sprintf("  %s %s\n  %s", c.method, abridged(c.path), abridged(body))
}

var longRun = regexp.MustCompile(`[^ ]{100,}`)

func abridged(text string) string {
	text = longRun.ReplaceAllStringFunc(text, func(run string) string {
		return fmt.Sprintf("%s<%d bytes>%s", run[:40], len(run), run[len(run)-30:])
	})
	return fmt.Sprintf("%.1500s", text)
}

// extreme is a job, a call, or a job and then a call about it.
type extreme struct {
	job      *call
	download string // follows the job's path
	call     call
	sizes    map[size]int
}

func (e extreme) route() string {
	path, _, _ := strings.Cut(e.call.path, "?")
	if before, _, isPlot := strings.Cut(path, "/plots/"); isPlot {
		return before + "/plots"
	} else if path == "" {
		return "/v1/jobs"
	}
	return path
}

func (e extreme) String() string {
	text := fmt.Sprint("  ", e.sizes)
	if e.job != nil {
		text += fmt.Sprint("\n", e.job)
	}
	if e.call.path != "" {
		text += fmt.Sprint("\n", e.call)
	}
	return text
}

// size is something that a request chooses.
type size string

const (
	names    size = "names"    // bytes of a name or a label
	elements size = "elements" // of a variable
	chains   size = "chains"   // or participants, or particles
	draws    size = "draws"    // or points, or simulations
	cells    size = "cells"
	pointers size = "pointers"
	output   size = "output"  // bytes that a program prints, or puts in an error
	nesting  size = "nesting" // of JSON, expressions, types and samplers
	items    size = "items"   // of a list that is written out
	rungs    size = "rungs"
)

// ranges has each size's usual value, and its largest. Those of what is written out keep a request small.
var ranges = map[size]struct{ usual, largest int }{
	names: {3, 200_000}, elements: {2, 2_000_000_000}, chains: {2, 20_000_000}, draws: {8, 2_000_000_000},
	cells: {2, 100_000}, pointers: {1, 4000}, output: {4, 200_000}, nesting: {1, 20_000}, items: {3, 20_000},
	rungs: {2, 256},
}

// generator makes one extreme.
type generator struct {
	*rand.Rand
	sizes map[size]int // those that are extreme
	used  []size
	// capMiB bounds what a compressed body expands to.
	capMiB int
}

// newExtreme first makes a request with usual sizes, to learn which it has. It then makes the same again with
// one or two of them stretched.
func newExtreme(seed, capMiB int) extreme {
	begin := func(sizes map[size]int) *generator {
		return &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), sizes: sizes, capMiB: capMiB}
	}
	usual, sizes := begin(nil), map[size]int{}
	usual.extreme()
	for range 1 + usual.IntN(2) {
		// Every order of magnitude of the upper ones is as likely as another.
		s := usual.used[usual.IntN(len(usual.used))]
		sizes[s] = int(math.Round(math.Pow(float64(ranges[s].largest), min(1, 0.25+0.8*usual.Float64()))))
	}
	e := begin(sizes).extreme()
	e.sizes = sizes
	return e
}

// n is the value of a size.
func (g *generator) n(s size) int {
	if !slices.Contains(g.used, s) {
		g.used = append(g.used, s)
	}
	return cmp.Or(g.sizes[s], ranges[s].usual)
}

// oneOf makes one of some things, and only that one, so that only its sizes count as used.
func oneOf[T any](g *generator, makers ...func() T) T { return makers[g.IntN(len(makers))]() }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// maybe returns a text once in so many times.
func (g *generator) maybe(times int, text func() string) string {
	if g.IntN(times) > 0 {
		return ""
	}
	return text()
}

func (g *generator) name() string { return strings.Repeat("v", g.n(names)) }

// list joins so many items with commas, and stops before the request is no longer small. Any # in the item
// becomes its number, from 1.
func list(n int, item string) string { return joined(n, item, ",") }

func joined(n int, item, separator string) string {
	const small = 1 << 20
	parts := make([]string, max(1, min(n, small/(len(item)+4))))
	for i := range parts {
		parts[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i+1))
	}
	return strings.Join(parts, separator)
}

func (g *generator) nested(open, middle, shut string) string {
	return strings.Repeat(open, g.n(nesting)) + middle + strings.Repeat(shut, g.n(nesting))
}

var downloads = []string{
	"?include=draws", "/events", "/table", "/table?format=csv", "/trials", "/draws", "/draws?format=csv",
	"/draws?format=arrow", "/draws?format=stan-csv&chains=1", "/draws?kind=sampler",
	"/draws?kind=hot_chains&format=csv",
}

func (g *generator) extreme() extreme {
	const submit = "/v1/jobs?wait=10m"
	e := extreme{download: g.pick(downloads...)}
	switch share := g.IntN(200); {
	case share < 1:
		e.call = g.bomb()
		if e.call.path == "/v1/jobs" {
			e.job, e.call = new(e.call), call{}
			e.job.path = submit
		}
	case share < 90:
		e.job = new(post(submit, "%s", oneOf(g, g.fit, g.fit, g.sweep, g.sweep, g.perStep, g.experiment)))
	case share < 96:
		e.job = new(g.upload(submit))
	case share < 130:
		e.job, e.call = new(post(submit, "%s", g.finishedFit())), g.aboutJob()
	default:
		e.call = oneOf(g, g.inspection, g.inspection, g.analysis, g.analysis, g.catalogue)
	}
	return e
}
