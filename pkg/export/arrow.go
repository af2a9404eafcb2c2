package export

import (
	"bufio"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/chainmill/chainmill/pkg/fit"
)

// Arrow writes an Arrow IPC stream with the columns of [CSV], and a batch for each block.
func Arrow(w io.Writer, s fit.Selection) error {
	var fields []arrow.Field
	for i, name := range header(s) {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64})
		if i < len(indexColumns) {
			fields[i].Type = arrow.PrimitiveTypes.Int32
		}
	}
	schema := arrow.NewSchema(fields, nil)
	// The writer sends each column by itself.
	buffered := bufio.NewWriterSize(w, flushSize)
	writer := ipc.NewWriter(buffered, ipc.WithSchema(schema))
	var indices [len(indexColumns)][]int32
	err := eachBlock(s, func(b block) error {
		columns := make([]arrow.Array, 0, len(fields))
		add := func(bytes []byte) {
			buffers := []*memory.Buffer{nil, memory.NewBufferBytes(bytes)}
			data := array.NewData(fields[len(columns)].Type, b.rows, buffers, nil, 0, 0)
			columns = append(columns, array.MakeFromData(data))
		}
		for i := range indices {
			indices[i] = indices[i][:0]
			for row := range b.rows {
				indices[i] = append(indices[i], int32(b.indices(row)[i]))
			}
			add(arrow.Int32Traits.CastToBytes(indices[i]))
		}
		for _, column := range b.columns {
			add(arrow.Float64Traits.CastToBytes(column))
		}
		return writer.Write(array.NewRecordBatch(schema, columns, int64(b.rows)))
	})
	if err != nil {
		return err
	}
	return errors.Join(writer.Close(), buffered.Flush())
}
