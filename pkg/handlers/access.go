package handlers

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/chainmill/chainmill/pkg/fault"
)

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
				s.refuse(w, r, fault.New(forbidden, "this server answers only to localhost and loopback addresses, not to the host %.100q", r.Host))
			case sameOrigin.Check(asChange(r)) != nil:
				s.refuse(w, r, fault.New(forbidden, "this server takes no requests from pages of other sites, unless --cors-origin lists them"))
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
