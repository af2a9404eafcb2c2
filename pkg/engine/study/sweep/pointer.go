package sweep

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/internal/decode"
	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
	"github.com/chainmill/chainmill/pkg/fault"
)

// draft is a cell's request while its changes are made.
type draft struct {
	fields decode.Members
	data   *data.Set // nil once the data has been replaced, and is among the fields
	claim  func(bytes int) error
	// claimed is by field or member of the data.
	claimed map[string]int
}

func (d *draft) apply(poll model.Poll, c change) error {
	path := slices.Collect(jsontext.Pointer(c.pointer).Tokens())
	if c.pointer == "/data" {
		d.data = nil
	}
	if path[0] == "data" && d.data != nil { // only the member that changes is read
		text, err := d.data.Text(poll, path[1])
		if err == nil {
			text, err = d.changed(text, c, path[1:])
		}
		d.data = d.data.WithText(path[1], text)
		return err
	}
	text, err := d.changed(d.fields[path[0]], c, path)
	if d.fields[path[0]] = text; text == nil {
		delete(d.fields, path[0])
	}
	return err
}

// changed returns the new text of the member at the start of a path, or nil if it is no more.
func (d *draft) changed(text []byte, c change, path []string) ([]byte, error) {
	// Changing a part copies the whole, while the copy before is still there.
	if more := 2*(len(text)+len(c.value)) - d.claimed[path[0]]; len(path) > 1 && more > 0 {
		if err := d.claim(more); err != nil {
			return nil, err
		}
		d.claimed[path[0]] += more
	}
	text, err := replaced(text, path[1:], c.value)
	if err != nil {
		return nil, fault.At(c.pointer, "%.100s cannot be set: %v", c.pointer, err)
	} else if !run.Given(text) {
		return nil, nil
	}
	return text, nil
}

// replaced returns a text with what a path leads to set. It makes objects that are missing, and null removes
// a member. It splices the text, since what lies beside the path may be too large to decode.
func replaced(text []byte, path []string, value []byte) ([]byte, error) {
	from, to, removes := 0, len(text), !run.Given(value)
	splice := func(parts ...[]byte) []byte { return slices.Concat(text[:from], slices.Concat(parts...), text[to:]) }
	for depth, name := range path {
		part, offset := text[from:to], from
		kind := jsontext.Value(part).Kind()
		entry, count, found := find(part, name)
		switch {
		case kind != '[' && kind != '{' && run.Given(part):
			return nil, fmt.Errorf("%.40s has no field %.40q", part, name)
		case kind == '[' && !found:
			return nil, fmt.Errorf("%.40q is not a place in a list of %d, which a pointer counts from 0", name, count)
		case !found && removes:
			return text, nil
		case !found && count == 0:
			return splice(nested(path[depth:], value)), nil
		case !found: // the new member follows the last
			from, to = offset+entry.To, offset+entry.To
			object := nested(path[depth:], value)
			return splice([]byte(","), object[1:len(object)-1]), nil
		case kind == '{' && removes && depth == len(path)-1:
			from, to = offset+entry.After, offset+entry.To
			if count == 0 { // the first member has its comma after it
				to += slices.IndexFunc(text[to:], func(b byte) bool { return b == ',' || b == '}' })
				if text[to] == ',' {
					to++
				}
			}
			return splice(), nil
		}
		from, to = offset+entry.From, offset+entry.To
	}
	if len(path) == 0 {
		return value, nil
	}
	return splice(value), nil
}

// find returns the entry that a pointer's token names and how many come before it, or else the last and
// how many there are.
func find(container []byte, token string) (last decode.Entry, count int, found bool) {
	isList := jsontext.Value(container).Kind() == '['
	place, err := strconv.Atoi(token)
	for entry := range decode.Entries(container) {
		if isList && err == nil && count == place || !isList && entry.Name == token {
			return entry, count, true
		}
		last, count = entry, count+1
	}
	return last, count, false
}

// nested returns the objects that lead along a path to a value.
func nested(path []string, value []byte) (text []byte) {
	for _, name := range path {
		quoted, _ := json.Marshal(name) // a string cannot fail
		text = append(append(append(text, '{'), quoted...), ':')
	}
	return append(append(text, value...), slices.Repeat([]byte("}"), len(path))...)
}
