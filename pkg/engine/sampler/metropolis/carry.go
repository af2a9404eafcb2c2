package metropolis

import "github.com/chainmill/chainmill/pkg/engine/sampler"

// Carrier is a random walk's kernel that goes on when its evaluator's density changes. The kernels of
// mh and mc3 are Carriers.
type Carrier interface {
	sampler.Kernel
	// Carry evaluates p and the hot rungs afresh, where they are.
	Carry(p *sampler.Point)
	// Gather moves every rung to p, and evaluates it.
	Gather(p *sampler.Point)
}

func (k *kernel) Carry(p *sampler.Point) {
	if k.batch == nil {
		p.LogDensity = k.evaluator.LogDensity(p.X)
		return
	}
	sampler.Copy(k.current.x, p.X)
	k.batch.LogDensities(k.current.x, k.current.logDensity)
	p.LogDensity = k.current.logDensity[0]
}

func (k *kernel) Gather(p *sampler.Point) {
	for rung := range k.current.logDensity {
		sampler.Copy(k.of(k.current.x, rung), p.X)
	}
	k.Carry(p)
}
