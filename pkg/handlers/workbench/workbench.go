// Package workbench holds the pages that are served beside the API: the workbench and the API's
// reference. They are static, and use only the public API.
package workbench

import (
	"embed"
	"net/http"
)

//go:embed *.html assets
var files embed.FS

// policy lets a page load and call nothing but its own server, and turn no string into markup or code.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Files returns a handler for each of the router's patterns.
func Files() map[string]http.Handler {
	page := func(name string) http.Handler {
		return confined(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, name) }))
	}
	return map[string]http.Handler{
		"/":          page("workbench.html"),
		"/reference": page("reference.html"),
		"/assets/*":  confined(http.FileServerFS(files)),
	}
}

func confined(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		next.ServeHTTP(w, r)
	})
}
