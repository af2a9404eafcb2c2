// Command custom-method is the service with one more method, importance sampling.
package main

import "github.com/chainmill/chainmill/pkg/server"

func main() { server.Run() }
