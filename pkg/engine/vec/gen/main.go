// Command gen writes the assembly and the polynomials of package vec. Each kernel is described once,
// over a shape that says how many lanes and registers it works on.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

// asm collects the file.
var asm = build.NewContext()

func main() {
	machine()
	sliceKernels()
	matrixKernels()
	constantPool()
	if err := write("../kernels_amd64.s"); err != nil {
		log.Fatal(err)
	}
	if err := writePolynomials("../polynomials.go"); err != nil {
		log.Fatal(err)
	}
}

var (
	// avo cannot spill, and would hand out registers that AVX2 lacks.
	highRegister = regexp.MustCompile(`\b[XYZ](1[6-9]|[23]\d)\b`)
	// avo prints every function as a member of the package.
	localFunction = regexp.MustCompile(`(?m)^// func \w+<>.*\n(?:// Requires.*\n)?TEXT ·`)
)

func write(path string) error {
	file, err := asm.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	crowded := map[string]bool{}
	for _, f := range file.Functions() {
		f.Nodes = slices.DeleteFunc(f.Nodes, isSelfMove)
		for _, in := range f.Instructions() {
			for _, op := range in.Operands {
				if highRegister.MatchString(op.Asm()) && !strings.Contains(f.Name, "AVX512") {
					crowded[f.Name] = true
				}
			}
		}
	}
	if len(crowded) > 0 {
		return fmt.Errorf("more than 16 vector registers in %v", slices.Sorted(maps.Keys(crowded)))
	}
	text, err := printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file)
	if err != nil {
		return err
	}
	text = localFunction.ReplaceAll(text, []byte("TEXT "))
	return os.WriteFile(path, text, 0o644)
}

func isSelfMove(node ir.Node) bool {
	in, ok := node.(*ir.Instruction)
	return ok && in.Opcode == "VMOVAPD" && in.Operands[0].Asm() == in.Operands[1].Asm()
}
