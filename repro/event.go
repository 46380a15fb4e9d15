package repro

import "time"

// An Event is one numbered piece of a run's evidence. Exactly one of the fields after Step is set.
//
// A run is a Start, then steps, then a Finish. A step is one command: its Begin, its Output,
// Snapshots, Spans and Artifacts, and its End. Steps never overlap. An Attempt follows the steps that it names.
type Event struct {
	Seq  int64         `json:"seq"`            // from 1, with no gaps
	Time time.Duration `json:"time"`           // since the run began, on the monotonic clock
	Step int           `json:"step,omitempty"` // from 1, on the events of a step

	Start     *Start        `json:"start,omitempty"`
	Begin     *Begin        `json:"begin,omitempty"`
	Output    *Output       `json:"output,omitempty"`
	Snapshots []Snapshot    `json:"snapshots,omitempty"`
	Spans     []Span        `json:"spans,omitempty"`
	Artifact  *ArtifactPart `json:"artifact,omitempty"`
	End       *End          `json:"end,omitempty"`
	Attempt   *AttemptSteps `json:"attempt,omitempty"`
	Note      string        `json:"note,omitempty"` // a sentence for the reader, such as why there is no timeline
	Finish    *Finish       `json:"finish,omitempty"`

	Shrink *ShrinkProgress `json:"shrink,omitempty"`
}

// EventKind sorts events by what a reader may want to leave out.
type EventKind string

// The kinds of event. Those of the outline are all that a verdict needs.
const (
	OutlineEvent  EventKind = "outline"
	OutputEvent   EventKind = "output"
	SnapshotEvent EventKind = "snapshots"
	SpanEvent     EventKind = "spans"
	ArtifactEvent EventKind = "artifacts"
)

// Kind is empty for an event that says nothing, or more than one thing.
func (e Event) Kind() EventKind {
	var kinds []EventKind
	add := func(kind EventKind, fields ...bool) {
		for _, set := range fields {
			if set {
				kinds = append(kinds, kind)
			}
		}
	}
	add(OutlineEvent, e.Start != nil, e.Begin != nil, e.End != nil, e.Attempt != nil, e.Note != "", e.Finish != nil)
	add(OutlineEvent, e.Shrink != nil)
	add(OutputEvent, e.Output != nil)
	add(SnapshotEvent, len(e.Snapshots) > 0)
	add(SpanEvent, len(e.Spans) > 0)
	add(ArtifactEvent, e.Artifact != nil)
	if len(kinds) != 1 {
		return ""
	}
	return kinds[0]
}

// Start opens a run.
type Start struct {
	Machine  Machine `json:"machine"`
	Prebuilt bool    `json:"prebuilt,omitempty"` // the programs were not built from the sources shown
}

// Purpose says why a case is executed. With Case alone, the attempt counts towards the verdict.
type Purpose struct {
	Case    string `json:"case"`
	Traced  bool   `json:"traced,omitempty"`
	Suspect string `json:"suspect,omitempty"` // what a diagnosis changed
	WarmUp  bool   `json:"warm_up,omitempty"` // the unjudged first attempt of a warm case
	// Inspected marks an unjudged step that is made for its stacks or its generated code.
	Inspected bool `json:"inspected,omitempty"`
}

// Counts reports whether an attempt made for this purpose counts towards the verdict.
func (p Purpose) Counts() bool { return p == Purpose{Case: p.Case} }

// Begin opens a step.
type Begin struct {
	Purpose
	Build   bool              `json:"build,omitempty"`   // the build command, not the run command
	Cached  bool              `json:"cached,omitempty"`  // a build that came from the cache
	Attempt int               `json:"attempt,omitempty"` // from 1; 0 for a build that attempts share
	Command string            `json:"command"`
	Env     map[string]string `json:"env,omitempty"` // what the repro and the run set, never the owner's values
	// Hidden lists the paths that the manifest names for this command, and that the sandbox hides.
	Hidden []string `json:"hidden,omitempty"`
	// Install marks the step that installs a case's packages. Build is set too, since it is no attempt.
	Install bool `json:"install,omitempty"`
	// Declared is the software that is known without watching the command: the packages that the
	// manifest names or needs, and the drivers that its environment brings.
	Declared []Software `json:"declared,omitempty"`
	// Devices has, for each API that the repro needs, the device that comes first for this case's commands.
	Devices []Device `json:"devices,omitempty"`
}

// Output is bytes from one stream, on consecutive lines. Lines are numbered from 1 in each step,
// across both streams, as they begin. Text that stops short of a newline is continued by the
// Output that next has that line's number. Lines past the log limit are a gap in the numbers.
type Output struct {
	Stderr bool   `json:"stderr,omitempty"`
	Line   int    `json:"line"`
	Text   []byte `json:"text"`
}

