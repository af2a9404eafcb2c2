package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// cancel cancels a job on a disk that something else has filled, and then either makes room or kills the server.
func (c *command) cancel(string) error {
	if c.SmallDisk == "" {
		fmt.Println("skipped: it needs --small-disk")
		return nil
	}
	err := errors.Join(c.cancelWhenFull(false), c.cancelWhenFull(true))
	if err == nil {
		fmt.Println("a cancellation on the full disk held after a kill, and kept its draws once there was room")
	}
	return err
}

func (c *command) cancelWhenFull(kill bool) error {
	dir, err := os.MkdirTemp(c.SmallDisk, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	p, err := start(dir, c.Server)
	if err != nil {
		return err
	}
	defer p.kill()
	job, err := p.submit("?wait=2s", walk(`"chains": 1, "draws": 400000, "thin": 2000`))
	if err != nil {
		return err
	}
	filler := filepath.Join(dir, "filler")
	if os.WriteFile(filler, make([]byte, 256<<20), 0o600) == nil {
		return errors.New("the disk is too large to fill")
	}
	err = p.Call(http.MethodPost, "/v1/jobs/"+job.ID+"/cancel", nil, &job)
	if err != nil || job.State != "cancelled" {
		return errors.Join(err, fmt.Errorf("the job is %s", job.State))
	}
	if kill {
		p.kill()
		p, err = start(dir, c.Server)
		if err != nil {
			return err
		}
		defer p.kill()
	} else if err := os.Remove(filler); err != nil {
		return err
	}
	job, err = p.await(job.ID, "30s")
	if err != nil || job.State != "cancelled" {
		return errors.Join(err, fmt.Errorf("afterwards the job is %s", job.State))
	}
	if !kill {
		_, err = p.digest("/v1/jobs/" + job.ID + "/draws")
	}
	return err
}
