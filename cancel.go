package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"gpurepro/repro"
	"gpurepro/runner/client"
)

// manageFlags name something on a server, and show the right to change it.
type manageFlags struct {
	Link  string `arg:"" help:"The report's permalink."`
	Token string `env:"-" help:"The token that submit printed, or your API token."`
}

// connect sends the environment's token only to the environment's server, since a link may come from anyone.
func (f manageFlags) connect() (client.Client, client.Link, error) {
	link, err := client.ParseLink(f.Link)
	if f.Token == "" && link.Server == strings.TrimRight(os.Getenv("GPUREPRO_SERVER"), "/") {
		f.Token = os.Getenv("GPUREPRO_TOKEN")
	}
	if err == nil && f.Token == "" {
		err = &repro.Problem{Message: "give --token; GPUREPRO_TOKEN serves only for links to GPUREPRO_SERVER"}
	}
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
