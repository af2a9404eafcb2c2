package jobs

import "github.com/chainmill/chainmill/pkg/fault"

// The names that this package's callers know faults by.
type (
	Code     = fault.Code
	Fault    = fault.Error
	Location = fault.Location
)

// The codes.
const (
	Invalid     = fault.Invalid
	NotFound    = fault.NotFound
	WrongState  = fault.WrongState
	TooLarge    = fault.TooLarge
	TooManyJobs = fault.TooManyJobs
	Unavailable = fault.Unavailable
	TimedOut    = fault.TimedOut
	StorageFull = fault.StorageFull
	Internal    = fault.Internal
)

// Faultf is [fault.New].
func Faultf(code Code, format string, args ...any) *Fault { return fault.New(code, format, args...) }

// FaultOf is [fault.Of].
func FaultOf(err error) *Fault { return fault.Of(err) }
