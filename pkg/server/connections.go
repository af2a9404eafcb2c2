package server

import (
	"container/list"
	"net"
	"net/http"
	"sync"
	"time"
)

// connections bounds a server's open connections. A listener that stops accepting at its limit would
// starve the probes; here a newcomer displaces the connection that has gone longest without a request.
type connections struct {
	most int

	mu      sync.Mutex
	open    map[net.Conn]*list.Element // its place among the waiting, or nil during a request
	waiting list.List                  // of net.Conn, the longest first
}

// spareConnections may wait however many are busy, which gives a probe time to send its request.
const spareConnections = 64

func newConnections(most int) *connections {
	return &connections{most: most, open: map[net.Conn]*list.Element{}}
}

// track is a [http.Server.ConnState]. A connection becomes active only once its headers have arrived.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	if displaced := c.move(conn, state); displaced != nil {
		displaced.Close()
	}
}

func (c *connections) move(conn net.Conn, state http.ConnState) (displaced net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if place := c.open[conn]; place != nil {
		c.waiting.Remove(place)
	}
	switch state {
	case http.StateNew, http.StateIdle:
		c.open[conn] = c.waiting.PushBack(conn)
	case http.StateActive:
		c.open[conn] = nil
	default:
		delete(c.open, conn)
	}
	if state == http.StateNew && len(c.open) > c.most && c.waiting.Len() > spareConnections {
		displaced = c.waiting.Remove(c.waiting.Front()).(net.Conn)
		delete(c.open, displaced)
	}
	return displaced
}

func (c *connections) overfull() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.open)-c.waiting.Len() > c.most
}

// guard keeps the spare connections for the probes and the metrics. It drops any other request past the limit.
func (c *connections) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		monitoring := r.ContentLength == 0 && (r.URL.Path == "/healthz" || r.URL.Path == "/readyz" || r.URL.Path == "/metrics")
		if !monitoring && c.overfull() {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // or net/http would wait for the body
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
}
