package server_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// harm returns what is left of some stored bytes. Nil removes them.
type harm func(stored []byte) []byte

// harmLargeChunks changes the files of a data directory, or the large messages of the broker that stands in for it.
func (c client) harmLargeChunks(dir string, change harm) {
	url, shared := brokers.Load("--data-dir=" + dir)
	if !shared {
		files, err := filepath.Glob(filepath.Join(dir, "chunks", "*"))
		c.must(err)
		for _, file := range files {
			stored, err := os.ReadFile(file)
			c.must(err)
			if left := change(stored); left == nil {
				c.must(os.Remove(file))
			} else {
				c.must(os.WriteFile(file, left, 0o600))
			}
		}
		return
	}
	conn, err := nats.Connect(url.(string))
	c.must(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	c.must(err)
	chunks, err := js.Stream(c.Context(), "CHAINMILL_CHUNKS")
	c.must(err)
	info, err := chunks.Info(c.Context(), jetstream.WithSubjectFilter(">"))
	c.must(err)
	for subject := range info.State.Subjects {
		piece, err := chunks.GetLastMsgForSubject(c.Context(), subject)
		c.must(err)
		if len(piece.Data) <= 256<<10 {
			continue
		}
		if left := change(piece.Data); left == nil {
			err = chunks.DeleteMsg(c.Context(), piece.Sequence)
		} else {
			_, err = js.Publish(c.Context(), subject, left)
		}
		c.must(err)
	}
}

func TestDamagedDrawsAreNeverServed(t *testing.T) {
	for words, change := range map[string]harm{
		"checksum":  func(stored []byte) []byte { clear(stored[200<<10:][:4096]); return stored },
		"cut short": func(stored []byte) []byte { return stored[:200<<10] },
		"missing":   func([]byte) []byte { return nil },
	} {
		t.Run(words, func(t *testing.T) {
			dir := t.TempDir()
			c := start(t, "--data-dir="+dir, "--log-level=fatal")
			submit := func(request string) string {
				return "/v1/jobs/" + succeeded(c.call("POST /v1/jobs?wait=1m", request)).ID
			}
			fit := submit(normal(walk + `, "seed": 1, "draws": 20000`))
			trials := submit(`{"abs": {"stopping_rule": "fixed", "stimuli": [1, 2],
				"n_sample": 20000, "proposal_sd": 1, "lambda": 1}}`)
			// Of this one's draws, only the sampler's are large.
			small := submit(normal(walk + `, "seed": 1, "draws": 6000`))
			c.harmLargeChunks(dir, change)

			for _, path := range []string{
				fit + "/draws", fit + "/draws?format=csv", fit + "/draws?format=arrow", fit + "/draws?kind=sampler",
				fit + "?include=draws", fit + "/diagnostics", fit + "/summary?quantiles=0.3", fit + "/plots/trace.json",
				small + "/draws?format=stan-csv", trials + "/trials",
			} {
				c.call("GET "+path, "").refusal(http.StatusInternalServerError, words)
			}
			c.call("POST "+fit+"/derived", `{"derived": {"y": "2 * x"}}`).refusal(http.StatusInternalServerError, words)
			more := c.call("POST "+fit+"/continue?wait=1m", `{"draws": 1}`)
			if more.status == http.StatusCreated {
				more.body = decode[struct{ Error json.RawMessage }](more).Error
			}
			if !strings.Contains(string(more.body), words) {
				t.Errorf("continuing gave %.500s", more.body)
			}
			c.call("GET "+fit, "").want(http.StatusOK)
			c.call("DELETE "+fit, "").want(http.StatusNoContent)
		})
	}
}
