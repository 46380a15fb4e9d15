package actions

import (
	"context"
	"errors"

	"gpurepro/repro/wire"
	"gpurepro/store"
)

// Invite makes an invitation for the named person, and returns the secret part of its link.
func (s *Service) Invite(ctx context.Context, c Caller, name string) (string, error) {
	if err := c.Require(AdminRole); err != nil {
		return "", err
	}
	if err := wire.CheckName(name); err != nil {
		return "", err
	}
	return s.Store.CreateToken(ctx, store.Invitation, "", name)
}

// RemoveMember ends a membership, disconnects that member's agents, and stops the runs that ended with it.
func (s *Service) RemoveMember(ctx context.Context, c Caller, memberID string) error {
	if err := c.Require(AdminRole); err != nil {
		return err
	}
	removal, err := s.Store.RemoveMember(ctx, memberID)
	if err != nil {
		return err
	}
	for _, id := range removal.Runs {
		s.Dispatcher.Stop(id)
	}
	for _, id := range removal.Agents {
		err = errors.Join(err, s.Dispatcher.Dismiss(ctx, id))
	}
	return err
}

// Promote makes a contributor a member.
func (s *Service) Promote(ctx context.Context, c Caller, contributorID string) error {
	if err := c.Require(AdminRole); err != nil {
		return err
	}
	return s.promote(ctx, contributorID, "")
}

// AcceptInvitation makes the caller a member, with the account that they have. A member leaves the link unused.
func (s *Service) AcceptInvitation(ctx context.Context, c Caller, invitation string) error {
	if err := c.Require(ContributorRole); err != nil || c.Is(MemberRole) {
		return err
	}
	if invitation == "" {
		return c.notMember()
	}
	return s.promote(ctx, c.ID, invitation)
}

// promote also opens the new member's machines to everyone's runs.
func (s *Service) promote(ctx context.Context, id, invitation string) error {
	if err := s.Store.Promote(ctx, id, invitation); err != nil {
		return err
	}
	agents, err := s.Store.Agents(ctx)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		if agent.OwnerID == id {
			s.Dispatcher.Configure(agent)
		}
	}
	return s.Dispatcher.CoverWatched(ctx)
}
