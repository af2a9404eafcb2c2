// Package brokertest runs a NATS server with JetStream inside the process, on loopback.
package brokertest

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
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

// StartCluster starts a JetStream of several nodes, each with a folder of its own in StoreDir.
func StartCluster(nodes int, options *server.Options) (brokers []*Broker, err error) {
	routes, err := freeRoutes(nodes)
	if err != nil {
		return nil, err
	}
	for i, route := range routes {
		node := options.Clone()
		node.ServerName, node.Routes = fmt.Sprint("node", i), routes
		node.StoreDir = filepath.Join(options.StoreDir, node.ServerName)
		node.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1"}
		node.Cluster.Port, _ = strconv.Atoi(route.Port())
		broker, err := Start(node)
		if err != nil {
			return brokers, err
		}
		brokers = append(brokers, broker)
	}
	hasLeader := func(b *Broker) bool {
		return b.server.JetStreamIsLeader() && len(b.server.JetStreamClusterPeers()) == nodes
	}
	deadline := time.Now().Add(time.Minute)
	for !slices.ContainsFunc(brokers, hasLeader) {
		time.Sleep(20 * time.Millisecond)
		if time.Now().After(deadline) {
			return brokers, errors.New("the nodes elected no leader")
		}
	}
	return brokers, nil
}

func freeRoutes(n int) (routes []*url.URL, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		routes = append(routes, &url.URL{Scheme: "nats", Host: listener.Addr().String()})
	}
	return routes, nil
}
