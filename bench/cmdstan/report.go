package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/chainmill/chainmill/bench/internal/stats"
	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
)

// runs are those of one model on one side. A figure that they cannot give is NaN.
type runs []run

func (all runs) median(figure func(run) float64) float64 {
	values := make([]float64, len(all))
	for i, r := range all {
		values[i] = figure(r)
	}
	return stats.Median(values)
}

func (all runs) finished() bool { return len(all) > 0 && all[len(all)-1].parameters != nil }

func (all runs) nanoseconds() float64 {
	return all.median(func(r run) float64 {
		if r.gradients == 0 {
			return math.NaN()
		}
		return 1e9 * r.seconds / r.gradients
	})
}

func (all runs) efficiency() float64 {
	return all.median(func(r run) float64 {
		// A parameter that its constraint fixes has no ESS. If none has one, the chain never moved.
		defined := slices.DeleteFunc(slices.Clone(r.parameters), func(s diagnostics.Summary) bool { return !s.ESSBulk.Defined() })
		if len(defined) == 0 {
			return math.NaN()
		}
		return float64(slices.MinFunc(defined, func(a, b diagnostics.Summary) int { return cmp.Compare(a.ESSBulk, b.ESSBulk) }).ESSBulk) / r.seconds
	})
}

// converged counts the runs with every R-hat under 1.01 and no divergence.
func (all runs) converged() (count int) {
	for _, r := range all {
		moved := slices.ContainsFunc(r.parameters, func(s diagnostics.Summary) bool { return s.RHat.Defined() })
		if moved && r.divergences == 0 && !slices.ContainsFunc(r.parameters, func(s diagnostics.Summary) bool { return s.RHat >= 1.01 }) {
			count++
		}
	}
	return count
}

func (all runs) tally() string {
	if len(all) == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d", all.converged(), len(all))
}

type row struct {
	name                      string
	collapses                 bool
	ours, uncollapsed, theirs runs
}

func (r row) speedup(ours runs) float64 { return r.theirs.nanoseconds() / ours.nanoseconds() }

func (r row) gain() float64 { return r.ours.efficiency() / r.theirs.efficiency() }

func (r row) compileSeconds() float64 {
	return r.ours.median(func(r run) float64 { return r.compileSeconds })
}

// compilesQuickly is true under 50 ms, or under 5% of a default run of four chains.
func (r row) compilesQuickly() bool {
	return r.compileSeconds() < max(0.05, 0.05*4*r.ours.median(func(r run) float64 { return r.seconds / r.chains }))
}

const (
	nameWidth = 36
	rowFormat = "%-*s %9s %11s %9s %6s | %9s %9s %6s | %5s %7s | %7s\n"
)

func printHeader() {
	fmt.Printf("%*s %-38s | %-26s | %-13s | %s\n", nameWidth, "", "ns per gradient", "smallest bulk ESS a second", "converged", "compile")
	fmt.Printf(rowFormat, nameWidth, "model (* collapses)", "ours", "uncollapsed", "CmdStan", "ratio", "ours", "CmdStan", "ratio", "ours", "CmdStan", "ms")
}

func (r row) print() {
	name, f := r.name, stats.Format
	if r.collapses {
		name += "*"
	}
	fmt.Printf(rowFormat, nameWidth, name,
		f(r.ours.nanoseconds()), f(r.uncollapsed.nanoseconds()), f(r.theirs.nanoseconds()), f(r.speedup(r.ours)),
		f(r.ours.efficiency()), f(r.theirs.efficiency()), f(r.gain()), r.ours.tally(), r.theirs.tally(), f(1e3*r.compileSeconds()))
}

func printTotals(rows []row) {
	fmt.Println()
	ratio := func(title string, of func(row) float64) {
		var values []float64
		least, where := math.Inf(1), ""
		for _, r := range rows {
			if values = append(values, of(r)); of(r) < least {
				least, where = of(r), r.name
			}
		}
		if where != "" {
			fmt.Printf("%-44s %6sx CmdStan, geometric mean of %d models; least %sx (%s)\n",
				title, stats.Format(stats.GeometricMean(values)), len(stats.Defined(values)), stats.Format(least), where)
		}
	}
	ratio("gradients a second", func(r row) float64 { return r.speedup(r.ours) })
	ratio("  with data collapse off", func(r row) float64 { return r.speedup(r.uncollapsed) })
	ratio("efficiency", row.gain)
	ratio("  over the models that do not collapse", func(r row) float64 {
		if r.collapses {
			return math.NaN()
		}
		return r.gain()
	})

	var ours, theirs runs
	var slowToCompile, onlyTheirs []string
	for _, r := range rows {
		if r.theirs.finished() {
			ours, theirs = append(ours, r.ours...), append(theirs, r.theirs...)
		}
		if math.IsNaN(r.gain()) && !math.IsNaN(r.theirs.efficiency()) {
			onlyTheirs = append(onlyTheirs, r.name)
		}
		if !r.compilesQuickly() {
			slowToCompile = append(slowToCompile, r.name)
		}
	}
	if len(onlyTheirs) > 0 {
		fmt.Println("  left out, since only CmdStan has a figure:", onlyTheirs)
	}
	if len(theirs) > 0 {
		fmt.Printf("converged runs, where CmdStan finishes: ours %s, CmdStan %s\n", ours.tally(), theirs.tally())
	} else {
		fmt.Println("CmdStan finished no model here; it needs --cmdstan, or the models in its --cache")
	}
	fmt.Printf("compiling takes over 50 ms and over 5%% of four chains in %d of %d models %v\n", len(slowToCompile), len(rows), slowToCompile)
}
