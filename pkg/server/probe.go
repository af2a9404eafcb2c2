package server

import (
	"fmt"
	"net"
	"net/http"
	"time"
)

// probe asks the server at an address whether it is ready. An image without a shell has no other way.
func probe(addr string) error {
	address, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return fmt.Errorf("--addr: %w", err)
	}
	if address.IP == nil || address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	direct := http.Client{Transport: &http.Transport{}, Timeout: 4 * time.Second} // past any proxy
	response, err := direct.Get("http://" + address.String() + "/readyz")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answers %s", response.Status)
	}
	return nil
}
