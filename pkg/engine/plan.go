package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/chainmill/chainmill/pkg/engine/diagnostics"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/sampler"
)

const (
	defaultChains = 4
	defaultDraws  = 1000

	// These keep every product of the counts within an int64.
	maxChains      = 1 << 24
	maxTransitions = math.MaxInt32
)

// Plan is a request that has been validated and compiled. It is immutable.
type Plan struct {
	request  Request // resolved
	sampler  sampler.Spec
	model    *model.Model
	starts   *starts
	kept     *columns
	unkept   []int // the coordinates of a chain that kept does not cover
	method   method
	study    study // nil for a plain run
	workers  int
	limits   Limits
	prepared time.Duration
	// Whether the sampler sets these counts, so that a request may not.
	setsChains, setsDraws bool

	// earlier and state belong to the run that this one continues.
	earlier map[Kind]Draws
	state   *savedState
}

// Prepare validates a request, compiles its model and resolves every default. It takes a permit,
// since compiling runs the program's transformed data. A fault in the request is an [*Error].
func Prepare(ctx context.Context, request Request, scheduler Scheduler) (*Plan, error) {
	p := &Plan{request: request, workers: scheduler.Workers()}
	err := newCrew(ctx, scheduler).one(func(w *worker) error {
		began := time.Now()
		defer func() { p.prepared = time.Since(began) }()
		p.limits = w.crew.limits()
		return p.prepare(w.poll)
	})
	if err == nil && p.Sweep() != nil {
		err = p.Sweep().price(ctx, scheduler)
	}
	if err != nil {
		return nil, p.failure(err)
	}
	return p, nil
}

func (p *Plan) prepare(poll model.Poll) (err error) {
	r := &p.request
	if r.Seed == nil {
		r.Seed = new(rand.Uint64N(1 << 31))
	}
	switch {
	case given(r.Sweep):
		p.study, err = p.readSweep()
		return err
	case given(r.ABS):
		p.study, err = p.planABS(poll)
		return err
	case !r.hasModel():
		return refuse("/model", "model is required: a distribution, a mixture, parameters or a stan program")
	case r.PerStep != nil:
		err = p.checkPerStep()
	}
	if err := cmp.Or(err, checkCounts(r)); err != nil {
		return err
	}
	if given(r.Sampler) {
		if err := p.sampler.UnmarshalJSON(r.Sampler); err != nil {
			return sampler.Within("/sampler", err)
		}
	}
	if p.model, err = model.Compile(poll, r.Model, r.Data, model.Options{Derived: r.Derived, Seed: *r.Seed, Limits: p.limits.Model, Disable: r.DisablePasses}); err != nil {
		return err
	}
	r.Data = nil
	if p.starts, err = readStarts(p.model, r.Start, *r.Seed); err != nil {
		return err
	}
	if p.method, err = p.chooseMethod(poll); err != nil {
		return err
	}
	if err := p.resolveUntil(); err != nil {
		return err
	}
	if err := p.checkSize("/draws", r.Draws); err != nil {
		return err
	}
	if r.PerStep != nil {
		if p.study, err = p.planSteps(); err != nil {
			return err
		}
	}
	r.Sampler, err = json.Marshal(p.sampler)
	return err
}

func given(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }

func checkCounts(r *Request) error {
	warmup := 0
	if r.Warmup != nil {
		warmup = *r.Warmup
	}
	for _, count := range []struct {
		name        string
		value, most int
	}{{"chains", r.Chains, maxChains}, {"warmup", warmup, maxTransitions}, {"draws", r.Draws, math.MaxInt}, {"thin", r.Thin, maxTransitions}} {
		if count.value < 0 {
			return refuse("/"+count.name, "%s is %d, and cannot be negative", count.name, count.value)
		}
		if count.value > count.most {
			return refuse("/"+count.name, "%s is %d, and can be at most %d", count.name, count.value, count.most)
		}
	}
	if r.Keep.Start {
		if warmup > 0 || r.Keep.Warmup {
			return refuse("/keep/start", "keep.start makes the start the first draw, so there can be no warm-up; leave out one or the other")
		}
		r.Warmup = new(0)
	}
	return nil
}

