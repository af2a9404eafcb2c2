// Command cluster checks that a cluster survives its faults, and times it. It starts brokers and
// replicas as processes of its own, on loopback, and ends only those.
package main

import (
	"fmt"
	"os"

	"github.com/alecthomas/kong"
	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/chainmill/chainmill/pkg/server"
)

// roleVariable makes this program one of its own child processes.
const roleVariable = "BENCH_CLUSTER_ROLE"

func main() {
	switch os.Getenv(roleVariable) {
	case "replica":
		server.Run()
	case "broker":
		if err := runBroker(os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	default:
		ctx := kong.Parse(&struct {
			Faults faults `cmd:"" help:"Kill replicas and brokers under load, and compare every job with a single server's."`
			Stops  stops  `cmd:"" help:"Stop each of three broker nodes in turn, under a job, and watch the replicas."`
			Full   full   `cmd:"" help:"Fill a JetStream of three nodes, and make room again."`
			Speed  speed  `cmd:"" help:"Time a sweep on one replica and on two, and a small job with and without the broker."`
		}{})
		ctx.FatalIfErrorf(ctx.Run())
	}
}

func runBroker(config string) error {
	options, err := natsserver.ProcessConfigFile(config)
	if err != nil {
		return err
	}
	broker, err := natsserver.NewServer(options)
	if err != nil {
		return err
	}
	broker.Start()
	fmt.Println("started")
	broker.WaitForShutdown()
	return nil
}
