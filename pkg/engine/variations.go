package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/pkg/engine/random"
)

const (
	maxCells = 100_000
	// maxPointerDepth is far more than any field of a request or its data needs.
	maxPointerDepth = 32
	// longestShown bounds a value that is repeated in replies. A longer one, such as a data set, is
	// shown by its place in the sweep.
	longestShown = 1024
)

// sweepSettings is the JSON of [Request.Sweep].
type sweepSettings struct {
	Grid       jsontext.Value              `json:"grid,omitzero"`
	List       []map[string]jsontext.Value `json:"list,omitzero"`
	Replicates *int                        `json:"replicates,omitzero"`
}

// variations makes the requests of a sweep, on demand.
type variations struct {
	base              map[string]json.RawMessage // the fields of the request that is varied
	seed              uint64
	axes              []axis // of a grid; the last moves fastest
	list              []map[string]jsontext.Value
	count, replicates int
	size              int // bounds the bytes of a cell's request
}

type axis struct {
	pointer string
	values  []jsontext.Value
}

// change sets the field at a pointer. Its value is item place of its list, from 1.
type change struct {
	pointer string
	value   jsontext.Value
	place   int
}

func readVariations(r Request) (*variations, error) {
	var settings sweepSettings
	if err := Decode(r.Sweep, "/sweep", &settings); err != nil {
		return nil, err
	}
	v := &variations{seed: *r.Seed, list: settings.List, count: 1, replicates: *cmp.Or(settings.Replicates, new(1)), size: len(r.Data) + len(r.Sweep)}
	var err error
	switch {
	case v.replicates < 1:
		err = refuse("/sweep/replicates", "replicates must be at least 1")
	case v.replicates > maxCells:
		err = tooManyCells(float64(v.replicates))
	case settings.Grid != nil && v.list != nil:
		err = refuse("/sweep/list", "give a grid or a list, not both")
	case settings.Grid != nil:
		err = v.readGrid(settings.Grid)
	case v.list != nil:
		err = v.checkList()
	case settings.Replicates == nil:
		err = refuse("/sweep", `a sweep needs a grid, such as {"/start/x": [60, 320]}, a list, or replicates`)
	}
	if err != nil {
		return nil, err
	}
	if v.count*v.replicates > maxCells {
		return nil, tooManyCells(float64(v.count) * float64(v.replicates))
	}
	data := r.Data
	r.Data, r.Sweep, r.Seed = nil, nil, nil
	text, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(text, &v.base)
	}
	if given(data) && err == nil {
		v.base["data"] = data
	}
	return v, err
}

func tooManyCells(cells float64) error {
	return tooLarge("/sweep", "the sweep has %g cells, and the limit is %d; use fewer values or replicates, or several jobs", cells, maxCells)
}

// readGrid keeps the axes in the order in which they were written.
func (v *variations) readGrid(grid jsontext.Value) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(grid))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' || decoder.PeekKind() == '}' {
		return refuse("/sweep/grid", `grid maps JSON pointers to lists of values, such as {"/start/x": [60, 320]}`)
	}
	cells := 1.0
	for decoder.PeekKind() == '"' {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		a := axis{pointer: name.String()}
		at := string(jsontext.Pointer("/sweep/grid").AppendToken(a.pointer))
		if values, err := decoder.ReadValue(); err != nil || Decode(values, at, &a.values) != nil || len(a.values) == 0 {
			return refuse(at, "%.100s needs a list of at least one value", a.pointer)
		}
		if err := v.checkChange(a.pointer, at, a.values...); err != nil {
			return err
		}
		v.axes, cells = append(v.axes, a), cells*float64(len(a.values))
	}
	if cells > maxCells {
		return tooManyCells(cells * float64(v.replicates))
	}
	v.count = int(cells)
	return nil
}

func (v *variations) checkList() error {
	if v.count = len(v.list); v.count == 0 {
		return refuse("/sweep/list", `list needs at least one variation, such as {"/start/x": 60}`)
	}
	for i := range v.list {
		for _, c := range v.changes(i) {
			if err := v.checkChange(c.pointer, string(jsontext.Pointer("/sweep/list/"+strconv.Itoa(i)).AppendToken(c.pointer)), c.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *variations) checkChange(pointer, at string, values ...jsontext.Value) error {
	field, _, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
	switch {
	case pointer == "" || !jsontext.Pointer(pointer).IsValid() || strings.Count(pointer, "/") > maxPointerDepth:
		return refuse(at, `%.100q is not a JSON pointer to a field of the request, such as "/sampler/proposal_variance"`, pointer)
	case slices.Contains([]string{"sweep", "timeout", "ttl", "label"}, field):
		return refuse(at, "%s belongs to the whole job, and cannot vary between cells", field)
	case field == "seed" && v.replicates > 1:
		return refuse(at, "replicates of a given seed would all be the same; leave out one or the other")
	// In a request, a count of zero would stand for the default.
	case slices.Contains([]string{"chains", "draws", "thin"}, field) && slices.ContainsFunc(values, func(value jsontext.Value) bool {
		count, err := strconv.ParseFloat(string(value), 64)
		return err == nil && count == 0
	}):
		return refuse(at, "%s must be at least 1", field)
	}
	return nil
}

// changes lists a variation's, each field before any within it.
func (v *variations) changes(variation int) (changes []change) {
	if v.list != nil {
		for pointer, value := range v.list[variation] {
			changes = append(changes, change{pointer, value, variation + 1})
		}
	}
	for _, a := range slices.Backward(v.axes) {
		i := variation % len(a.values)
		changes, variation = append(changes, change{a.pointer, a.values[i], i + 1}), variation/len(a.values)
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.pointer, b.pointer) })
	return changes
}

func (c change) shown() json.RawMessage {
	if len(c.value) > longestShown {
		return fmt.Appendf(nil, `"item %d"`, c.place)
	}
	return json.RawMessage(c.value)
}

func (v *variations) shown(variation int) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, c := range v.changes(variation) {
		values[c.pointer] = c.shown()
	}
	return values
}

