package main

import (
	"context"
	"fmt"

	"gpurepro/repro"
)

type deleteCommand struct{ manageFlags }

func (c deleteCommand) Run(ctx context.Context) error {
	server, link, err := c.connect()
	if err != nil {
		return err
	}
	permalink := printable(link.Server + "/r/" + link.Report)
	if link.Run != "" || link.Sweep != "" {
		return &repro.Problem{Message: "only a whole report can be deleted; to do that, give " + permalink}
	}
	if err := server.Delete(ctx, link.Report); err != nil {
		return err
	}
	fmt.Println("Deleted", permalink)
	return nil
}
