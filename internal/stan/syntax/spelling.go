package syntax

import (
	"strings"
	"unicode/utf8"
)

// Nearest returns the candidate that word is most likely a misspelling of, or "" if none is close.
// Ties go to the first in alphabetical order, so the order of the candidates does not matter.
func Nearest(word string, candidates []string) string {
	const longestWord = 100
	if len(word) > longestWord {
		return ""
	}
	lower := []rune(strings.ToLower(word))
	best, bestDistance := "", (len(lower)+2)/3
	for _, candidate := range candidates {
		longer := utf8.RuneCountInString(candidate) - len(lower)
		if candidate == word || max(longer, -longer) > bestDistance {
			continue
		}
		d := editDistance(lower, []rune(strings.ToLower(candidate)))
		if d < len(lower) && (d < bestDistance || d == bestDistance && (best == "" || candidate < best)) {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// DidYouMean returns the hint `did you mean "x"?` for the nearest candidate, or "" if none is close.
func DidYouMean(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return `did you mean "` + nearest + `"?`
	}
	return ""
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours (the optimal
// string alignment distance).
func editDistance(a, b []rune) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, current = previous, current, older
		current[0] = i
		for j := 1; j <= len(b); j++ {
			substitution := previous[j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			current[j] = min(previous[j]+1, current[j-1]+1, substitution)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
	}
	return current[len(b)]
}
