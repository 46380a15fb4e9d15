package actions

import (
	"context"

	"gpurepro/store"
)

// checkTarget refuses a rerun that the caller may not ask for. It sets Mine if the named agent is the caller's own.
func (s *Service) checkTarget(ctx context.Context, c Caller, report store.Report, target *Target) error {
	if target.Everywhere && (target.Agent != "" || target.Mine) {
		return refuse(ErrInvalid, `ask for one "agent" or for "everywhere", not both`)
	}
	if target.Agent != "" {
		agent, err := s.Store.Agent(ctx, target.Agent)
		switch {
		case err != nil:
			return err
		case c.Owns(agent):
			target.Mine = target.Mine || agent.Contributor
		case target.Mine:
			return refuse(ErrInvalid, "that agent is not one of yours")
		case agent.Contributor:
			return refuse(ErrForbidden, "that is a contributor's machine, which takes only its owner's runs")
		}
	}
	switch {
	case target.Mine:
		return s.checkOwnMachine(ctx, c, report)
	case !c.MayRerun(report) && c.MayRunOnOwnMachine(report):
		return refuse(ErrForbidden, `only members may run this on others' machines; ask for "mine" to use your own`)
	case !c.MayRerun(report) || target.Everywhere && !c.MayRunEverywhere():
		return c.notMember()
	case !report.Approved:
		return refuse(store.ErrConflict, "the code has not been approved; a member must read and approve it first")
	}
	return nil
}

func (s *Service) checkOwnMachine(ctx context.Context, c Caller, report store.Report) error {
	if err := c.Require(ContributorRole); err != nil {
		return err
	}
	if !c.MayRunOnOwnMachine(report) {
		return refuse(ErrForbidden, "your machine can run your own code and listed reports; fork this one to run it")
	}
	has, err := s.Store.HasAgent(ctx, c.ID)
	if err == nil && !has {
		return refuse(store.ErrConflict, "you have no machine here; register one on the page Agents")
	}
	return err
}

// firstRequests puts a run on a contributor's own machine, if they have one, before the run that awaits approval.
func (s *Service) firstRequests(
	ctx context.Context, c Caller, submission store.Submission, request store.Request,
) ([]store.Request, error) {
	if c.Role() != ContributorRole || submission.Preset != "" {
		return []store.Request{request}, nil
	}
	has, err := s.Store.HasAgent(ctx, c.ID)
	if !has {
		return []store.Request{request}, err
	}
	own := store.Request{Submitter: request.Submitter, Owner: c.ID, MaxWaiting: request.MaxWaiting}
	return []store.Request{own, request}, nil
}
