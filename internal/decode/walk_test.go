package decode

import (
	"fmt"
	"testing"
)

func TestCountSkipsStrings(t *testing.T) {
	got := Count([]byte(`{"a": [1, 2, {"b\"[{,:": "\\"}], "c": 3}`))
	if want := (Census{Depth: 3, Items: 6, Lists: 1, Objects: 2, Members: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWalksYieldWhatWasWritten(t *testing.T) {
	got := ""
	for _, text := range []string{` [1.0, {"a": [ ]} ] `, `{"x\u0079": null, "z": [2]}`, `3`, `[4, oops]`} {
		for item := range EachItem([]byte(text)) {
			got += fmt.Sprintf("%s;", item)
		}
		for name, value := range EachMember([]byte(text)) {
			got += fmt.Sprintf("%s=%s;", name, value)
		}
	}
	if want := `1.0;{"a": [ ]};xy=null;z=[2];4;`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