// echo is the sweep without its long values.
func (v *variations) echo() (json.RawMessage, error) {
	var echo struct {
		Grid       map[string][]json.RawMessage `json:"grid,omitempty"`
		List       []map[string]json.RawMessage `json:"list,omitempty"`
		Replicates int                          `json:"replicates"`
	}
	echo.Grid, echo.Replicates = map[string][]json.RawMessage{}, v.replicates
	for _, a := range v.axes {
		for i, value := range a.values {
			echo.Grid[a.pointer] = append(echo.Grid[a.pointer], change{value: value, place: i + 1}.shown())
		}
	}
	for i := range v.list {
		echo.List = append(echo.List, v.shown(i))
	}
	return json.Marshal(echo)
}

// seedOf has 53 bits, which JSON keeps and which no two cells share by chance.
func (v *variations) seedOf(cell int) uint64 {
	for _, c := range v.changes(cell / v.replicates) {
		if seed, err := strconv.ParseUint(string(c.value), 10, 64); c.pointer == "/seed" && err == nil {
			return seed
		}
	}
	return random.New(v.seed, cell, random.Starts).Uint64() >> 11
}

// Request returns a cell's whole request. Cells count from 0, and replicates are adjacent.
func (v *variations) Request(cell int) (r Request, err error) {
	fields := maps.Clone(v.base)
	for _, c := range v.changes(cell / v.replicates) {
		if err := setMember(fields, slices.Collect(jsontext.Pointer(c.pointer).Tokens()), json.RawMessage(c.value)); err != nil {
			return r, refuse(c.pointer, "%.100s cannot be set: %v", c.pointer, err)
		}
	}
	// The data may be large, and is not looked at here.
	data := fields["data"]
	delete(fields, "data")
	text, err := json.Marshal(fields)
	if err == nil {
		err = Decode(text, "", &r)
	}
	r.Data, r.Seed = data, new(v.seedOf(cell))
	return r, err
}

// setMember sets what a path leads to. It makes objects that are missing, and null removes a member.
func setMember(object map[string]json.RawMessage, path []string, value json.RawMessage) (err error) {
	name := path[0]
	if len(path) > 1 && !given(value) && !given(object[name]) {
		return nil
	}
	if object[name], err = replaced(object[name], path[1:], value); !given(object[name]) {
		delete(object, name)
	}
	return err
}

func replaced(old json.RawMessage, path []string, value json.RawMessage) (_ json.RawMessage, err error) {
	if len(path) == 0 {
		return value, nil
	}
	switch kind := jsontext.Value(old).Kind(); {
	case kind == '[':
		var items []json.RawMessage
		if err := json.Unmarshal(old, &items); err != nil {
			return nil, err
		}
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(items) {
			return nil, fmt.Errorf("%.40q is not a place in a list of %d, which a pointer counts from 0", path[0], len(items))
		}
		if items[i], err = replaced(items[i], path[1:], value); err != nil {
			return nil, err
		}
		return json.Marshal(items)
	case kind == '{' || !given(old):
		object := map[string]json.RawMessage{}
		if kind == '{' {
			err = json.Unmarshal(old, &object)
		}
		if err = cmp.Or(err, setMember(object, path, value)); err != nil {
			return nil, err
		}
		return json.Marshal(object)
	}
	return nil, fmt.Errorf("%.40s has no field %.40q", old, path[0])
}

// readSweep starts a plan's sweep. Its cells are prepared after the permit has been returned.
func (p *Plan) readSweep() (_ study, err error) {
	r := &p.request
	s := &Sweep{workers: p.workers}
	if s.variations, err = readVariations(*r); err != nil {
		return nil, err
	}
	r.Data = nil
	if r.Sweep, err = s.echo(); err != nil || !given(r.ABS) {
		return s, err
	}
	var settings map[string]json.RawMessage
	if err := Decode(r.ABS, "/abs", &settings); err != nil {
		return nil, err
	}
	maps.DeleteFunc(settings, func(_ string, value json.RawMessage) bool { return len(value) > longestShown })
	r.ABS, err = json.Marshal(settings)
	return s, err
}
