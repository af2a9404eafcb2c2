package engine

// What a plan will cost, known before it runs.

// newDraws is how many draws per chain this plan adds, before any doubling.
func (p *Plan) newDraws() int {
	if p.state != nil {
		return p.request.Draws - p.state.draws
	}
	return p.request.Draws
}

// Transitions is the total that [Scheduler.Progress] starts with.
func (p *Plan) Transitions() int64 {
	if p.study != nil {
		return p.study.work()
	}
	total := p.method.transitions(p.newDraws())
	if p.state == nil {
		total += int64(p.request.Chains) * int64(*p.request.Warmup)
	}
	return total
}

// keptTransitions is the transitions behind so many draws of each chain.
func (p *Plan) keptTransitions(draws int) int64 {
	return int64(p.request.Chains) * int64(draws) * int64(p.request.Thin)
}

// keptBytes is the size of the tables of draws, and of so many more columns beside them.
func (p *Plan) keptBytes(draws, more int) float64 {
	const perChain = 512 // its totals, notes and table headers
	r := &p.request
	values := float64(draws) * float64(len(p.kept.names)+more)
	if r.Keep.Warmup {
		values += float64(*r.Warmup) * float64(len(p.kept.names))
	}
	values += 3 * float64(headRows+min(draws, mostBatches)) * float64(len(p.unkept)) // as they grow, and again in the state
	return float64(r.Chains) * (8*values + perChain)
}

// Memory estimates the bytes that Run needs at its peak. Nothing of that size exists before Run.
func (p *Plan) Memory() int64 {
	if p.study != nil {
		return int64(min(p.study.memory(), 1<<62))
	}
	r := &p.request
	added, all := p.newDraws(), r.Draws
	if r.Until != nil {
		added, all = r.Until.MaxDraws, r.Until.MaxDraws
	}
	summary := SummaryMemory(p.workers, len(p.kept.names), r.Chains, float64(r.Chains)*float64(all))
	workspaces := float64(min(p.workers, r.Chains)) * float64(p.model.WorkspaceBytes())
	return int64(min(p.method.bytes(added)+summary+workspaces, 1<<62))
}

// OutputBytes estimates the size of the result and the draws that Run adds.
func (p *Plan) OutputBytes() int64 {
	size := p.cost().resultBytes
	if experiment, ok := p.study.(*absStudy); ok {
		size = experiment.memory() // most of which is its trials and samples
	} else if p.study == nil {
		added := p.newDraws()
		if until := p.request.Until; until != nil {
			added = until.MaxDraws
		}
		// Of a method's memory, only kept warm-up and what grows with the draws outlast the run.
		size += p.keptBytes(0, 0) + p.method.bytes(added) - p.method.bytes(0)
	}
	return int64(min(size, 1<<62))
}