// resolveChains fills in the counts and columns that every method has, once the scale is known.
func (p *Plan) resolveChains(chains, warmup int) (err error) {
	r := &p.request
	if n := len(p.starts.values); p.starts.perChain {
		if chains != 0 && chains != n {
			return refuse("/start", "start lists %d starts, but there are %d chains; give one for each chain, or a single object for all", n, chains)
		}
		chains = n
	}
	r.Chains, r.Warmup = cmp.Or(chains, defaultChains), &warmup
	r.Draws, r.Thin = cmp.Or(r.Draws, defaultDraws), cmp.Or(r.Thin, 1)
	if r.Keep.Warmup && warmup == 0 {
		return refuse("/keep/warmup", "this run has no warm-up to keep")
	}
	p.kept, err = keptColumns(p.model, *p.sampler.Scale, r.Keep.Variables)
	return err
}

// refuseUnused refuses the first of the named fields that the request sets, since the sampler
// would ignore it.
func (p *Plan) refuseUnused(why string, pointers ...string) error {
	r := &p.request
	set := map[string]bool{
		"/sampler": given(r.Sampler), "/derived": r.Derived != nil, "/per_step": r.PerStep != nil, "/keep/variables": r.Keep.Variables != nil,
		"/chains": r.Chains != 0, "/draws": r.Draws != 0, "/thin": r.Thin > 1, "/warmup": r.Warmup != nil && *r.Warmup > 0,
		"/start": given(r.Start), "/until": r.Until != nil, "/keep/start": r.Keep.Start, "/keep/warmup": r.Keep.Warmup,
		"/keep/proposals": r.Keep.Proposals, "/keep/momenta": r.Keep.Momenta, "/keep/hot_chains": r.Keep.HotChains, "/keep/swaps": r.Keep.Swaps,
	}
	for _, pointer := range pointers {
		if set[pointer] {
			return refuse(pointer, "%s does not apply: %s", pointer[1:], why)
		}
	}
	return nil
}

func (p *Plan) checkSize(pointer string, draws int) error {
	if draws <= p.limits.Draws/p.request.Chains {
		return nil
	}
	return &Error{Pointer: pointer, TooLarge: true, Message: fmt.Sprintf(
		"%d chains of %d draws need about %.3g GiB, and the limit is %d draws over all chains; keep fewer draws, and use thin to run as long",
		p.request.Chains, draws, p.method.bytes(draws)/(1<<30), p.limits.Draws)}
}

// Request returns the request with every default resolved, for display. It leaves out the data.
// To repeat a run, prepare the original request with this one's Seed.
func (p *Plan) Request() Request {
	r := p.request
	// What the sampler would refuse is left out, so that the request stays valid.
	if p.setsChains {
		r.Chains = 0
	}
	if p.setsDraws {
		r.Draws = 0
	}
	return r
}

// Sampler is the name of the sampler.
func (p *Plan) Sampler() string { return p.sampler.Name }

// Continue plans more draws per chain after a run of this plan, or of a continuation of it,
// whose State and Draws are given.
func (p *Plan) Continue(state []byte, earlier map[Kind]Draws, draws int) (*Plan, error) {
	if draws < 1 || draws > diagnostics.MaxDraws {
		return nil, refuse("/draws", "draws is %d, and must be between 1 and %d", draws, diagnostics.MaxDraws)
	}
	if len(state) == 0 {
		return nil, refuse("", "this run cannot be continued: it did not finish, or its sampler has no chains to extend")
	}
	saved, err := decodeState(state)
	if err != nil {
		return nil, err
	}
	old := earlier[KindDraws]
	if old == nil || len(saved.chains) != p.request.Chains || old.Chains() != p.request.Chains || old.Len(0) != saved.draws {
		return nil, errDamagedState
	}
	if slices.ContainsFunc(saved.chains, func(c savedChain) bool {
		return c.unkept.draws != saved.chains[0].unkept.draws || len(c.unkept.rows) != c.unkept.size()*len(p.unkept)
	}) {
		return nil, errDamagedState
	}
	next := *p
	next.state, next.earlier = saved, earlier
	next.request.Draws, next.request.Until = saved.draws+draws, nil
	if err := next.checkSize("/draws", next.request.Draws); err != nil {
		return nil, err
	}
	return &next, nil
}
