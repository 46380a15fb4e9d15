package packages

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"syscall"

	"gpurepro/internal/words"
)

// A Kind says why there is no environment.
type Kind int

// The kinds of Error.
const (
	Failed      Kind = iota // linking or a package's script failed, or something of ours did
	Unsolvable              // the packages do not exist, conflict, or have no wheels
	Download                // an index or a package could not be fetched
	DiskFull                // the disk has no room
	TooLarge                // the install alone is over Config.MaxSize
	TimeLimit               // it took longer than Config.MaxTime
	MissingTool             // micromamba or uv is missing or does not work
)

var headlines = map[Kind]string{
	Failed:      "the packages could not be installed",
	Unsolvable:  "the packages cannot be solved",
	Download:    "the packages could not be downloaded",
	DiskFull:    "the disk is too full to install the packages",
	TooLarge:    "the packages are too large for this machine",
	TimeLimit:   "installing the packages took too long",
	MissingTool: "this machine cannot install packages",
}

// An Error's text is fit for evidence.
type Error struct {
	Kind   Kind
	Reason string
	// Detail is a tool's own message. It may name a mirror or a path, so it is for the owner's eyes alone.
	Detail string
}

func (e *Error) Error() string { return strings.TrimSuffix(headlines[e.Kind]+": "+e.Reason, ": ") }

// Is reports whether err is an *Error of that kind.
func Is(err error, kind Kind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == kind
}

// explain turns any failure into an *Error, or into the error of a ctx that our caller ended.
func (in *Installer) explain(ctx context.Context, err error) error {
	switch _, explained := errors.AsType[*Error](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case explained:
		return err
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return &Error{Kind: DiskFull, Detail: err.Error()}
	}
	return &Error{Kind: Failed, Reason: shorten(withoutPlaces(err.Error())), Detail: err.Error()}
}

var (
	noRoom     = regexp.MustCompile(`(?i)no space left|disk quota exceeded|write failed|failure writing output`)
	httpStatus = regexp.MustCompile(`(?:status:? |error \()([45]\d\d)\b|\b(40[13]) (?:Unauth|Forbid)`)
	// place matches a word that could be an address, a credential or a path.
	place       = regexp.MustCompile(`\S*[/@]\S*`)
	treeDrawing = strings.NewReplacer("├─", "", "└─", "", "│", "", "╰─▶", "", "×", "", " =* *", "", " * ", " ")
)

// downloadCauses put a tool's message into our own words, since it may name a mirror in any form.
var downloadCauses = []struct {
	pattern *regexp.Regexp
	reason  string
}{
	{pattern: regexp.MustCompile(`(?i)resolve (host|proxy)|dns error`), reason: "the server's name was not found"},
	{pattern: regexp.MustCompile(`(?i)certificate`), reason: "the server's certificate was not accepted"},
	{pattern: regexp.MustCompile(`(?i)timed out|timeout was`), reason: "the server did not answer in time"},
	{pattern: regexp.MustCompile(`(?i)not connect|n't connect|connect error`), reason: "the server was not reached"},
	{pattern: regexp.MustCompile(`(?i)sha256|md5|hash mismatch|checksum`), reason: "a file has the wrong hash"},
	{pattern: regexp.MustCompile(`(?i)partial file|end of file|incomplete|reset`), reason: "a transfer was cut short"},
	{pattern: regexp.MustCompile(`Retrying in`), reason: "the server kept failing"},
}

// malformed matches what the tools say of a bare name or version that they cannot read, such as 1..2. micromamba's
// last is for a number that is too large.
var malformed = regexp.MustCompile(`(?m)^error: Couldn't parse requirement|` +
	`^critical (Error parsing version|Found invalid version predicate|bad optional access)`)

// downloadError describes the failure of a tool on the host.
func downloadError(message string) *Error {
	if malformed.MatchString(message) { // Otherwise one agent's lock could fail all later runs of a report.
		return &Error{Kind: Unsolvable, Reason: "a package's name or version is malformed", Detail: message}
	}
	e := &Error{Kind: Download, Detail: message}
	if noRoom.MatchString(message) {
		e.Kind = DiskFull
		return e
	}
	if status := httpStatus.FindStringSubmatch(message); status != nil {
		e.Reason = fmt.Sprint("the server answered with status ", status[1], status[2])
		return e
	}
	for _, cause := range downloadCauses {
		if cause.pattern.MatchString(withoutPlaces(message)) {
			e.Reason = cause.reason
			break
		}
	}
	return e
}

func unsolvable(reason string) *Error {
	return &Error{Kind: Unsolvable, Reason: shorten(withoutPlaces(treeDrawing.Replace(reason))), Detail: reason}
}

func withoutPlaces(text string) string { return place.ReplaceAllString(text, "[…]") }

func shorten(text string) string {
	return words.Clip(strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " "), 400)
}
