package cognition

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"

	"github.com/chainmill/chainmill/internal/stan/dist"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

// BayesianSamplerInputs are the columns that [BayesianSampler] reads: the four cells of a joint
// distribution, the prior, and the numbers of samples. Only N2 may be left out.
var BayesianSamplerInputs = []string{"a_and_b", "b_and_not_a", "a_and_not_b", "not_a_and_not_b", "beta", "N", "N2"}

// event is a set of cells, a bit for each, in the order of BayesianSamplerInputs.
type event uint8

const (
	eventA, eventB event = 0b0101, 0b0011
	certain        event = 0b1111
	notA, notB           = certain &^ eventA, certain &^ eventB
)

func (e event) mass(cells *[4]float64) (total float64) {
	for i, p := range cells {
		if e>>i&1 == 1 {
			total += p
		}
	}
	return total
}

var queries = [...]struct {
	name      string
	of, given event
	compound  bool // a conjunction or disjunction, which gets N2 samples
}{
	{"a", eventA, certain, false}, {"b", eventB, certain, false}, {"not_a", notA, certain, false}, {"not_b", notB, certain, false},
	{"a_and_b", eventA & eventB, certain, true}, {"b_and_not_a", eventB & notA, certain, true},
	{"a_and_not_b", eventA & notB, certain, true}, {"not_a_and_not_b", notA & notB, certain, true},
	{"a_or_b", eventA | eventB, certain, true}, {"b_or_not_a", eventB | notA, certain, true},
	{"a_or_not_b", eventA | notB, certain, true}, {"not_a_or_not_b", notA | notB, certain, true},
	{"a_given_b", eventA, eventB, false}, {"not_a_given_b", notA, eventB, false},
	{"a_given_not_b", eventA, notB, false}, {"not_a_given_not_b", notA, notB, false},
	{"b_given_a", eventB, eventA, false}, {"not_b_given_a", notB, eventA, false},
	{"b_given_not_a", eventB, notA, false}, {"not_b_given_not_a", notB, notA, false},
}

// Queries is how many probabilities the Bayesian Sampler judges.
const Queries = len(queries)

// Judgements are the Bayesian Sampler's answers to each query. They are NaN for a query that is
// conditional on an impossible event.
type Judgements struct {
	Mean     Table `json:"mean"`
	Variance Table `json:"variance"`
	// Simulations has a list of judgements for each row.
	Simulations map[string]Simulated `json:"simulations,omitempty"`
	Seed        *uint64              `json:"seed,omitempty"`
}

// Simulated is the simulations of one query: in JSON a list for a single row, and a list of lists for a table.
type Simulated struct {
	Rows []Numbers
	List bool
}

// MarshalJSON implements json.Marshaler.
func (s Simulated) MarshalJSON() ([]byte, error) {
	if s.List {
		return json.Marshal(s.Rows)
	}
	return s.Rows[0].MarshalJSON()
}

// BayesianSampler is the model of Zhu, Sanborn and Chater (2020), in which a probability p is judged
// as (Binomial(N, p) + beta) / (N + 2 beta). It also simulates so many judgements of each query.
func BayesianSampler(poll model.Poll, inputs Table, simulations int, seed *uint64) (*Judgements, error) {
	shape, err := inputs.blank()
	if err != nil {
		return nil, err
	}
	joints, err := readJoints(inputs, len(shape.Values), simulations > 0)
	if err != nil {
		return nil, err
	}
	out := &Judgements{Mean: Table{}, Variance: Table{}}
	if simulations > 0 {
		out.Simulations, out.Seed = map[string]Simulated{}, cmp.Or(seed, new(rand.Uint64N(1<<31)))
	} else if seed != nil {
		return nil, refuse("/seed", "seed does not apply without simulations; means and variances are exact")
	}
	binomial, priors := dist.Lookup("binomial", 2), inputs["beta"]
	for i, query := range queries {
		samples := inputs["N"]
		if query.compound && !inputs["N2"].IsZero() {
			samples = inputs["N2"]
		}
		mean, variance, simulated := shape.clone(), shape.clone(), Simulated{List: shape.List}
		out.Mean[query.name], out.Variance[query.name] = mean, variance
		probabilityIn := func(row int) float64 {
			return (query.of & query.given).mass(&joints[row]) / query.given.mass(&joints[row])
		}
		for row := range joints {
			p, n, beta := probabilityIn(row), samples.at(row), priors.at(row)
			mean.Values[row], variance.Values[row] = (n*p+beta)/(n+2*beta), n*p*(1-p)/(n+2*beta)/(n+2*beta)
		}
		if err := poll(); err != nil {
			return nil, err
		}
		if simulations == 0 {
			continue
		}
		rng := random.New(*out.Seed, i, random.Sampling)
		for row := range joints {
			p, n, beta, draws := probabilityIn(row), samples.at(row), priors.at(row), make([]float64, simulations)
			for j := range draws {
				if draws[j] = (binomial.Sample(rng, dist.Values{n, p}) + beta) / (n + 2*beta); j%pollEvery == 0 {
					if err := poll(); err != nil {
						return nil, err
					}
				}
			}
			simulated.Rows = append(simulated.Rows, Each(draws...))
		}
		out.Simulations[query.name] = simulated
	}
	return out, nil
}

// pollEvery is how many cheap steps are taken between polls.
const pollEvery = 1024

// readJoints checks the inputs, and returns each row's cells.
func readJoints(inputs Table, rows int, simulating bool) ([][4]float64, error) {
	samples := positive
	if simulating {
		samples = rule{counting.must + " to be simulated", counting.holds}
	}
	for i, r := range []rule{probability, probability, probability, probability, nonNegative, samples, samples} {
		name := BayesianSamplerInputs[i]
		if inputs[name].IsZero() && name != "N2" {
			return nil, refuse("/"+name, "%s is required", name)
		}
		if err := inputs[name].check("", name, r); err != nil {
			return nil, err
		}
	}
	joints := make([][4]float64, rows)
	for cell, name := range BayesianSamplerInputs[:4] {
		column := inputs[name]
		for row := range joints {
			joints[row][cell] = column.at(row)
		}
	}
	n, n2 := inputs["N"], inputs["N2"]
	for row := range joints {
		// Cells that were rounded for a file still pass, and every query is a ratio of them.
		if total := certain.mass(&joints[row]); math.Abs(total-1) > 1e-3 {
			return nil, refuse(inputs["a_and_b"].pointer("/a_and_b", row),
				"a_and_b, b_and_not_a, a_and_not_b and not_a_and_not_b must add up to 1, but in row %d add up to %.6g", row+1, total)
		}
		if n2.at(row) > n.at(row) {
			return nil, refuse(n2.pointer("/N2", row), "N2 cannot be above N, but in row %d they are %v and %v", row+1, n2.at(row), n.at(row))
		}
	}
	return joints, nil
}
