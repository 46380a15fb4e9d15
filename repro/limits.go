package repro

import (
	"fmt"
	"slices"
	"time"
)

// Limits bound a repro and its run.
type Limits struct {
	Files  int  `json:"files"`
	Bytes  Size `json:"bytes"`
	Cases  int  `json:"cases"`
	Repeat int  `json:"repeat"`

	AttemptTime time.Duration `json:"attempt_time"` // also for a build
	RunTime     time.Duration `json:"run_time"`
	// InstallTime is for all of a run's packages, and comes on top of RunTime. Zero means the default.
	InstallTime time.Duration `json:"install_time,omitempty"`

	Log       Size `json:"log"`
	Spans     int  `json:"spans"`
	Snapshots int  `json:"snapshots"`
}

// DefaultLimits are what applies unless an operator says otherwise.
func DefaultLimits() Limits {
	return Limits{
		Files: 128, Bytes: 8 << 20, Cases: 16, Repeat: 1000,
		AttemptTime: 10 * time.Minute, RunTime: 20 * time.Minute, InstallTime: 30 * time.Minute,
		Log: 16 << 20, Spans: 1_000_000, Snapshots: 20_000,
	}
}

// Admit loads a new repro. It refuses one that is past the limits, or has a command that sh would misread.
func (l Limits) Admit(files Files) (*Repro, error) {
	var total Size
	for _, content := range files {
		total += Size(len(content))
	}
	if err := l.checkSize(len(files), total); err != nil {
		return nil, err
	}
	r, err := Load(files)
	if err != nil {
		return nil, err
	}
	lines := keyLines(r.Files[ManifestName])
	refuse := func(key, format string, args ...any) (*Repro, error) {
		message := fmt.Sprintf(format, args...)
		return nil, &Problem{File: ManifestName, Line: lines[key], Key: displayKey(key), Message: message}
	}
	// The default case has no table, so the first table may be the second case.
	unwritten := 0
	if slices.Contains(r.features, featureDefaultCase) {
		unwritten = 1
	}
	if len(r.Cases) > l.Cases {
		return refuse(fmt.Sprint("case.", l.Cases-unwritten),
			"there are %d cases, and the limit is %d", len(r.Cases), l.Cases)
	}
	if r.Timeout > l.AttemptTime {
		return refuse("timeout", "%s is over the limit of %s for an attempt", r.Timeout, l.AttemptTime)
	}
	for i, c := range r.Cases {
		setAt := func(key string) string {
			if own := fmt.Sprintf("case.%d.%s", i-unwritten, key); lines[own] != 0 {
				return own
			}
			return key
		}
		const forBash = "&> is for bash, and sh would start the command in the background and exit 0; write >FILE 2>&1"
		switch {
		case c.Repeat > l.Repeat:
			return refuse(setAt("repeat"), "case %q has %d attempts, and the limit is %d", c.Name, c.Repeat, l.Repeat)
		case redirectsAsBash(c.Build):
			return refuse(setAt("build"), forBash)
		case redirectsAsBash(c.Run):
			return refuse(setAt("run"), forBash)
		}
	}
	return r, nil
}

func (l Limits) checkSize(files int, total Size) error {
	if files > l.Files {
		return problemf("the repro has more than %d files, which is the limit; keep only what shows the bug", l.Files)
	}
	if total > l.Bytes {
		return problemf("the repro is larger than %s, which is the limit; have the program generate large inputs",
			l.Bytes)
	}
	return nil
}
