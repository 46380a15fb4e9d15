package main

import (
	"cmp"
	"context"
	"fmt"

	"gpurepro/store"
)

// defaultBaseURL is for a database that only release 1 has served, which recorded no address.
const defaultBaseURL = "http://127.0.0.1:8080"

type adminLinkCommand struct {
	dataFlag
	BaseURL string `name:"base-url" placeholder:"URL" help:"The server's address (default: the one that it last had)."`
}

func (c *adminLinkCommand) Run(ctx context.Context) error {
	if err := c.needDatabase(); err != nil {
		return err
	}
	db, err := store.Open(ctx, c.database())
	if err != nil {
		return err
	}
	defer db.Close()
	recorded, err := db.BaseURL(ctx)
	if err != nil {
		return err
	}
	baseURL, err := parseBaseURL(cmp.Or(c.BaseURL, recorded, defaultBaseURL))
	if err != nil {
		return err
	}
	admin, err := db.FirstAdmin(ctx)
	if err != nil {
		return err
	}
	link, err := signInLink(ctx, db, admin, baseURL)
	if err != nil {
		return err
	}
	fmt.Println(link)
	return nil
}

func signInLink(ctx context.Context, db *store.Store, who store.Member, baseURL string) (string, error) {
	secret, err := db.CreateToken(ctx, store.SignInLink, who.ID, "")
	return baseURL + "/signin/" + secret, err
}
