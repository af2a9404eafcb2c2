package handlers

import (
	"bytes"
	"encoding/json"
	"net/http"

	"go.uber.org/zap"

	"github.com/chainmill/chainmill/internal/decode"
	"github.com/chainmill/chainmill/pkg/jobs"
)

// The faults that only HTTP has.
const (
	malformed        jobs.Code = "malformed"
	unauthorized     jobs.Code = "unauthorized"
	forbidden        jobs.Code = "forbidden"
	methodNotAllowed jobs.Code = "method_not_allowed"
)

var statuses = map[jobs.Code]int{
	malformed:        http.StatusBadRequest,
	unauthorized:     http.StatusUnauthorized,
	forbidden:        http.StatusForbidden,
	jobs.NotFound:    http.StatusNotFound,
	methodNotAllowed: http.StatusMethodNotAllowed,
	jobs.TimedOut:    http.StatusRequestTimeout,
	jobs.WrongState:  http.StatusConflict,
	jobs.TooLarge:    http.StatusRequestEntityTooLarge,
	jobs.Invalid:     http.StatusUnprocessableEntity,
	jobs.TooManyJobs: http.StatusTooManyRequests,
	jobs.Internal:    http.StatusInternalServerError,
	jobs.Unavailable: http.StatusServiceUnavailable,
	jobs.StorageFull: http.StatusInsufficientStorage,
}

// problem is a problem document of RFC 9457.
type problem struct {
	Type   string    `json:"type"`
	Title  string    `json:"title"`
	Status int       `json:"status"`
	Code   jobs.Code `json:"code"`
	Detail string    `json:"detail"`
	jobs.Location
}

func problemOf(fault *jobs.Fault) *problem {
	if fault == nil {
		return nil
	}
	status := statuses[fault.Code]
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status,
		Code: fault.Code, Detail: fault.Message, Location: fault.Location}
}

func (s *service) refuse(w http.ResponseWriter, r *http.Request, err error) {
	fault := jobs.FaultOf(err)
	switch fault.Code {
	case jobs.Internal:
		if r.Context().Err() != nil {
			panic(http.ErrAbortHandler) // the caller has left
		}
		s.Log.Error("request failed", zap.String("request", w.Header().Get(requestIDHeader)), zap.Error(err))
	case jobs.TooManyJobs, jobs.Unavailable:
		w.Header().Set("Retry-After", "1")
	case unauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	body, _ := encode(problemOf(fault)) // strings and integers always encode
	send(w, statuses[fault.Code], "application/problem+json", body)
}

// encode returns one line of JSON, with its line feed.
func encode(value any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return body.Bytes(), err
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only if the caller has left
}

// unknown refuses a name, with the nearest valid one.
var unknown = decode.Unknown
