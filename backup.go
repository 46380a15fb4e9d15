package main

import (
	"context"
	"fmt"
	"time"

	"gpurepro/store"
)

type backupCommand struct {
	To string `arg:"" optional:"" help:"The new file; by default one named for the time, in this folder."`
	dataFlag
}

func (c *backupCommand) Run(ctx context.Context) error {
	if err := c.needDatabase(); err != nil {
		return err
	}
	if c.To == "" {
		c.To = time.Now().UTC().Format("gpurepro-20060102-150405.db")
	}
	if err := store.Backup(ctx, c.database(), c.To); err != nil {
		return err
	}
	fmt.Printf("Wrote and checked %s. To restore it, copy it into an empty folder as %s, and serve that folder.\n",
		c.To, store.FileName)
	return nil
}
