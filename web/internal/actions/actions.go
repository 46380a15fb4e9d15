// Package actions holds what people can do to reports, runs, agents and members, and who may do it.
// It knows no HTTP, so forms, the API and background work all call the same code. Each action checks
// its caller's rights itself.
package actions

import (
	"cmp"

	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/dispatch"
)

// A Service carries out actions. Every field must be set, except that a MaxWaiting or MaxUnapproved
// of 0 means no limit.
type Service struct {
	Store      *store.Store
	Dispatcher *dispatch.Dispatcher

	Limits        repro.Limits
	MaxWaiting    int        // how many runs one submitter may have waiting
	MaxUnapproved repro.Size // how much stored code may lack a member's approval
}

// newRequest asks for a run on the caller's behalf. Unless they are a member it counts against their rate limit,
// so an action calls it after its other checks, and a refused form costs nothing.
func (s *Service) newRequest(c Caller) (store.Request, error) {
	if c.Is(MemberRole) {
		return store.Request{Submitter: c.ID, MaxWaiting: s.MaxWaiting}, nil
	}
	if c.ChargeVisitor == nil {
		return store.Request{}, c.notMember()
	}
	submitter, err := c.ChargeVisitor()
	return store.Request{Submitter: cmp.Or(c.ID, submitter), MaxWaiting: s.MaxWaiting}, err
}
