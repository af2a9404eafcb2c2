package engine

import (
	"fmt"
	"strconv"
	"strings"
)

// listed is how many items a message names.
const listed = 5

func list(items []string) string {
	switch n := len(items); {
	case n > listed:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:listed], ", "), n-listed)
	case n > 1:
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}

func chainList(chains []int) string {
	numbers := make([]string, len(chains))
	for i, chain := range chains[:min(len(chains), listed)] {
		numbers[i] = strconv.Itoa(chain + 1)
	}
	if len(chains) == 1 {
		return "chain " + numbers[0]
	}
	return "chains " + list(numbers)
}
