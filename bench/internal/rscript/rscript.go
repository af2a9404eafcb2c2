// Package rscript times R code, for comparisons with R's packages.
package rscript

import (
	"bytes"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// Has reports whether R is installed, with a package.
func Has(name string) bool { return exec.Command("Rscript", "-e", "library("+name+")").Run() == nil }

// Seconds runs setup, and then returns the median time of so many evaluations of an expression.
func Seconds(setup, expression string, repeats int) (float64, error) {
	var messages bytes.Buffer
	command := exec.Command("Rscript", "-e", setup, "-e",
		fmt.Sprintf(`cat(median(replicate(%d, system.time(%s)[["elapsed"]])))`, repeats, expression))
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("running R: %w: %s", err, &messages)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}
