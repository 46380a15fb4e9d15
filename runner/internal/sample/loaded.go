package sample

import (
	"strings"
	"time"

	"gpurepro/runner/internal/proctree"
)

const (
	// The wait between looks is a share of the time so far, within these bounds, since programs load the most early on.
	firstLook, lastLook = 2 * time.Millisecond, 100 * time.Millisecond
	// lookShare bounds the time that looking takes, where there are many processes or mappings.
	lookShare = 10
	// maxLoaded bounds the files of one step. The rest are left out.
	maxLoaded = 2000
)

// WatchLoaded lists the shared libraries that a command's processes map, until stop is called. It only reads /proc,
// so it misses one that is loaded for less than the time between two looks.
func WatchLoaded(command Command) (stop func() []string) {
	w := loadWatch{code: map[int]int64{}, known: map[string]bool{}}
	stopping, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		root, began := command.Supervisor(), time.Now()
		for wait := firstLook; root != 0; {
			select {
			case <-stopping:
				return
			case <-time.After(wait):
			}
			spent := startMeter()
			w.look(root)
			wait = max(firstLook, min(time.Since(began)/5, lastLook), spent()*lookShare)
		}
	}()
	return func() []string {
		close(stopping)
		<-done
		return w.files
	}
}

type loadWatch struct {
	code  map[int]int64 // the size of each process's libraries, when its mappings were last read
	known map[string]bool
	files []string
}

func (w *loadWatch) look(root int) {
	before := w.code
	w.code = map[int]int64{}
	for id := range proctree.Descendants(root) {
		w.code[id] = proctree.Figures(id)["VmLib"]
		if w.code[id] == before[id] {
			continue
		}
		for line := range strings.Lines(read(id, "maps")) {
			if !strings.Contains(line, ".so") {
				continue
			}
			m := parseHeading(line)
			if strings.Contains(m.rights, "x") && !w.known[m.name] && len(w.files) < maxLoaded {
				w.known[m.name], w.files = true, append(w.files, m.name)
			}
		}
		if len(w.code) == maxLoaded {
			return
		}
	}
}
