package handlers

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
)

// Digits hold few repeats, so the quickest level loses little. The options are constants, which cannot fail.
var compressing, _ = gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false),
	gzhttp.ContentTypes([]string{"application/json", "application/vnd.apache.arrow.stream", "application/zip", "image/svg+xml", "text/csv"}))

// compressed sends a handler's reply with gzip to a caller who accepts that.
func compressed(handle handler) handler {
	return func(c *call) (err error) {
		compressing(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			inner := *c
			inner.ResponseWriter = w
			err = handle(&inner)
		})).ServeHTTP(c.ResponseWriter, c.request)
		return err
	}
}
