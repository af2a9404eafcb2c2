// Command server runs Chainmill. Its flags are listed by --help.
package main

import "github.com/chainmill/chainmill/pkg/server"

func main() { server.Run() }
