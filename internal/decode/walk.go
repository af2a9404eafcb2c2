package decode

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// Census counts the parts of a JSON text. A compressed body may have a thousand times as many as it has
// bytes, so whoever makes something of each part counts them first.
type Census struct {
	// Depth is that of the deepest nesting.
	Depth int
	// Items counts what lists and objects hold, and Members what objects alone do.
	Items, Lists, Objects, Members int
	// Crowded counts the members that follow the first few of their objects.
	Crowded int
}

// Count takes the census of a text, which need not be valid. It allocates nothing.
func Count(text []byte) (c Census) {
	const few = 64
	var members [256]int // of the open objects, by depth
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{':
			c.Objects, members[uint8(depth+1)] = c.Objects+1, 0
			depth++
			c.Depth = max(c.Depth, depth)
		case '[':
			c.Lists++
			depth++
			c.Depth = max(c.Depth, depth)
		case ']', '}':
			depth--
		case ',':
			c.Items++
		case ':':
			c.Members++
			if members[uint8(depth)]++; members[uint8(depth)] > few {
				c.Crowded++
			}
		}
	}
	c.Items += c.Lists + c.Objects // the first of each has no comma
	return c
}

const perObject, perMember = 400, 200

// ObjectBytes is about the memory of the text's objects as maps, without their values.
func (c Census) ObjectBytes() int { return perObject*c.Objects + perMember*c.Members }

// ValueBytes is about the memory of the text as slices of numbers, while they grow, and maps.
func (c Census) ValueBytes() int {
	const perItem, perList = 24, 64
	return perItem*c.Items + perList*c.Lists + c.ObjectBytes()
}

// NameBytes is about the memory of only reading the text, which keeps a large object's names to find any repeated.
func (c Census) NameBytes() int { return perMember * c.Crowded }

// Entry is an item of a list or a member of an object, by its place in the text.
type Entry struct {
	Name string // of a member
	// After is the end of what comes before the entry and its comma. The value is text[From:To].
	After, From, To int
}

// Entries walks a list or an object, without copying or keeping anything. It stops at JSON that is not valid.
func Entries(text []byte) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
		open, err := decoder.ReadToken()
		kind := open.Kind()
		if err != nil || kind != '[' && kind != '{' {
			return
		}
		for next := decoder.PeekKind(); next != ']' && next != '}'; next = decoder.PeekKind() {
			entry := Entry{After: int(decoder.InputOffset())}
			if kind == '{' {
				name, err := decoder.ReadToken()
				if err != nil {
					return
				}
				entry.Name = name.String()
			}
			value, err := decoder.ReadValue()
			entry.To = int(decoder.InputOffset())
			entry.From = entry.To - len(value)
			if err != nil || !yield(entry) {
				return
			}
		}
	}
}

// EachMember yields the members of an object as they were written. Anything else has none.
func EachMember(text []byte) iter.Seq2[string, jsontext.Value] { return each(text, '{') }

// EachItem yields the items of a list as they were written. Anything else has none.
func EachItem(text []byte) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		each(text, '[')(func(_ string, item jsontext.Value) bool { return yield(item) })
	}
}

func each(text []byte, kind jsontext.Kind) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if jsontext.Value(text).Kind() == kind {
			Entries(text)(func(e Entry) bool { return yield(e.Name, text[e.From:e.To:e.To]) })
		}
	}
}
