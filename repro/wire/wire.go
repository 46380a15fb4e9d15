// Package wire is the protocol between an agent and the server: JSON messages over one websocket,
// which the agent opens at Path with its token.
//
// The agent says Hello, and the server answers Welcome or Refuse. The server then makes one Offer
// at a time, which the agent answers. Events of an accepted run travel in batches, each of which
// waits for the Ack that follows its commit.
//
// The protocol grows by named features, and keeps its number. Hello and Welcome each list their
// side's, and neither side uses one that the other did not list. Unknown features, fields and
// messages are ignored.
package wire

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gpurepro/repro"
)

const (
	// Path is where agents connect.
	Path = "/api/v1/agent-link"
	// Version is the protocol that this release speaks. Released peers refuse any other number.
	Version = 1
	// MaxBatchBytes is the size at which an agent closes a batch of events.
	MaxBatchBytes = 1 << 20
	// MaxAgentMessage bounds a message from an agent: a full batch and one large event. The link is
	// closed on a larger one.
	MaxAgentMessage = 8 << 20
)

// FromAgent is a message to the server. With no field set it is a heartbeat. An Answer comes with
// the Status that results from it.
type FromAgent struct {
	Hello   *Hello   `json:"hello,omitempty"`
	Status  *Status  `json:"status,omitempty"`
	Answer  *Answer  `json:"answer,omitempty"`
	Batch   *Batch   `json:"batch,omitempty"`
	Abandon *Abandon `json:"abandon,omitempty"`

	Versions *VersionList `json:"versions,omitempty"`
}

// FromServer is a message to an agent. With no field set it is a heartbeat.
type FromServer struct {
	Welcome *Welcome `json:"welcome,omitempty"`
	Refuse  string   `json:"refuse,omitempty"` // why the agent should not connect again
	Offer   *Offer   `json:"offer,omitempty"`
	Ack     *Ack     `json:"ack,omitempty"`
	Release string   `json:"release,omitempty"` // a run that has ended: stop it, and forget it

	ListVersions *VersionQuery `json:"list_versions,omitempty"`
}

// Accept is what an agent's owner lets it run.
type Accept string

// The policies.
const (
	AcceptPresets  Accept = "presets"
	AcceptApproved Accept = "approved"
)

// Hello opens a connection.
type Hello struct {
	Version int    `json:"version"`
	Release string `json:"release"`
	// Features are those that the agent has. An agent of release 1 lists none.
	Features []repro.Feature `json:"features,omitempty"`
	// Instance tells apart the processes that share a token, as a cluster's jobs do. It lasts as
	// long as the agent's state folder.
	Instance string   `json:"instance"`
	Name     string   `json:"name,omitempty"` // replaces the name given at registration
	Accept   Accept   `json:"accept"`
	Presets  []string `json:"presets"` // the hashes of those in the agent's binary
	Holding  []string `json:"holding"` // runs that it accepted and has not been released from
	// MaxBytes, if set, is the largest repro that the agent can be sent. It would hang up on a larger one.
	MaxBytes repro.Size `json:"max_bytes,omitempty"`
	// Installs says that its owner allows packages to be installed. With AcceptPresets, those are only toolkits.
	Installs bool `json:"installs,omitempty"`
	// Modules has the distribution behind each top-level Python module that commands can import, as in "numpy 2.4.0".
	Modules map[string]string `json:"modules,omitempty"`
	Status  Status            `json:"status"`
}

// Status is what the agent can take now. It is sent again whenever it changes.
type Status struct {
	Seats []Seat `json:"seats"`
}

// A Seat is one pair of GPU and toolkit, or the whole of a machine with no GPU. Seats that share a
// GPU are busy together.
type Seat struct {
	ID      string        `json:"id"`
	GPU     int           `json:"gpu"` // the index by which the owner chooses GPUs
	Machine repro.Machine `json:"machine"`
	// Unavailable says why the seat takes no run now, as in "is busy with another run".
	Unavailable string `json:"unavailable,omitempty"`
	Withdrawn   bool   `json:"withdrawn,omitempty"` // its GPU failed the health check
}

