package server_test

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

func (c client) wantDropped(conn net.Conn) {
	c.Helper()
	c.must(conn.SetReadDeadline(time.Now().Add(time.Minute)))
	if text, err := io.ReadAll(conn); len(text) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		c.Errorf("the connection was not dropped: %q, %v", text, err)
	}
}

func TestSilentConnectionsMakeWay(t *testing.T) {
	localOnly(t)
	c := start(t, "--max-connections=80", "--client-timeout=1h")
	j := c.submit(endless(""))
	events := bufio.NewScanner(c.dial("GET %s/events HTTP/1.1\r\nHost: localhost\r\n\r\n", j.path()))
	c.awaitMetric("chainmill_streams_open 1")
	http.DefaultClient.CloseIdleConnections()
	var silent []net.Conn
	for range 100 {
		silent = append(silent, c.dial("GET /healthz HTTP/1.1\r\n"))
	}
	for _, conn := range silent[:21] {
		c.wantDropped(conn)
	}
	c.call("POST "+j.path()+"/cancel", "").want(http.StatusOK)
	for events.Text() != "event: done" {
		if !events.Scan() {
			t.Fatal("the event stream was dropped")
		}
	}
	_, err := io.WriteString(silent[30], "Host: localhost\r\n\r\n")
	c.must(err)
	if line, err := bufio.NewReader(silent[30]).ReadString('\n'); !strings.Contains(line, "200") {
		t.Errorf("a connection within the limit got %q, %v", line, err)
	}
}

func TestProbesPassAFullServer(t *testing.T) {
	localOnly(t)
	c := start(t, "--max-connections=3", "--client-timeout=1h")
	const upload = "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\nExpect: 100-continue\r\n\r\n"
	for range 3 {
		if line, err := bufio.NewReader(c.dial(upload)).ReadString('\n'); !strings.Contains(line, "100") {
			t.Fatalf("an upload within the limit got %q, %v", line, err)
		}
	}
	c.wantDropped(c.dial(upload))
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		if line, err := bufio.NewReader(c.dial("GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path)).ReadString('\n'); !strings.Contains(line, "200") {
			t.Errorf("%s got %q, %v", path, line, err)
		}
	}
}
