package sweep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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
	// maxPointers bounds those of one cell, and maxChanges those of all cells, each of which shows its own.
	maxPointers, maxChanges = 1000, 2_000_000
	// These are far more than any field of a request or its data needs.
	maxPointerDepth, longestPointer = 32, 1024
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
	list              [][]change
	count, replicates int
	changed           int // the pointers of all variations together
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
func readVariations(w *run.Worker, r *run.Request) (*variations, error) {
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
	// The echo holds each value again, in maps and as text.
	if err := w.Crew().Scheduler().Claim(decode.Count(r.Sweep).ObjectBytes()); err != nil {
		return nil, err
	}
	switch {
	case settings.Grid != nil && settings.List != nil:
		err = fault.At("/sweep/list", "give a grid or a list, not both")
	case settings.Grid != nil:
		err = v.readGrid(settings.Grid)
	case settings.List != nil:
		err = v.readList(w, settings.List)
	case settings.Replicates == nil:
		err = fault.At("/sweep", `a sweep needs a grid, such as {"/start/x": [60, 320]}, a list, or replicates`)
	}
	if err != nil {
		return nil, err
	}
	if v.count*v.replicates > maxCells {
		return nil, tooManyCells(float64(v.count) * float64(v.replicates))
	}
	if changes := v.changed * v.replicates; changes > maxChanges {
		return nil, fault.New(fault.TooLarge, "the cells of the sweep set %d pointers together, and the limit is %d; "+
			"put what does not vary in the request itself, or set a list or an object whole",
			changes, maxChanges).At("/sweep")
	}
	base := *r
	base.Sweep, base.Seed = nil, nil
	text, err := json.Marshal(base)
	if err == nil {
		err = json.Unmarshal(text, &v.base)
	}
	return v, err
}

// items splits a JSON list without copying it. Past maxCells it stops, so there is then one more.
func items(list []byte) (values []jsontext.Value) {
	for item := range decode.EachItem(list) {
		if values = append(values, item); len(values) > maxCells {
			break
		}
	}
	return values
}

func tooManyPointers(at string) error {
	return fault.New(fault.TooLarge, "a cell may set at most %d pointers; set a list or an object whole",
		maxPointers).At(at)
}

func tooManyCells(cells float64) error {
	return fault.New(fault.TooLarge, "the sweep has at least %g cells, and the limit is %d; use fewer values or replicates, or several jobs", cells, maxCells).At("/sweep")
}

// readGrid keeps the axes in the order in which they were written.
func (v *variations) readGrid(grid []byte) error {
	for pointer, list := range decode.EachMember(grid) {
		a, at := axis{pointer, items(list)}, "/sweep/grid"+decode.Pointer(pointer)
		if len(a.values) == 0 {
			return fault.At(at, "%.100s needs a list of at least one value", pointer)
		}
		if err := v.checkChange(pointer, at); err != nil {
			return err
		}
		v.axes, v.count = append(v.axes, a), v.count*len(a.values)
		if v.count > maxCells {
			return tooManyCells(float64(v.count) * float64(v.replicates))
		} else if len(v.axes) > maxPointers {
			return tooManyPointers("/sweep/grid")
		}
	}
	if v.axes == nil {
		return fault.At("/sweep/grid", `grid maps JSON pointers to lists of values, such as {"/start/x": [60, 320]}`)
	}
	v.changed = v.count * len(v.axes)
	return nil
}

func (v *variations) readList(w *run.Worker, list []byte) error {
	objects := items(list)
	if len(objects) == 0 {
		return fault.At("/sweep/list", `list needs at least one variation, such as {"/start/x": 60}`)
	} else if len(objects) > maxCells {
		return tooManyCells(float64(len(objects)) * float64(v.replicates))
	}
	v.count, v.list = len(objects), make([][]change, len(objects))
	for i, object := range objects {
		at := fmt.Sprint("/sweep/list/", i)
		if object.Kind() != '{' {
			return fault.At(at, `a variation maps JSON pointers to values, as in {"/start/x": 60}`)
		}
		for pointer, value := range decode.EachMember(object) {
			if err := v.checkChange(pointer, at+decode.Pointer(pointer)); err != nil {
				return err
			} else if len(v.list[i]) == maxPointers {
				return tooManyPointers(at)
			}
			v.list[i] = append(v.list[i], change{pointer, value, i + 1})
		}
		v.changed += len(v.list[i])
		if err := w.Poll(); err != nil {
			return err
		}
	}
	return nil
}

func (v *variations) checkChange(pointer, at string) error {
	field, _, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
	switch {
	case pointer == "" || !jsontext.Pointer(pointer).IsValid() || strings.Count(pointer, "/") > maxPointerDepth:
		return fault.At(at, `%.100q is not a JSON pointer to a field of the request, such as "/sampler/proposal_variance"`, pointer)
	case len(pointer) > longestPointer:
		return fault.New(fault.TooLarge, "the pointer has %d bytes, and the limit is %d",
			len(pointer), longestPointer).At(at)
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
		changes = slices.Clone(v.list[variation])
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

// shownBytes is the memory of a variation's values, which its replicates share, and of their JSON, which they do not.
func (v *variations) shownBytes(variation int) (shared, text int) {
	const perMap, perEntry = 400, 100
	changes := v.changes(variation)
	for _, c := range changes {
		text += len(`"":,`) + len(c.pointer) + len(c.shown())
	}
	return perMap + perEntry*len(changes), text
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
func (v *variations) seedOf(cell int, values map[string]json.RawMessage) uint64 {
	if given, varied := values["/seed"]; varied {
		if seed, err := strconv.ParseUint(string(given), 10, 64); err == nil {
			return seed
		}
	}
	return random.New(v.seed, cell, random.Starts).Uint64() >> 11
}

// cellRequest reads the whole request of a variation, but for its seed.
func (v *variations) cellRequest(poll model.Poll, variation int, claim func(int) error) (run.Request, error) {
	d := draft{fields: make(decode.Members, len(v.base)), data: v.data, claim: claim, claimed: map[string]int{}}
	for name, text := range v.base {
		d.fields[name] = jsontext.Value(text)
	}
	var r run.Request
	for _, c := range v.changes(variation) {
		if err := cmp.Or(d.apply(poll, c), poll()); err != nil {
			return r, err
		}
	}
	err := decode.Object{Schema: api.Schema("JobRequest"), Claim: claim}.Fill(d.fields, &r)
	r.Values = d.data
	return r, err
}
