package handlers

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
)

const (
	// Draws hold too few repeats to be worth a search for them.
	forDraws = gzip.HuffmanOnly
	forPlots = gzip.BestSpeed
)

// compressed sends a handler's reply with gzip to a caller who accepts that.
func compressed(level int, handle handler) handler {
	// The options are constants, which cannot fail.
	compressing, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(level), gzhttp.EnableZstd(false),
		gzhttp.ContentTypes([]string{"application/json", "application/vnd.apache.arrow.stream", "application/zip", "image/svg+xml", "text/csv"}))
	return func(c *call) (err error) {
		compressing(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			inner := *c
			inner.ResponseWriter = w
			err = handle(&inner)
		})).ServeHTTP(c.ResponseWriter, c.request)
		return err
	}
}
