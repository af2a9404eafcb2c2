package bind

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/chainmill/chainmill/pkg/engine/model"
	"github.com/chainmill/chainmill/pkg/fault"
)

// CheckSweep refuses labels whose order one of a sweep's models needs, since all get the data that was
// made for the request's own. Every other fault is left to the sweep.
func CheckSweep(poll model.Poll, sweep []byte, base model.Spec, in Input, limits model.Limits) error {
	texts := []string{"/model", "/model/stan", "/model/likelihood", "/model/log_density", "/model/density"}
	decoder, seen := jsontext.NewDecoder(bytes.NewBuffer(sweep)), map[string]bool{}
	pointer, depth := "", 0 // of the change that is being read
	for {
		if err := poll(); err != nil {
			return err
		}
		if kind := decoder.PeekKind(); pointer == "" || kind != '"' && kind != '{' {
			token, err := decoder.ReadToken()
			if err != nil {
				return nil // the end, or the sweep's to refuse
			}
			if token.Kind() == '"' && slices.Contains(texts, token.String()) {
				pointer, depth = token.String(), decoder.StackDepth()
			} else if decoder.StackDepth() <= depth {
				pointer = ""
			}
			continue
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return nil
		}
		spec, change := model.Spec{}, string(value)
		if field, within := strings.CutPrefix(pointer, "/model/"); within {
			spec, change = base, `{"`+field+`":`+change+"}"
		}
		if decoder.StackDepth() == depth {
			pointer = ""
		}
		if seen[change] || json.Unmarshal([]byte(change), &spec) != nil {
			continue
		}
		seen[change] = true
		program, err := model.Parse(poll, spec, nil, limits)
		if err == nil {
			_, err = Data(poll, program, in, limits)
		}
		if refusal, ok := fault.InRequest(err); ok && strings.HasPrefix(refusal.Pointer, "/levels") {
			return fault.Explain("in a model of the sweep", err, "")
		}
	}
}
