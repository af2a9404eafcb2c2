package handlers

import (
	"bytes"
	"encoding/json"
	"net/http"

	"go.uber.org/zap"

	"github.com/chainmill/chainmill/pkg/fault"
)

var statuses = map[fault.Code]int{
	malformed:         http.StatusBadRequest,
	unauthorized:      http.StatusUnauthorized,
	forbidden:         http.StatusForbidden,
	fault.NotFound:    http.StatusNotFound,
	methodNotAllowed:  http.StatusMethodNotAllowed,
	fault.TimedOut:    http.StatusRequestTimeout,
	fault.WrongState:  http.StatusConflict,
	fault.TooLarge:    http.StatusRequestEntityTooLarge,
	fault.Invalid:     http.StatusUnprocessableEntity,
	fault.TooManyJobs: http.StatusTooManyRequests,
	fault.Internal:    http.StatusInternalServerError,
	fault.Unavailable: http.StatusServiceUnavailable,
	fault.StorageFull: http.StatusInsufficientStorage,
}

// problem is a problem document of RFC 9457.
type problem struct {
	Type   string     `json:"type"`
	Title  string     `json:"title"`
	Status int        `json:"status"`
	Code   fault.Code `json:"code"`
	Detail string     `json:"detail"`
	fault.Location
}

func problemOf(refusal *fault.Error) *problem {
	if refusal == nil {
		return nil
	}
	status := statuses[refusal.Code]
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status,
		Code: refusal.Code, Detail: refusal.Message, Location: refusal.Location}
}

func (s *service) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal := fault.Of(err)
	switch refusal.Code {
	case fault.Internal:
		if r.Context().Err() != nil {
			panic(http.ErrAbortHandler) // the caller has left
		}
		s.Log.Error("request failed", zap.String("request", w.Header().Get(requestIDHeader)), zap.Error(err))
	case fault.TooManyJobs, fault.Unavailable:
		w.Header().Set("Retry-After", "1")
	case unauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	body, _ := encode(problemOf(refusal)) // strings and integers always encode
	send(w, statuses[refusal.Code], "application/problem+json", body)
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

// reply sends a value as JSON.
func (c *call) reply(status int, value any) error {
	body, err := encode(value)
	if err != nil {
		return err
	}
	send(c, status, "application/json", body)
	return nil
}
