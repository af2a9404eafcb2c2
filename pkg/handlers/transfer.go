package handlers

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/chainmill/chainmill/pkg/fault"
	"github.com/chainmill/chainmill/pkg/jobs"
)

const (
	// stretch is how much a client must send or take within each ClientTimeout.
	stretch = 256 << 10
	// bodyCopies is how many times over a body is in memory while it is read and split into fields.
	bodyCopies = 3
)

// pacedReply drops a client that stops reading, and notes the status.
type pacedReply struct {
	http.ResponseWriter
	timeout time.Duration
	status  int
}

func (w *pacedReply) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *pacedReply) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *pacedReply) Write(p []byte) (written int, err error) {
	if w.status == 0 {
		w.status = http.StatusOK
	}
	for part := range slices.Chunk(p, stretch) {
		// A deadline cannot be set on a closed connection, which the write then reports.
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(w.timeout))
		n, err := w.ResponseWriter.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// pacedBody drops a client that stops sending. At the body's end net/http lifts the deadline.
type pacedBody struct {
	io.ReadCloser
	controller *http.ResponseController
	timeout    time.Duration
	due        int // bytes, by the deadline
}

func (b *pacedBody) extend() {
	b.due = stretch
	_ = b.controller.SetReadDeadline(time.Now().Add(b.timeout))
}

func (b *pacedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.due -= n; err == nil && b.due <= 0 {
		b.extend()
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fault.New(fault.TimedOut, "the body came too slowly: less than %d KiB in %s; send it again, or raise --client-timeout", stretch>>10, b.timeout)
	}
	return n, err
}

// boundedBody counts what is read against the limit and, if it has one, a lease.
type boundedBody struct {
	io.ReadCloser
	read, limit int64
	lease       *jobs.Lease
	err         error // stays, since parsers read on after an error
}

func (b *boundedBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	n, err = b.ReadCloser.Read(p)
	if b.read += int64(n); b.read > b.limit {
		b.err = bodyTooLarge(b.limit)
	} else if b.lease != nil {
		b.err = b.lease.Grow(bodyCopies * int64(n))
	}
	if b.err != nil {
		return 0, b.err
	}
	return n, err
}

func bodyTooLarge(limit int64) error {
	return fault.New(fault.TooLarge, "the body is over the limit of %d MiB, which applies after decompression; send less, or raise --max-body", limit>>20)
}

// openBody makes the request's body read as it was before compression, and within the limits.
func (s *service) openBody(c *call) error {
	r := c.request
	if r.ContentLength > s.MaxBody {
		return bodyTooLarge(s.MaxBody)
	}
	body := r.Body
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		plain, err := gzip.NewReader(&boundedBody{ReadCloser: body, limit: s.MaxBody})
		if err != nil {
			return fault.New(malformed, "the body cannot be read as gzip: %v", err)
		}
		body = plain
	default:
		return fault.New(malformed, "the body has the encoding %.20q; send it with gzip or uncompressed", encoding)
	}
	r.Body = &boundedBody{ReadCloser: body, limit: s.MaxBody, lease: c.lease}
	return nil
}
