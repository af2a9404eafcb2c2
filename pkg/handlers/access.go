package handlers

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/chainmill/chainmill/pkg/jobs"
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
		return "", jobs.Faultf(unauthorized, "this server needs a token; send it in the header Authorization: Bearer TOKEN")
	}
	owner, ok := t[sha256.Sum256([]byte(strings.TrimSpace(token)))]
	if !ok {
		return "", jobs.Faultf(unauthorized, "the token is not one of this server's; ask its operator for one")
	}
	return owner, nil
}

// guard keeps web pages from using the server through a visitor's browser: by a cross-site request,
// or by a name of their own that they point at the loopback address. The listed origins are let in.
func (s *service) guard() (func(http.Handler) http.Handler, error) {
	sameOrigin := http.NewCrossOriginProtection()
	for _, origin := range s.Origins {
		if err := sameOrigin.AddTrustedOrigin(origin); err != nil {
			return nil, fmt.Errorf("--cors-origin: %w", err)
		}
	}
	sharing := cors.New(cors.Options{
		AllowOriginFunc: func(origin string) bool { return slices.Contains(s.Origins, origin) },
		AllowedMethods:  []string{http.MethodGet, http.MethodPost, http.MethodDelete},
		AllowedHeaders:  []string{"Authorization", "Content-Type", "Content-Encoding", "Cache-Control", "Last-Event-ID", keyHeader},
		ExposedHeaders:  []string{"Location", "Retry-After", "Content-Disposition", requestIDHeader},
		MaxAge:          600,
	})
	return func(next http.Handler) http.Handler {
		return sharing.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			switch {
			case s.LoopbackOnly && !isLoopback(r.Host):
				s.refuse(w, r, jobs.Faultf(forbidden, "this server answers only to localhost and loopback addresses, not to the host %.100q", r.Host))
			case sameOrigin.Check(asChange(r)) != nil:
				s.refuse(w, r, jobs.Faultf(forbidden, "this server takes no requests from pages of other sites, unless --cors-origin lists them"))
			default:
				next.ServeHTTP(w, r)
			}
		}))
	}, nil
}

// asChange presents a page's read as a POST, since reads cost work too and the library lets them all
// pass. A link that the visitor follows stays as it is. An image has its origin only in Referer.
func asChange(r *http.Request) *http.Request {
	if r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") == "document" {
		return r
	}
	change := r.Clone(r.Context())
	change.Method = http.MethodPost
	if page, err := url.Parse(r.Referer()); err == nil && page.Host != "" && r.Header.Get("Origin") == "" && r.Header.Get("Sec-Fetch-Site") != "" {
		change.Header.Set("Origin", page.Scheme+"://"+page.Host)
	}
	return change
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}
