package fault

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func TestAFaultKeepsOrMovesItsPlace(t *testing.T) {
	inModel := At("/model/stan", "sigma is %d", -1)
	inModel.Line, inModel.Column = 3, 7
	for want, err := range map[string]error{
		"/model/stan: line 3, column 7: no start: sigma is -1; give one": Explain("no start", fmt.Errorf("wrapped: %w", inModel), "give one"),
		"/start: sigma is -1 (line 3 of the model)":                      Blame("/start", inModel),
		"/model/stan: line 3, column 7: sigma is -1":                     inModel,
	} {
		if err.Error() != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}

func TestOnlyTheRequestsOwnFaultsAreReworded(t *testing.T) {
	for _, err := range []error{context.Canceled, New(Unavailable, "busy"), New(StorageFull, "full")} {
		if _, ok := InRequest(err); ok || !errors.Is(Blame("/start", Explain("a", err, "b")), err) {
			t.Errorf("%v was taken for a fault of the request", err)
		}
	}
	if got := Of(errors.New("a secret path")); got.Code != Internal || got.Message == "a secret path" {
		t.Error(got)
	}
}

func TestListNamesTheFirstFew(t *testing.T) {
	letters := []string{"a", "b", "c", "d", "e", "f", "g"}
	for n, want := range map[int]string{0: "", 1: "a", 3: "a, b and c", 7: "a, b, c, d, e and 2 more"} {
		if got := List(letters[:n]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
