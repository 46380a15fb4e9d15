package main

import (
	"context"
	"fmt"

	"gpurepro/runner/client"
)

// manageFlags name something on a server, and show the right to change it.
type manageFlags struct {
	Link  string `arg:"" help:"The report's permalink."`
	Token string `required:"" help:"The token that submit printed, or your API token."`
}

func (f manageFlags) connect() (client.Client, client.Link, error) {
	link, err := client.ParseLink(f.Link)
	return client.Client{Server: link.Server, Token: f.Token}, link, err
}

type cancelCommand struct{ manageFlags }

func (c cancelCommand) Run(ctx context.Context) error {
	server, link, err := c.connect()
	if err != nil {
		return err
	}
	cancelled, err := server.Cancel(ctx, link)
	for _, address := range cancelled {
		fmt.Println("Cancelled", printable(address))
	}
	if err == nil && len(cancelled) == 0 {
		fmt.Println("Nothing of this report is waiting or under way.")
	}
	return err
}