// End closes a step, with all that a verdict needs to know of it.
type End struct {
	Exit   int    `json:"exit"`             // meaningful when Exited
	Signal string `json:"signal,omitempty"` // one that we did not send
	Hung   bool   `json:"hung,omitempty"`   // still running at the repro's timeout, so we ended it
	// Stopped says which limit, or whose request, cut the step short, as in "we ended it at the
	// memory limit of 8 GiB". Such a step shows no symptom.
	Stopped string `json:"stopped,omitempty"`
	// AtMemoryLimit says that the limit which Stopped names is the one on memory.
	AtMemoryLimit bool `json:"at_memory_limit,omitempty"`
	// StoppedAsAsked says that we ended the program at its case's StopAfter. Exit is then 0.
	StoppedAsAsked bool `json:"stopped_as_asked,omitempty"`

	Matches  map[string]Match `json:"matches,omitempty"` // by pattern
	LastLine *Match           `json:"last_line,omitempty"`
	// Complaint is a compiler's first error, or the first message of a diagnosis's sanitizer.
	Complaint *Match `json:"complaint,omitempty"`
	// ComplaintAt is where in the repro a sanitizer's first message points, as in "main.c:12".
	ComplaintAt string `json:"complaint_at,omitempty"`
	// LastErrors are the last few lines on stderr, in order.
	LastErrors []Match `json:"last_errors,omitempty"`
	// NearMisses has, for a pattern that matched nothing, a line that it misses only by its digits.
	NearMisses map[string]Match `json:"near_misses,omitempty"`
	// SignalLine is a line that reports a signal, as debuggers and shells print. Its Group is the signal.
	SignalLine *Match `json:"signal_line,omitempty"`
	// Peaks has each kind of memory that could be measured.
	Peaks     map[MemoryKind]Peak `json:"peaks,omitempty"`
	Stacks    []Stack             `json:"stacks,omitempty"`
	Artifacts []Artifact          `json:"artifacts,omitempty"`
	// Code has an entry for each case that shares the build which the step inspected.
	Code []GeneratedCode `json:"code,omitempty"`
	// Seen has the Python distributions that were imported, and the GPU drivers and libraries that were loaded.
	Seen []Software `json:"seen,omitempty"`
	Lock *Lock      `json:"lock,omitempty"` // of an install that succeeded
	// Runtimes are the toolkit and the drivers that commands get in the environment that an install made.
	Runtimes *Runtimes `json:"runtimes,omitempty"`

	Lines        int  `json:"lines"`                   // printed, whether stored or not
	DroppedBytes Size `json:"dropped_bytes,omitempty"` // of output, past the log limit
	DroppedSpans int  `json:"dropped_spans,omitempty"`
	// Libraries are the file names of those seen loaded, such as libcublas.so.13.0.2.14.
	Libraries []string `json:"libraries,omitempty"`
}

// MaxLastErrors is how many lines End.LastErrors keeps.
const MaxLastErrors = 3

// A Match is a line of a step's output.
type Match struct {
	Line  int    `json:"line"`
	Text  string `json:"text"`            // the line, or its part around the match
	Group string `json:"group,omitempty"` // a long or redacted one ends in a digest, and so still compares exactly
}

// Exited reports whether the command ended by itself, with an exit status.
func (e End) Exited() bool { return e.Signal == "" && !e.Hung && e.Stopped == "" }

// Succeeded reports whether the command exited with status 0.
func (e End) Succeeded() bool { return e.Exited() && e.Exit == 0 }

// AttemptSteps says which steps made up one attempt. Its outcome is worked out, never reported.
type AttemptSteps = Trial

// Trial is the released name of AttemptSteps.
type Trial struct {
	Purpose
	Build int `json:"build,omitempty"` // a step, or 0 with no build
	Run   int `json:"run,omitempty"`   // a step, or 0 with no run command or after a failed build
}

// Finish closes a run.
type Finish struct {
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`
	Lacks  []Need `json:"lacks,omitempty"` // makes the verdict Unsupported
	Cause  string `json:"cause,omitempty"` // what a self-test said of those needs
	// Unsolvable is the solver's reason why the packages cannot be had here. It makes the verdict Unsupported too.
	Unsolvable string `json:"unsolvable,omitempty"`
	// Incomplete says that the timeline or the diagnosis was cut short, after the verdict was settled.
	Incomplete bool `json:"incomplete,omitempty"`
	// MachineFault says that an error was this machine's, such as a full disk, so that another may well succeed.
	MachineFault bool `json:"machine_fault,omitempty"`
}
