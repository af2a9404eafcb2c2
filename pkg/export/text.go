package export

import (
	"io"
	"math"
	"strconv"
)

// flushSize is how much text is gathered for one write.
const flushSize = 1 << 16

// text gathers output and passes it on in large pieces.
type text struct {
	to     io.Writer
	buffer []byte
}

func (t *text) flushIfFull() error {
	if len(t.buffer) < flushSize {
		return nil
	}
	return t.flush()
}

func (t *text) flush() error {
	_, err := t.to.Write(t.buffer)
	t.buffer = t.buffer[:0]
	return err
}

// appendNumber writes the shortest digits that read back as x. Non-finite values go between quotes.
func appendNumber(dst []byte, x float64, quote string) []byte {
	word := "NaN"
	switch whole := int64(x); {
	case float64(whole) == x && whole != 0 && math.Abs(x) < 1e15:
		return strconv.AppendInt(dst, whole, 10)
	case math.IsInf(x, 1):
		word = "Infinity"
	case math.IsInf(x, -1):
		word = "-Infinity"
	case !math.IsNaN(x):
		return strconv.AppendFloat(dst, x, 'g', -1, 64)
	}
	return append(append(append(dst, quote...), word...), quote...)
}
