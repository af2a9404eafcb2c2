package engine_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/chainmill/chainmill/internal/enginetest"
	"github.com/chainmill/chainmill/pkg/engine"
)

func TestAColumnsNameIsBoundedWithItsIndices(t *testing.T) {
	name := func(n int) string { return strings.Repeat("x", n) }
	for declaration, length := range map[string]int{
		"vector[50000] " + name(100_000):                   100_007,
		"vector[10] " + name(253):                          257,
		"array[" + strings.Repeat("1,", 200) + "2] real x": 404,
		"array[2] tuple(real, matrix[10, 1]) " + name(246): 257,
		"array[2] tuple(real, matrix[10, 1]) " + name(245): 0,
		"array[0] tuple(real, real) x; real " + name(256):  0,
	} {
		request := Request(t, Stan("generated quantities { "+declaration+"; }"))
		_, err := engine.Prepare(t.Context(), request, engine.Workers(1))
		if length > 0 {
			WantRefusal(t, err, "/model/stan", fmt.Sprintf("a name of %d bytes", length))
		} else if err != nil {
			t.Error(err)
		}
	}
}