// Welcome accepts a Hello.
type Welcome struct {
	Version   int           `json:"version"`
	Heartbeat time.Duration `json:"heartbeat"` // how often each side speaks at the least
	Silence   time.Duration `json:"silence"`   // after this long without a word, the link is dead
	// Resume gives the last stored event of each held run. A run that is missing is released.
	Resume map[string]int64 `json:"resume"`
	// Features are those that the server has. A server of release 1 lists none.
	Features []repro.Feature `json:"features,omitempty"`
}

// An Offer asks the agent to take a run.
type Offer struct {
	Run    string       `json:"run"`
	Seat   string       `json:"seat"`
	Files  repro.Files  `json:"files"`
	Values repro.Values `json:"params"`
	// Kind says what the run does. An agent declines a kind that it does not know.
	Kind repro.RunKind `json:"kind,omitempty"`
	// Diagnose is how release 1 says repro.DiagnosisRun. A server sets both, and an agent reads
	// Kind.OrDiagnosis(Diagnose).
	Diagnose bool `json:"diagnose,omitempty"`
	// ShrinkTime is how long the search of a repro.ShrinkRun may last. The agent's own limits may shorten it.
	ShrinkTime time.Duration `json:"shrink_time,omitempty"`
	// Limits are the server's. The agent keeps to the lower of these and its own, and to its own where one is zero.
	Limits repro.Limits `json:"limits"`
	// Spared lists the GPUs that the owner has switched off, which a run on several must not take.
	Spared []int `json:"spared,omitempty"`
	// Toolkit, if set, is the version of CUDA to use in place of the seat's. It requires repro.FeatureToolkit.
	Toolkit  string   `json:"toolkit,omitempty"`
	Prefetch Prefetch `json:"prefetch,omitzero"`
	// Locks are the report's. The agent takes them only as constraints on its own solve.
	Locks []repro.Lock `json:"locks,omitempty"`
}

// An Answer accepts an offer, unless Decline gives a reason.
type Answer struct {
	Run     string `json:"run"`
	Decline string `json:"decline,omitempty"` // as in "lacks the library nvblas"
	ForNow  bool   `json:"for_now,omitempty"` // the same offer may succeed after the next Status
	// Reserve, with ForNow, says that only runs under way are in the way. Later runs then wait too,
	// or one that needs several GPUs would never find them free together.
	Reserve bool `json:"reserve,omitempty"`
}

// A Batch carries consecutive events of one run, each a repro.Event.
type Batch struct {
	Run    string            `json:"run"`
	Events []json.RawMessage `json:"events"`
}

// An Ack says that a run's events up to Seq are committed.
type Ack struct {
	Run string `json:"run"`
	Seq int64  `json:"seq"`
}

// Abandon ends a run that cannot write its own Finish: its agent was restarted, or its disk failed.
type Abandon struct {
	Run    string `json:"run"`
	Lost   bool   `json:"lost,omitempty"` // otherwise it is an error of the machine
	Reason string `json:"reason"`
}

// CheckVersions says which side to upgrade when an agent and a server cannot talk.
func CheckVersions(agent, server int) error {
	if agent == server {
		return nil
	}
	older := "agent"
	if server < agent {
		older = "server"
	}
	return fmt.Errorf("the agent speaks protocol %d and the server speaks %d: upgrade the %s", agent, server, older)
}

// CheckName refuses what cannot serve as the name of an agent or its owner.
func CheckName(name string) error {
	const maxLength = 60 // in characters
	// Names have spaces of every width, and Persian, Indic scripts and emoji need the two joiners.
	isJoiner := func(r rune) bool { return unicode.Is(unicode.Join_Control, r) }
	unprintable := func(r rune) bool { return !unicode.IsGraphic(r) && !isJoiner(r) || r == utf8.RuneError }
	blank := strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || isJoiner(r) }) == ""
	if blank || utf8.RuneCountInString(name) > maxLength || strings.ContainsFunc(name, unprintable) {
		message := fmt.Sprintf("must be one line of 1 to %d printable characters", maxLength)
		return &repro.Problem{Key: "name", Message: message}
	}
	return nil
}
