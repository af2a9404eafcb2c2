package export

import (
	"regexp"
	"strings"
)

// A spreadsheet runs a cell that starts with a sign. If it splits lines at another separator than the comma,
// it ignores the quotes around a text, and a cell can start after that separator or a line break.
const (
	signs = "=+@＝＋－＠-"
	// ignored is what a spreadsheet may drop from the start of a cell.
	ignored = `["\pZ\pC]*`
)

var (
	number         = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	afterSeparator = regexp.MustCompile(`((?:^|[;|\t\r\n])` + ignored + `)([` + signs + `])`)
	afterSpace     = regexp.MustCompile(` ` + ignored + `[` + signs + `][^ ]*`)
	// inertWord is an operator or a number in a sentence, as in "a + b" and "normal(0, -1)".
	inertWord = regexp.MustCompile(`^ +([+-]?[\d.]*(e[+-]?\d+)?|=)[,;)\]}]*$`)
)

// defuse puts an apostrophe before each sign with which a formula could start.
func defuse(text string) string {
	if !strings.ContainsAny(text, signs) || number.MatchString(text) {
		return text
	}
	text = afterSeparator.ReplaceAllString(text, "$1'$2")
	return afterSpace.ReplaceAllStringFunc(text, func(word string) string {
		if inertWord.MatchString(word) {
			return word
		}
		start := strings.IndexAny(word, signs)
		return word[:start] + "'" + word[start:]
	})
}
