package sample

import (
	"maps"
	"slices"
	"strings"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/proctree"
)

const (
	// firstLook is the shortest wait between looks. Later it is a share of the time so far.
	firstLook = 2 * time.Millisecond
	// lookShare bounds the time that looking takes, where there are many processes or mappings.
	lookShare = 10
	// maxLoaded bounds the files of one step. The rest are left out.
	maxLoaded = 2000
)

// A LoadWatch lists the shared libraries that a command's processes map. It only reads /proc, so it misses one that
// is loaded for less than the time between two looks. Its methods are for the goroutine of its Sampler.
type LoadWatch struct {
	Command Command
	Files   []string

	began time.Time
	code  map[int]repro.Size // the size of each process's libraries at the last look
	known map[string]bool
}

// FirstLook fires when Look is first due. It never does for a nil watch.
func (w *LoadWatch) FirstLook() <-chan time.Time {
	if w == nil {
		return nil
	}
	w.began, w.known = time.Now(), map[string]bool{}
	return time.After(firstLook)
}

// Look is for a program's start, when it loads the most. The result fires when the next look is due, or never once
// the Sampler, which also passes on what it finds, comes by as often.
func (w *LoadWatch) Look() <-chan time.Time {
	root := w.Command.Supervisor()
	if root == 0 {
		return nil
	}
	spent, code := startMeter(), map[int]repro.Size{}
	for id := range proctree.Descendants(root) {
		code[id] = repro.Size(proctree.Figures(id)["VmLib"])
		if len(code) == maxLoaded {
			break
		}
	}
	w.readChanged(code)
	took, share := spent(), time.Since(w.began)/5
	if share > interval {
		return nil
	}
	return time.After(max(firstLook, share, took*lookShare))
}

func (w *LoadWatch) noteSample(tree []status) {
	if w == nil {
		return
	}
	code := map[int]repro.Size{}
	for _, process := range tree {
		code[process.liveThread] = process.code
	}
	w.readChanged(code)
}

func (w *LoadWatch) readChanged(code map[int]repro.Size) {
	for _, id := range slices.Sorted(maps.Keys(code)) {
		if code[id] == w.code[id] {
			continue
		}
		for line := range strings.Lines(read(id, "maps")) {
			if !strings.Contains(line, ".so") {
				continue
			}
			m := parseHeading(line)
			if strings.Contains(m.rights, "x") && !w.known[m.name] && len(w.Files) < maxLoaded {
				w.known[m.name], w.Files = true, append(w.Files, m.name)
			}
		}
	}
	w.code = code
}
