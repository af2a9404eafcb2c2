// Package brokertest runs a NATS server with JetStream inside the process, on loopback.
package brokertest

import (
	"errors"
	"net"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Broker can be stopped, and started again with the same address and data.
type Broker struct {
	URL     string
	options *server.Options
	server  *server.Server
}

// Start starts a broker with the options, of which StoreDir is required.
func Start(options *server.Options) (*Broker, error) {
	b := &Broker{options: options.Clone()}
	b.options.Host, b.options.Port = "127.0.0.1", server.RANDOM_PORT
	b.options.JetStream, b.options.NoSigs, b.options.NoLog = true, true, true
	if err := b.Resume(); err != nil {
		return nil, err
	}
	b.URL, b.options.Port = b.server.ClientURL(), b.server.Addr().(*net.TCPAddr).Port
	return b, nil
}

// Resume starts a broker that was stopped.
func (b *Broker) Resume() (err error) {
	if b.server, err = server.NewServer(b.options.Clone()); err != nil {
		return err
	}
	b.server.Start()
	if !b.server.ReadyForConnections(30 * time.Second) {
		return errors.New("the broker did not start")
	}
	return nil
}

// Stop stops the broker.
func (b *Broker) Stop() {
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
