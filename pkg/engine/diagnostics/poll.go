package diagnostics

// stretch is the number of draws that a slow pass handles between polls.
const stretch = 1 << 16

// poller is a Summarizer's Poll, for the passes, which return no errors. It may be nil.
type poller func() error

// stopped carries a poll's error up to Summarize.
type stopped struct{ error }

// after polls if n draws, just handled, are enough to have taken a while.
func (poll poller) after(n int) {
	if poll != nil && n >= stretch {
		if err := poll(); err != nil {
			panic(stopped{err})
		}
	}
}

// catchStop, when deferred, turns a poller's panic into *err.
func catchStop(err *error) {
	switch r := recover().(type) {
	case nil:
	case stopped:
		*err = r.error
	default:
		panic(r)
	}
}
