package sweep

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// The states of a [Cell].
const (
	Succeeded = "succeeded"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// Cell is the outcome of one run of a sweep.
type Cell struct {
	// Values maps the pointers that were varied to this cell's values.
	Values map[string]json.RawMessage `json:"values"`
	// Replicate counts from 1.
	Replicate int             `json:"replicate"`
	Seed      uint64          `json:"seed"`
	State     string          `json:"state"`
	Result    *run.Result     `json:"result"`
	Warnings  []fault.Warning `json:"warnings"`
	Error     *Failure        `json:"error"`
}

// Report is the member cells of a result.
var Report = run.NewReport[[]Cell]("cells", "")

// GobEncode is the cell's JSON, which has its result's reports.
func (c Cell) GobEncode() ([]byte, error) { return json.Marshal(c) }

// GobDecode implements gob.GobDecoder.
func (c *Cell) GobDecode(text []byte) error { return json.Unmarshal(text, c) }

// Failure is a fault as a cell shows it: with a pointer even if that is empty, and too_large beside its code.
type Failure fault.Error

func (f *Failure) Error() string { return f.Unwrap().Error() }
func (f *Failure) Unwrap() error { return (*fault.Error)(f) }

// MarshalJSON implements json.Marshaler.
func (f *Failure) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		*fault.Error
		Pointer  string `json:"pointer"`
		TooLarge bool   `json:"too_large,omitempty"`
	}{(*fault.Error)(f), f.Pointer, f.Code == fault.TooLarge})
}

func failureOf(err error) *Failure {
	cause, ok := errors.AsType[*fault.Error](err)
	if !ok {
		cause = fault.New(fault.Internal, "%v", err)
	}
	return (*Failure)(cause)
}

// judge reports whether every cell converged, and sums up their failures and warnings.
func judge(cells []Cell) (converged bool, warnings []fault.Warning) {
	converged, warnings = true, []fault.Warning{}
	var failed, warned, codes []string
	var first *Failure
	for i, cell := range cells {
		converged = converged && cell.Result != nil && cell.Result.Converged
		if cell.State == Failed {
			failed, first = append(failed, strconv.Itoa(i+1)), cmp.Or(first, cell.Error)
		}
		if len(cell.Warnings) > 0 {
			warned = append(warned, strconv.Itoa(i+1))
		}
		for _, w := range cell.Warnings {
			if !slices.Contains(codes, w.Code) {
				codes = append(codes, w.Code)
			}
		}
	}
	if first != nil {
		warnings = append(warnings, fault.Warn("failed_cells", "%d of %d cells failed (%s); each has its error. The first: %v.", len(failed), len(cells), fault.List(failed), first))
	}
	if warned != nil {
		warnings = append(warnings, fault.Warn("cell_warnings", "%d of %d cells (%s) have warnings of their own: %s.", len(warned), len(cells), fault.List(warned), fault.List(codes)))
	}
	return converged, warnings
}
