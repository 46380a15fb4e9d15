package store

import (
	"errors"
	"fmt"
)

// The kinds of refusal. An error that is one of these has a message meant for users.
var (
	ErrNotFound   = errors.New("not found")
	ErrRemoved    = errors.New("removed")
	ErrConflict   = errors.New("conflict")
	ErrQueueFull  = errors.New("queue full")
	ErrUnwritable = errors.New("unwritable")
)

type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind: kind, message: fmt.Sprintf(format, args...)}
}

func noSuch(noun, id string) error {
	return refuse(ErrNotFound, "there is no %s %.40q; check that the link is complete", noun, id)
}
