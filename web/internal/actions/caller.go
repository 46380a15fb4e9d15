package actions

import "gpurepro/store"

// A Role has all the rights of the roles before it.
type Role int

// These are the roles, from the fewest rights to the most.
const (
	VisitorRole Role = iota
	ContributorRole
	MemberRole
	AdminRole
)

// A Caller is whoever asks for an action. Background work that acts for a member sets only Member.
type Caller struct {
	store.Member // the zero value for a visitor

	// ManagedReport is the id of the report whose manage token the caller has shown, if any.
	ManagedReport string
	// RunToken is what a visitor got for running others' reports again, if they have shown that. ManagedRuns are
	// then the ids of those runs.
	RunToken    string
	ManagedRuns []string

	// ChargeVisitor counts one request for runs against the rate limit of the caller's address, and returns the
	// name under which the queue knows a visitor there. Only members can queue runs without it.
	ChargeVisitor func() (submitter string, err error)
}

// SignedIn reports whether the caller has an account. Anyone can get one, so it is no reason for trust.
func (c Caller) SignedIn() bool { return c.ID != "" }

// Anonymous reports whether the caller has neither an account nor a manage token.
func (c Caller) Anonymous() bool { return !c.SignedIn() && c.ManagedReport == "" && c.RunToken == "" }

// Role is the caller's role.
func (c Caller) Role() Role {
	switch {
	case !c.SignedIn():
		return VisitorRole
	case c.Contributor:
		return ContributorRole
	case c.Admin:
		return AdminRole
	default:
		return MemberRole
	}
}

// Is reports whether the caller has the role or a higher one.
func (c Caller) Is(least Role) bool { return c.Role() >= least }

// Wrote reports whether the caller is the report's author.
func (c Caller) Wrote(report store.Report) bool {
	return c.ManagedReport == report.ID || c.SignedIn() && c.ID == report.OwnerID
}

// Owns reports whether the caller registered the agent.
func (c Caller) Owns(agent store.Agent) bool { return c.SignedIn() && c.ID == agent.OwnerID }

// Require refuses a caller whose role is below the given one.
func (c Caller) Require(least Role) error {
	switch {
	case c.Is(least):
		return nil
	case least == ContributorRole:
		return errAccountsOnly
	case least == AdminRole && c.SignedIn():
		return errAdminsOnly
	default:
		return c.notMember()
	}
}

// notMember makes the error for a visitor or a contributor who tries what only members may do.
func (c Caller) notMember() error {
	if c.SignedIn() {
		return refuse(ErrForbidden, "only members may do this; an administrator can make you one")
	}
	return errMembersOnly
}

// Forbid makes the error for a caller who lacks a right. An anonymous caller is asked to sign in.
func (c Caller) Forbid(message string) error {
	if c.Anonymous() {
		return refuse(ErrSignInNeeded, message)
	}
	return refuse(ErrForbidden, message)
}
