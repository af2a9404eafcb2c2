package sweep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/pkg/engine/data"
	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/engine/run"
)

// setMember sets what a path leads to. It makes objects that are missing, and null removes a member.
func setMember(object map[string]json.RawMessage, path []string, value json.RawMessage) (err error) {
	name := path[0]
	if len(path) > 1 && !run.Given(value) && !run.Given(object[name]) {
		return nil
	}
	if object[name], err = replaced(object[name], path[1:], value); !run.Given(object[name]) {
		delete(object, name)
	}
	return err
}

// setDatum is setMember for data. It reads only the member that it changes.
func setDatum(poll model.Poll, set *data.Set, path []string, value json.RawMessage) (*data.Set, error) {
	name := path[0]
	old, err := set.Text(poll, name)
	if err != nil {
		return nil, err
	}
	object := map[string]json.RawMessage{name: old}
	if err := setMember(object, path, value); err != nil {
		return nil, err
	}
	return set.WithText(name, object[name]), nil
}

func replaced(old json.RawMessage, path []string, value json.RawMessage) (_ json.RawMessage, err error) {
	if len(path) == 0 {
		return value, nil
	}
	switch kind := jsontext.Value(old).Kind(); {
	case kind == '[':
		var items []json.RawMessage
		if err := json.Unmarshal(old, &items); err != nil {
			return nil, err
		}
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(items) {
			return nil, fmt.Errorf("%.40q is not a place in a list of %d, which a pointer counts from 0", path[0], len(items))
		}
		if items[i], err = replaced(items[i], path[1:], value); err != nil {
			return nil, err
		}
		return json.Marshal(items)
	case kind == '{' || !run.Given(old):
		object := map[string]json.RawMessage{}
		if kind == '{' {
			err = json.Unmarshal(old, &object)
		}
		if err = cmp.Or(err, setMember(object, path, value)); err != nil {
			return nil, err
		}
		return json.Marshal(object)
	}
	return nil, fmt.Errorf("%.40s has no field %.40q", old, path[0])
}
