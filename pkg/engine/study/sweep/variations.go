package sweep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/api"
	"github.com/chainmill/chainmill/internal/decode"
	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/random"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

const (
	maxCells = 100_000
	// maxPointerDepth is far more than any field of a request or its data needs.
	maxPointerDepth = 32
	// longestShown bounds a value that is repeated in replies. A longer one, such as a data set, is
	// shown by its place in the sweep.
	longestShown = 1024
)

// Settings is the JSON of a request's sweep. The grid and the list are counted before they are read.
type Settings struct {
	Grid       json.RawMessage `json:"grid"`
	List       json.RawMessage `json:"list"`
	Replicates *int            `json:"replicates"`
}

// variations makes the requests of a sweep, on demand.
type variations struct {
	base              map[string]json.RawMessage // the fields of the request that is varied,
	data              *data.Set                  // but for this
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

// readVariations takes the data from the request.
func readVariations(r *run.Request) (*variations, error) {
	var settings Settings
	if err := (decode.Object{Schema: api.Schema("Sweep"), Pointer: "/sweep"}).Read(r.Sweep, &settings); err != nil {
		return nil, err
	}
	set, err := r.TakeData()
	if err != nil {
		return nil, err
	}
	v := &variations{data: set, seed: *r.Seed, count: 1, replicates: *cmp.Or(settings.Replicates, new(1))}
	v.size = set.Bytes() + len(r.Sweep)
	switch {
	case settings.Grid != nil && settings.List != nil:
		err = fault.At("/sweep/list", "give a grid or a list, not both")
	case settings.Grid != nil:
		err = v.readGrid(settings.Grid)
	case settings.List != nil:
		err = v.readList(settings.List)
	case settings.Replicates == nil:
		err = fault.At("/sweep", `a sweep needs a grid, such as {"/start/x": [60, 320]}, a list, or replicates`)
	}
	if err != nil {
		return nil, err
	}
	if v.count*v.replicates > maxCells {
		return nil, tooManyCells(float64(v.count) * float64(v.replicates))
	}
	base := *r
	base.Sweep, base.Seed = nil, nil
	text, err := json.Marshal(base)
	if err == nil {
		err = json.Unmarshal(text, &v.base)
	}
	return v, err
}

// items splits a JSON list without copying it. Past maxCells it only counts. Anything else has no items.
func items(list []byte) (values []jsontext.Value, count int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(list))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '[' {
		return nil, 0
	}
	for ; decoder.PeekKind() != ']'; count++ {
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, 0
		}
		if end := int(decoder.InputOffset()); count < maxCells {
			values = append(values, list[end-len(value):end])
		}
	}
	return values, count
}

func tooManyCells(cells float64) error {
	return fault.New(fault.TooLarge, "the sweep has at least %g cells, and the limit is %d; use fewer values or replicates, or several jobs", cells, maxCells).At("/sweep")
}

// readGrid keeps the axes in the order in which they were written.
func (v *variations) readGrid(grid []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(grid))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' || decoder.PeekKind() == '}' {
		return fault.At("/sweep/grid", `grid maps JSON pointers to lists of values, such as {"/start/x": [60, 320]}`)
	}
	cells := 1.0
	for decoder.PeekKind() == '"' {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		a := axis{pointer: name.String()}
		at := string(jsontext.Pointer("/sweep/grid").AppendToken(a.pointer))
		list, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		end, count := int(decoder.InputOffset()), 0
		if a.values, count = items(grid[end-len(list) : end]); count == 0 {
			return fault.At(at, "%.100s needs a list of at least one value", a.pointer)
		}
		if err := v.checkChange(a.pointer, at); err != nil {
			return err
		}
		v.axes, cells = append(v.axes, a), cells*float64(count)
		if cells > maxCells {
			return tooManyCells(cells * float64(v.replicates))
		}
	}
	v.count = int(cells)
	return nil
}

func (v *variations) readList(list []byte) error {
	objects, count := items(list)
	if count == 0 {
		return fault.At("/sweep/list", `list needs at least one variation, such as {"/start/x": 60}`)
	} else if count > maxCells {
		return tooManyCells(float64(count) * float64(v.replicates))
	}
	v.count, v.list = count, make([]map[string]jsontext.Value, count)
	for i, object := range objects {
		if jsonv2.Unmarshal(object, &v.list[i]) != nil || v.list[i] == nil {
			return fault.At(fmt.Sprint("/sweep/list/", i), `a variation maps JSON pointers to values, as in {"/start/x": 60}`)
		}
		for _, c := range v.changes(i) {
			if err := v.checkChange(c.pointer, string(jsontext.Pointer("/sweep/list/"+strconv.Itoa(i)).AppendToken(c.pointer))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *variations) checkChange(pointer, at string) error {
	field, _, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
	switch {
	case pointer == "" || !jsontext.Pointer(pointer).IsValid() || strings.Count(pointer, "/") > maxPointerDepth:
		return fault.At(at, `%.100q is not a JSON pointer to a field of the request, such as "/sampler/proposal_variance"`, pointer)
	case slices.Contains([]string{"sweep", "levels", "timeout", "ttl", "label"}, field):
		return fault.At(at, "%s belongs to the whole job, and cannot vary between cells", field)
	case field == "seed" && v.replicates > 1:
		return fault.At(at, "replicates of a given seed would all be the same; leave out one or the other")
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

// echo returns the request without the long values of its sweep and its abs.
func (v *variations) echo(r run.Request) (_ run.Request, err error) {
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
	if r.Sweep, err = json.Marshal(echo); err != nil || !run.Given(r.ABS) {
		return r, err
	}
	var settings map[string]json.RawMessage
	if err := decode.Value(r.ABS, "/abs", &settings); err != nil {
		return r, err
	}
	maps.DeleteFunc(settings, func(_ string, value json.RawMessage) bool { return len(value) > longestShown })
	r.ABS, err = json.Marshal(settings)
	return r, err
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

// cellRequest reads a cell's whole request. Cells count from 0, and replicates are adjacent.
func (v *variations) cellRequest(poll model.Poll, cell int, claim func(int) error) (r run.Request, err error) {
	fields, set := maps.Clone(v.base), v.data
	for _, c := range v.changes(cell / v.replicates) {
		path, value := slices.Collect(jsontext.Pointer(c.pointer).Tokens()), json.RawMessage(c.value)
		if c.pointer == "/data" {
			set = nil
		}
		if path[0] == "data" && set != nil {
			set, err = setDatum(poll, set, path[1:], value)
		} else {
			err = setMember(fields, path, value)
		}
		if err != nil {
			return r, cmp.Or(poll(), error(fault.At(c.pointer, "%.100s cannot be set: %v", c.pointer, err)))
		}
	}
	members := make(decode.Members, len(fields))
	for name, text := range fields {
		members[name] = jsontext.Value(text)
	}
	err = decode.Object{Schema: api.Schema("JobRequest"), Claim: claim}.Fill(members, &r)
	r.Seed, r.Values = new(v.seedOf(cell)), set
	return r, err
}
