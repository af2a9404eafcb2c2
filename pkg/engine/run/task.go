package run

import (
	"bytes"
	"encoding/gob"
	"errors"
)

// Task is work in independent parts, such as chains or cells, any of which another replica may do.
// What a part gives must follow from the plan, its number and its In. In and Out travel by
// encoding/gob, so only their exported fields arrive.
type Task[In, Out any] struct {
	// Name tells a plan's tasks apart.
	Name string
	// Do does one part. When it is stopped, it returns what it has along with the error.
	Do func(w *Worker, part int, in In) (Out, error)
	// Coordinates is set if Do starts a crew of its own, and so needs no permit.
	Coordinates bool
	// Together, if set, reports whether the parts must all be done in one place after all.
	Together func() bool
}

// Lendable is any [Task].
type Lendable interface {
	name() string
	serve(c *Crew, part int, in *gob.Decoder) ([]byte, error)
}

var errKeptTogether = errors.New("the parts of this run cannot be run apart")

// Run does n parts, with help if the scheduler is a [Sharer]. It calls in and out from any goroutine.
func (t Task[In, Out]) Run(c *Crew, n int, in func(part int) In, out func(part int, result Out)) error {
	here := func(claim func(part int) bool) error {
		return t.each(c)(n, func(w *Worker, part int) error {
			if !claim(part) {
				return nil
			}
			result, err := t.Do(w, part, in(part))
			out(part, result)
			return err
		})
	}
	sharer, shares := c.scheduler.(Sharer)
	if !shares || t.together() {
		return here(func(int) bool { return true })
	}
	return sharer.Share(c.ctx, Batch{
		Size: n, Run: here, Advance: c.Advance,
		Brief: func(part int) ([]byte, error) { return encode(t.Name, new(in(part))) },
		Accept: func(part int, outcome []byte) error {
			var result Out
			err := gob.NewDecoder(bytes.NewReader(outcome)).Decode(&result)
			if err == nil {
				out(part, result)
			}
			return err
		},
	})
}

// Serve does one part of a task of another plan of the same request. If the crew is stopped first,
// it returns what it has along with the error.
func Serve(c *Crew, tasks []Lendable, part int, brief []byte) ([]byte, error) {
	in := gob.NewDecoder(bytes.NewReader(brief))
	var name string
	if err := in.Decode(&name); err != nil {
		return nil, err
	}
	for _, task := range tasks {
		if task.name() == name {
			return task.serve(c, part, in)
		}
	}
	return nil, errKeptTogether
}

func (t Task[In, Out]) serve(c *Crew, part int, brief *gob.Decoder) ([]byte, error) {
	var in In
	if err := brief.Decode(&in); err != nil {
		return nil, err
	}
	var result *Out
	stopped := t.each(c)(1, func(w *Worker, _ int) error {
		out, err := t.Do(w, part, in)
		result = &out
		return err
	})
	if result == nil {
		return nil, stopped
	} else if t.together() {
		return nil, errKeptTogether
	}
	outcome, err := encode(result)
	return outcome, errors.Join(err, stopped)
}

func (t Task[In, Out]) name() string   { return t.Name }
func (t Task[In, Out]) together() bool { return t.Together != nil && t.Together() }

func (t Task[In, Out]) each(c *Crew) func(int, func(*Worker, int) error) error {
	if t.Coordinates {
		return c.Coordinate
	}
	return c.Each
}

func encode(values ...any) ([]byte, error) {
	var data bytes.Buffer
	encoder := gob.NewEncoder(&data)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}
