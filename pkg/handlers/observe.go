package handlers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"
)

const (
	// statusAbandoned stands in logs and metrics for a reply that was never sent, as it does in nginx.
	statusAbandoned = 499
)

// record is what a route adds to its request's log line.
type record struct {
	operation, owner string
	private          bool
}

type recordKey struct{}

func recordOf(r *http.Request) *record { return r.Context().Value(recordKey{}).(*record) }

// observe gives each request an id, a pace, a log line and a place in the metrics. The line has no
// query and no header, so that no token or data can reach the log.
func (s *service) observe() func(http.Handler) http.Handler {
	durations := promauto.With(s.Metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name: "chainmill_http_request_duration_seconds", Help: "Time to answer a request, with any wait that it asked for.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
	}, []string{"operation", "code"})
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			began, id, noted := time.Now(), uuid.NewString(), &record{operation: "other"}
			w.Header().Set(requestIDHeader, id)
			r = r.WithContext(context.WithValue(r.Context(), recordKey{}, noted))
			reply := &pacedReply{ResponseWriter: w, timeout: s.ClientTimeout}
			if r.ContentLength != 0 {
				body := &pacedBody{ReadCloser: r.Body, controller: http.NewResponseController(w), timeout: s.ClientTimeout}
				body.extend()
				r.Body = body
			}
			defer func() {
				status, took, level := cmp.Or(reply.status, statusAbandoned), time.Since(began), zap.DebugLevel
				durations.WithLabelValues(noted.operation, strconv.Itoa(status)).Observe(took.Seconds())
				if noted.private || status >= http.StatusBadRequest {
					level = zap.InfoLevel
				}
				s.Log.Log(level, "request", zap.String("request", id), zap.String("operation", noted.operation), zap.Int("status", status),
					zap.Duration("seconds", took), zap.String("owner", noted.owner), jobField(w, r))
			}()
			defer s.contain(reply, r)
			next.ServeHTTP(reply, r)
		})
	}
}

// jobField names the job that a request made or asked about.
func jobField(w http.ResponseWriter, r *http.Request) zap.Field {
	id := path.Base(cmp.Or(w.Header().Get("Location"), chi.URLParam(r, "id")))
	if uuid.Validate(id) != nil {
		return zap.Skip()
	}
	return zap.String("job", id)
}

// contain, when deferred, answers for a handler that panics before it has begun its reply.
func (s *service) contain(w *pacedReply, r *http.Request) {
	switch cause := recover(); {
	case cause == nil:
	case cause == any(http.ErrAbortHandler) || w.status != 0:
		panic(cause)
	default:
		s.refuse(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	}
}
