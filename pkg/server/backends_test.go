package server_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/chainmill/chainmill/pkg/jobs/cluster/brokertest"
)

// onJetStream is the back end of the servers that start starts.
var onJetStream bool

func runOnEachBackend(m *testing.M) {
	if code := m.Run(); code != 0 {
		os.Exit(code)
	}
	fmt.Println("again, on JetStream")
	onJetStream = true
	m.Run()
}

// localOnly marks a test of the local store's files, of a whole process, or of what no store affects.
func localOnly(t *testing.T) {
	if onJetStream {
		t.Skip("a test of a single server")
	}
}

// drawsPictures marks a test whose time goes on rendering, in one goroutine. The race detector, which runs
// with -short, sees that code in TestEveryPlotInEveryFormat.
func drawsPictures(t *testing.T) {
	localOnly(t)
	if testing.Short() {
		t.Skip("renders many pictures")
	}
}

// onceIfShort marks a long test that uses the store only as quicker ones do.
func onceIfShort(t *testing.T) {
	if testing.Short() {
		localOnly(t)
	}
}

func startBroker(t *testing.T, options *natsserver.Options) *brokertest.Broker {
	t.Helper()
	options.StoreDir = t.TempDir()
	broker, err := brokertest.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Stop)
	return broker
}

// brokers has the URL of the broker that stands in for each data directory.
var brokers sync.Map

// withBackend adds the flags of the back end that is being tested, unless they name one.
func withBackend(t *testing.T, flags []string) []string {
	if !onJetStream || strings.Contains(strings.Join(flags, " "), "--nats-url") {
		return flags
	}
	var dir string
	for _, flag := range flags {
		if strings.HasPrefix(flag, "--data-dir=") {
			dir = flag
		}
	}
	url, ok := brokers.Load(dir)
	if !ok {
		url = startBroker(t, &natsserver.Options{}).URL
		brokers.Store(dir, url)
	}
	return append(flags, fmt.Sprint("--nats-url=", url))
}
