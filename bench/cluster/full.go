package main

import (
	"errors"
	"fmt"
	"net/http"
)

type full struct{}

// Run leaves --max-storage at its default, far above what the broker has.
func (*full) Run() (err error) {
	s, err := newSite(3, "max_file_store: 32MB")
	if err != nil {
		return err
	}
	defer func() { s.close(err) }()
	replicas, err := s.replicas(2)
	if err != nil {
		return err
	}
	const request = `{"model": {"distribution": "normal", "params": {"mean": 0, "sd": 1}}, "draws": 20000}`
	var stored []job
	for {
		j, err := replicas[len(stored)%2].run(request, "")
		if r, ok := errors.AsType[refusal](err); ok && r.status == http.StatusInsufficientStorage && len(stored) > 2 {
			break
		} else if err != nil {
			return err
		}
		stored = append(stored, j)
	}

	late, err := s.replicas(1)
	if err != nil {
		return fmt.Errorf("starting on the full broker: %w", err)
	}
	err = errors.Join(
		replicas[0].call(http.MethodGet, "/readyz", "", "", nil),
		late[0].call(http.MethodGet, "/v1/jobs/"+stored[0].ID+"/draws", "", "", nil),
		late[0].call(http.MethodDelete, "/v1/jobs/"+stored[0].ID, "", "", nil),
		replicas[1].call(http.MethodDelete, "/v1/jobs/"+stored[1].ID, "", "", nil),
	)
	if err != nil {
		return fmt.Errorf("on the full broker: %w", err)
	}
	_, err = replicas[0].run(request, "")
	if err == nil {
		fmt.Printf("507 after %d jobs; the replicas stayed ready, and after two deletions the next job succeeded\n",
			len(stored))
	}
	return err
}
