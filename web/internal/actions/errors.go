package actions

import "errors"

// These are the kinds of refusal. An error of one of these kinds has a message meant for the caller.
// Actions also return the store's kinds, and a *repro.Problem for a wrong repro, value or name.
var (
	ErrInvalid      = errors.New("invalid request")
	ErrSignInNeeded = errors.New("sign-in needed")
	ErrForbidden    = errors.New("forbidden")
)

type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, message string) error { return refusal{kind: kind, message: message} }

// These refuse a caller whose role is too low.
var (
	errMembersOnly  = refuse(ErrSignInNeeded, "only members may do this; sign in, or send a member's API token")
	errAccountsOnly = refuse(ErrSignInNeeded, "this needs an account; sign in, or send your API token")
	errAdminsOnly   = refuse(ErrForbidden, "only an administrator may do this")
)
