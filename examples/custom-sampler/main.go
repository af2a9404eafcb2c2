// Command custom-sampler is the whole Chainmill service, with one more sampler.
package main

import "github.com/chainmill/chainmill/pkg/server"

func main() { server.Run() }
