package engine

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
)

const stateVersion = 2

var errDamagedState = errors.New("the saved state is damaged, or belongs to another run or version")

// savedState is where a run stopped.
type savedState struct {
	draws  int    // per chain, so far
	shared []byte // a population's
	chains []savedChain
}

type savedChain struct {
	chainNotes
	sampler []byte
}

// chainNotes is what the engine tracks of a chain beside the sampler's state.
type chainNotes struct {
	generated random.Rand
	// failed counts the draws in which a generated quantity failed.
	failed int
	// failure says why one of them did.
	failure string
	// still lists the coordinates that have had one value since warm-up.
	still []int
	// unkept sums up the draws of the coordinates that are not kept.
	unkept batches
	// fromZero is set if the chain started at zero density.
	fromZero bool
	// restarted is set if the chain was moved out of a negligible mode.
	restarted bool
}

func newNotes(seed uint64, chain int, coordinates []model.Coordinate) chainNotes {
	notes := chainNotes{generated: *random.New(seed, chain, random.Generated), still: make([]int, len(coordinates))}
	for i := range notes.still {
		notes.still[i] = i
	}
	return notes
}

func (n chainNotes) clone() chainNotes {
	n.still, n.unkept.rows = slices.Clone(n.still), slices.Clone(n.unkept.rows)
	return n
}

// watch adds points to the batches of the unkept coordinates, and takes off the still list each
// coordinate in which one of them differs from origin.
func (n *chainNotes) watch(origin, points []float64, unkept []int) {
	n.unkept.add(points, len(origin), unkept)
	still := n.still[:0]
	for _, coordinate := range n.still {
		at := coordinate
		for at < len(points) && points[at] == origin[coordinate] {
			at += len(origin)
		}
		if at >= len(points) {
			still = append(still, coordinate)
		}
	}
	if n.still = still; len(still) == 0 {
		n.still = nil
	}
}

func (s *savedState) encode() ([]byte, error) {
	const notes = 64 // a chain's usual bytes beside its sampler's
	size := len(s.shared)
	for i := range s.chains {
		size += len(s.chains[i].sampler) + 8*len(s.chains[i].unkept.rows) + notes
	}
	data := make([]byte, 0, size)
	number := func(n int) { data = binary.AppendVarint(data, int64(n)) }
	bytes := func(b []byte) { number(len(b)); data = append(data, b...) }
	number(stateVersion)
	number(s.draws)
	bytes(s.shared)
	number(len(s.chains))
	for i := range s.chains {
		c := &s.chains[i]
		generator, err := c.generated.MarshalBinary()
		if err != nil {
			return nil, err
		}
		bytes(generator)
		bytes(c.sampler)
		bytes([]byte(c.failure))
		number(c.failed)
		number(int(indicator(c.fromZero) + 2*indicator(c.restarted)))
		number(c.unkept.draws)
		number(len(c.unkept.rows))
		if data, err = binary.Append(data, binary.LittleEndian, c.unkept.rows); err != nil {
			return nil, err
		}
		number(len(c.still))
		for _, coordinate := range c.still {
			number(coordinate)
		}
	}
	return data, nil
}

func decodeState(data []byte) (*savedState, error) {
	damaged := false
	number := func() int {
		n, size := binary.Varint(data)
		if size <= 0 || n < 0 {
			damaged = true
			return 0
		}
		data = data[size:]
		return int(n)
	}
	length := func() int {
		if n := number(); n <= len(data) {
			return n
		}
		damaged = true
		return 0
	}
	bytes := func() (b []byte) {
		n := length()
		b, data = data[:n], data[n:]
		return b
	}
	if number() != stateVersion {
		return nil, refuse("", "the run's saved state is from another version of the server, so it cannot be continued; submit it again with more draws")
	}
	s := &savedState{draws: number(), shared: bytes()}
	s.chains = make([]savedChain, length())
	for i := range s.chains {
		c := &s.chains[i]
		if c.generated.UnmarshalBinary(bytes()) != nil {
			return nil, errDamagedState
		}
		c.sampler, c.failure, c.failed = bytes(), string(bytes()), number()
		flags := number()
		c.fromZero, c.restarted = flags&1 != 0, flags&2 != 0
		c.unkept = batches{draws: number(), rows: make([]float64, length())}
		read, err := binary.Decode(data, binary.LittleEndian, c.unkept.rows)
		if data = data[read:]; err != nil {
			return nil, errDamagedState
		}
		for range length() {
			c.still = append(c.still, number())
		}
	}
	if damaged || len(data) > 0 {
		return nil, errDamagedState
	}
	return s, nil
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
