package main

import (
	"context"
	"fmt"

	"gpurepro/store"
)

type adminLinkCommand struct {
	dataFlag
	BaseURL string `name:"base-url" default:"http://127.0.0.1:8080" placeholder:"URL" help:"The server's address."`
}

func (c *adminLinkCommand) Run(ctx context.Context) error {
	baseURL, err := parseBaseURL(c.BaseURL)
	if err != nil {
		return err
	}
	if err := c.needDatabase(); err != nil {
		return err
	}
	db, err := store.Open(ctx, c.database())
	if err != nil {
		return err
	}
	defer db.Close()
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
