package fault

import (
	"fmt"
	"strings"
)

// Warning says what happened, where, and what to try. It does not stop a run.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Warn returns a warning.
func Warn(code, format string, args ...any) Warning {
	return Warning{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Listed is how many items [List] names.
const Listed = 5

// List joins the first items for a message, as in "a, b and c", and counts the rest.
func List(items []string) string {
	switch n := len(items); {
	case n > Listed:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:Listed], ", "), n-Listed)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}
