package cluster

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go"
)

// request makes a call of another replica. Such calls are not stored, and may be lost.
func request[Answer any](ctx context.Context, conn *nats.Conn, subject string, call any) (answer Answer, err error) {
	body, err := json.Marshal(call)
	if err != nil {
		return answer, err
	}
	reply, err := conn.RequestWithContext(ctx, subject, body)
	if err == nil {
		err = json.Unmarshal(reply.Data, &answer)
	}
	return answer, err
}

// answering is the other end of request. A caller that gets no answer times out.
func answering[Call, Answer any](answer func(Call) Answer) nats.MsgHandler {
	return func(message *nats.Msg) {
		var call Call
		if json.Unmarshal(message.Data, &call) == nil {
			if body, err := json.Marshal(answer(call)); err == nil {
				_ = message.Respond(body)
			}
		}
	}
}
