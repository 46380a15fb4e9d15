package store

import (
	"context"
	"time"

	"gpurepro/repro/wire"
)

// An Agent is a registered machine.
type Agent struct {
	ID      string
	Name    string
	OwnerID string
	Owner   string // that member's name
	AgentSettings

	// Contributor is set while its owner is one. It then takes only their runs.
	Contributor bool

	Hello wire.Hello // what it last said of itself
	Seen  time.Time  // when it did; zero if it has never connected
}

// AgentSettings are the owner's choices.
type AgentSettings struct {
	Paused bool
	Spared []int // GPUs that are switched off
}

const selectAgents = `SELECT agents.id, agents.name, owner_id, members.name, contributor, paused, spared, hello, seen
	FROM agents JOIN members ON members.id = owner_id WHERE NOT revoked `

func agentColumns(a *Agent) []any {
	return []any{&a.ID, &a.Name, &a.OwnerID, &a.Owner, &a.Contributor, &a.Paused,
		asJSON(&a.Spared), asJSON(&a.Hello), asTime(&a.Seen)}
}

// CreateAgent registers a machine. The token is not kept, and cannot be shown again.
func (s *Store) CreateAgent(ctx context.Context, name, ownerID string) (id, token string, err error) {
	id, token = newID(), newSecret()
	return id, token, s.write(ctx, func(tx *change) error {
		if err := tx.checkRoomForAgent(ctx, ownerID); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO agents (id, name, owner_id, token_hash, created) VALUES (?, ?, ?, ?, ?)`,
			id, name, ownerID, hashOf(token), now())
		return err
	})
}

// LocalAgentToken gives the server's own agent a fresh token, registering it if need be. It refuses
// with ErrConflict once that agent has been revoked.
func (s *Store) LocalAgentToken(ctx context.Context, ownerID string) (string, error) {
	token := newSecret()
	return token, s.write(ctx, func(tx *change) error {
		_, err := tx.Exec(`
			INSERT INTO agents (id, name, owner_id, token_hash, local, created)
				SELECT ?1, 'local', ?2, ?3, true, ?4
				WHERE NOT EXISTS (SELECT 1 FROM agents WHERE local AND (owner_id = ?2 OR NOT revoked))`,
			newID(), ownerID, hashOf(token), now())
		if err != nil {
			return err
		}
		return tx.mustAffect(refuse(ErrConflict, "the local agent was revoked"),
			`UPDATE agents SET token_hash = ? WHERE local AND NOT revoked`, hashOf(token))
	})
}

// Agent finds an agent that is not revoked.
func (s *Store) Agent(ctx context.Context, id string) (Agent, error) {
	return one(ctx, s.reader, agentColumns, noSuch("agent", id), selectAgents+`AND agents.id = ?`, id)
}

// AgentWithToken finds the agent that a token belongs to.
func (s *Store) AgentWithToken(ctx context.Context, token string) (Agent, error) {
	return one(ctx, s.reader, agentColumns, ErrNotFound, selectAgents+`AND token_hash = ?`, hashOf(token))
}

// Agents lists those that are not revoked, oldest first.
func (s *Store) Agents(ctx context.Context) ([]Agent, error) {
	return all(ctx, s.reader, agentColumns, selectAgents+`ORDER BY agents.created`)
}

// SawAgent records what an agent says of itself, for its page while it is offline.
func (s *Store) SawAgent(ctx context.Context, id string, hello wire.Hello) error {
	hello.Holding = nil
	return s.updateAgent(ctx, id, `name = coalesce(nullif(?, ''), name), hello = ?, seen = ?`,
		hello.Name, asJSON(hello), now())
}

// ConfigureAgent replaces an agent's settings.
func (s *Store) ConfigureAgent(ctx context.Context, id string, settings AgentSettings) error {
	return s.updateAgent(ctx, id, `paused = ?, spared = ?`, settings.Paused, asJSON(settings.Spared))
}

// RevokeAgent ends an agent's token for good. Its runs stay.
func (s *Store) RevokeAgent(ctx context.Context, id string) error {
	return s.updateAgent(ctx, id, `revoked = true`)
}

func (s *Store) updateAgent(ctx context.Context, id, assignments string, args ...any) error {
	return s.write(ctx, func(tx *change) error {
		return tx.mustAffect(noSuch("agent", id), `UPDATE agents SET `+assignments+` WHERE id = ? AND NOT revoked`,
			append(args, id)...)
	})
}
