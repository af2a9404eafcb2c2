package handlers

import (
	"bufio"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// writeArrow writes an Arrow IPC stream with the columns of writeCSV, and a batch for each block.
func (s selection) writeArrow(w io.Writer) error {
	var fields []arrow.Field
	for i, name := range s.header() {
		if fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float64}); i < len(indexColumns) {
			fields[i].Type = arrow.PrimitiveTypes.Int32
		}
	}
	schema := arrow.NewSchema(fields, nil)
	// The writer sends each column by itself.
	buffered := bufio.NewWriterSize(w, flushSize)
	writer := ipc.NewWriter(buffered, ipc.WithSchema(schema))
	var indices [len(indexColumns)][]int32
	err := s.eachBlock(func(b block) error {
		columns := make([]arrow.Array, 0, len(fields))
		add := func(bytes []byte) {
			data := array.NewData(fields[len(columns)].Type, b.rows, []*memory.Buffer{nil, memory.NewBufferBytes(bytes)}, nil, 0, 0)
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
