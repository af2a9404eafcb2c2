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
	return Warning{Code: code, Message: Bounded(fmt.Sprintf(format, args...))}
}

// Messages quote what users wrote, and are stored, repeated for each cell and listed with their jobs.
const longestWord, longestMessage, longestPointer = 300, 3000, 1100

// Bounded returns a message with its overlong words shortened, and then the whole of it if need be.
// [New] and [Warn] apply it, so that no caller has to.
func Bounded(message string) string {
	if len(message) <= longestWord {
		return message
	}
	var bounded strings.Builder
	for word := range strings.SplitAfterSeq(message, " ") {
		bounded.WriteString(Shorten(word, longestWord))
	}
	return Shorten(bounded.String(), longestMessage)
}

// Shorten leaves out the middle of a text that has more than so many bytes. The end of a name has its
// indices, and that of a message its remedy.
func Shorten(text string, most int) string {
	const gap = "..."
	if len(text) <= most {
		return text
	}
	half := (most - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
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
