// Command diffusion writes trials.csv, and in truth.json the parameters that generated it. It walks
// each trial in small steps, and so shares nothing with the density that the model is fitted by.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

func main() {
	const participants, trials = 10, 100
	truth := map[string]float64{"drift_mean": 1.2, "drift_sd": 0.6, "log_boundary_mean": 0.4, "log_boundary_sd": 0.25}
	rng := rand.New(rand.NewPCG(1, 1))
	table := []byte("participant,correct,rt\n")
	for p := 1; p <= participants; p++ {
		drift := truth["drift_mean"] + truth["drift_sd"]*rng.NormFloat64()
		boundary := math.Exp(truth["log_boundary_mean"] + truth["log_boundary_sd"]*rng.NormFloat64())
		nonDecision := 0.2 + 0.25*rng.Float64()
		for name, value := range map[string]float64{"drift": drift, "boundary": boundary, "non_decision": nonDecision} {
			truth[fmt.Sprintf("%s[%d]", name, p)] = value
		}
		for range trials {
			correct, seconds := decide(rng, drift, boundary)
			table = fmt.Appendf(table, "%d,%d,%.4f\n", p, correct, nonDecision+seconds)
		}
	}
	text, err := json.MarshalIndent(truth, "", "  ")
	if err := errors.Join(err, os.WriteFile("trials.csv", table, 0o644), os.WriteFile("truth.json", append(text, '\n'), 0o644)); err != nil {
		log.Fatal(err)
	}
}

// decide diffuses from midway until it reaches 0 or the boundary.
func decide(rng *rand.Rand, drift, boundary float64) (upper int, seconds float64) {
	const step = 1e-5
	x := boundary / 2
	for ; x > 0 && x < boundary; seconds += step {
		x += drift*step + math.Sqrt(step)*rng.NormFloat64()
	}
	if x > 0 {
		upper = 1
	}
	return upper, seconds
}
