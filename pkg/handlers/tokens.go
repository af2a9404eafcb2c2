package handlers

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	"github.com/chainmill/chainmill/pkg/fault"
)

// Tokens maps the hash of each token to its owner. Looking up a hash takes a time that says nothing
// about the tokens.
type Tokens map[[sha256.Size]byte]string

// ParseTokens reads one "owner token" pair a line. Empty lines and those that start with # are
// skipped. An owner may have several tokens.
func ParseTokens(text string) (Tokens, error) {
	tokens := Tokens{}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		if len(fields) != 2 {
			return nil, fmt.Errorf("line %d is not an owner and a token with a space between them", i+1)
		}
		hash := sha256.Sum256([]byte(fields[1]))
		if other, taken := tokens[hash]; taken {
			return nil, fmt.Errorf("line %d repeats a token of %s", i+1, other)
		}
		tokens[hash] = fields[0]
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("there are no tokens; write one owner and token a line")
	}
	return tokens, nil
}

func (t Tokens) owner(r *http.Request) (string, error) {
	if t == nil {
		return "", nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", fault.New(unauthorized, "this server needs a token; send it in the header Authorization: Bearer TOKEN")
	}
	owner, ok := t[sha256.Sum256([]byte(strings.TrimSpace(token)))]
	if !ok {
		return "", fault.New(unauthorized, "the token is not one of this server's; ask its operator for one")
	}
	return owner, nil
}
