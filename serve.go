package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"gpurepro/internal/lockfile"
	"gpurepro/store"
	"gpurepro/web"
)

const safeTokenLength = 16

type serveCommand struct {
	Listen string `default:"127.0.0.1:8080" help:"The address to listen on."`
	dataFlag
	BaseURL      string   `name:"base-url" placeholder:"URL" help:"The address at which others reach this server."`
	LocalAgent   bool     `default:"true" negatable:"" help:"Also run reports on this machine."`
	AdminToken   string   `placeholder:"TOKEN" help:"Fix the first administrator's API token."`
	TrustedProxy []string `placeholder:"ADDRESS" help:"Believe X-Forwarded-For from this address or CIDR range."`
	ShareGPU     bool     `name:"share-gpu" help:"Let the local agent take runs while other work is using the GPU."`
	logFlags
	signInFlags

	MaxVisitorRuns count    `group:"Limits" default:"30" help:"Runs that a visitor's address may ask for in a minute."`
	MaxWaiting     count    `group:"Limits" default:"500" help:"Runs that one submitter may have waiting."`
	MaxUnapproved  size     `group:"Limits" default:"512MiB" help:"Stored code that no member has approved."`
	MaxConnections count    `group:"Limits" default:"10000" help:"Open connections."`
	MaxViewers     count    `group:"Limits" default:"100" help:"Runs that one address may follow live or with ?wait."`
	Heartbeat      duration `group:"Limits" default:"10s" help:"How often the server and an agent speak at the least."`
	LostAfter      duration `group:"Limits" default:"60s" help:"Silence from an agent after which its run is lost."`

	ExpireAfter duration `group:"Limits" default:"24h" help:"How long a run waits with no connected machine for it."`

	limitFlags
	runnerFlags
}

func (c *serveCommand) Validate() error {
	if c.LostAfter < 4*c.Heartbeat {
		return errors.New("--lost-after must be at least four times --heartbeat")
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context) error {
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	own := ownURL(listener)
	config, err := c.config(own)
	if err != nil {
		return err
	}
	db, closeData, err := c.openData(ctx)
	if err != nil {
		return err
	}
	defer closeData()
	server := web.New(db, config)
	admin, err := db.FirstAdmin(ctx)
	if err != nil {
		return err
	}
	if err := db.SetBaseURL(ctx, config.BaseURL); err != nil {
		config.Log.Warn("recording the server's address for admin-link", "error", err)
	}
	token := strings.TrimSpace(c.AdminToken)
	if err := db.FixToken(ctx, admin.ID, token); err != nil {
		return err
	}
	if token != "" && len(token) < safeTokenLength {
		config.Log.Warn("--admin-token is short enough to be guessed; use a long random value")
	}
	config.Log.Info("listening", "address", listener.Addr().String(), "release", release())
	if err := c.greet(ctx, db, admin, config.BaseURL); err != nil {
		return err
	}

	// The server outlasts its local agent, which needs it to deliver the runs under way.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, server.Drain)
	go func() {
		defer stop()
		if c.LocalAgent {
			err := c.runLocalAgent(ctx, db, admin, own, config.Log.With("agent", "local"))
			if err != nil && ctx.Err() == nil {
				config.Log.Error("the local agent has stopped; the server goes on without it", "error", err)
			}
		}
		<-ctx.Done()
	}()
	return server.Serve(serving, listener)
}

func (c *serveCommand) openData(ctx context.Context) (db *store.Store, closeData func(), err error) {
	if err := os.MkdirAll(c.Data, 0o700); err != nil {
		return nil, nil, fmt.Errorf("%w; name a folder that this user can write with --data", err)
	}
	lock, err := lockfile.Open(filepath.Join(c.Data, "lock"))
	if err != nil {
		return nil, nil, err
	}
	db, err = store.Open(ctx, c.database())
	if err != nil {
		lock.Close()
		return nil, nil, err
	}
	return db, func() { db.Close(); lock.Close() }, nil
}

// greet prints a sign-in link unless the administrator is signed in somewhere.
func (c *serveCommand) greet(ctx context.Context, db *store.Store, admin store.Member, baseURL string) error {
	fmt.Printf("gpurepro is serving at %s\n", baseURL)
	sessions, err := db.Tokens(ctx, store.Session, admin.ID)
	if err != nil || len(sessions) > 0 {
		return err
	}
	link, err := signInLink(ctx, db, admin, baseURL)
	if err == nil {
		fmt.Printf("Sign in as its administrator with this link, which works once:\n  %s\n", link)
	}
	return err
}

func (c *serveCommand) runLocalAgent(
	ctx context.Context, db *store.Store, admin store.Member, server string, log *slog.Logger,
) error {
	token, err := db.LocalAgentToken(ctx, admin.ID)
	if errors.Is(err, store.ErrConflict) {
		log.Warn(err.Error() + "; to lend this machine again, register it under Agents and start `gpurepro agent`")
		return nil
	}
	if err != nil {
		return err
	}
	local := agentCommand{
		Server: server, Token: token, State: filepath.Join(c.Data, "agent"), ShareGPU: c.ShareGPU,
		limitFlags: c.limitFlags, runnerFlags: c.runnerFlags,
	}
	return local.serve(ctx, log)
}
