package handlers

import "github.com/chainmill/chainmill/pkg/fault"

// The faults that only HTTP has.
const (
	malformed        fault.Code = "malformed"
	unauthorized     fault.Code = "unauthorized"
	forbidden        fault.Code = "forbidden"
	methodNotAllowed fault.Code = "method_not_allowed"
)

const (
	requestIDHeader = "X-Request-Id"
	keyHeader       = "Idempotency-Key"
)
