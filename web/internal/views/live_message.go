package views

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/a-h/templ"
	lru "github.com/hashicorp/golang-lru/v2"

	"gpurepro/repro"
)

// maxSharedPatch is the largest patch that is cached for other viewers, which bounds the cache.
const maxSharedPatch = 128 << 10

// A liveVersion is one moment of one run.
type liveVersion struct {
	run          string
	created, seq int64
	state        repro.State
	reason       string
}

// A livePart names some children of the element whose id is into. For a step's lines, they are the lines that came
// after the event numbered since.
type livePart struct {
	into  string
	step  int
	since int64
}

type patchKey struct {
	liveVersion
	livePart
}

// recentPatches lets the first viewer render a patch for all, since a run's viewers mostly need the same one.
var recentPatches, _ = lru.New[patchKey, []byte](256)

// A liveMessage collects patches for static/live.js. Each element of a patch replaces the one with
// its id, or else joins its parent.
type liveMessage struct {
	ctx     context.Context
	version liveVersion
	patches [][]byte
	err     error
}

func (m *liveMessage) add(part livePart, view func() templ.Component) {
	key := patchKey{liveVersion: m.version, livePart: part}
	patch, known := recentPatches.Get(key)
	if !known {
		var err error
		patch, err = renderPatch(m.ctx, part.into, view())
		if err != nil {
			m.err = errors.Join(m.err, err)
			return
		}
		if len(patch) <= maxSharedPatch {
			recentPatches.Add(key, patch)
		}
	}
	m.patches = append(m.patches, patch)
}

func renderPatch(ctx context.Context, into string, view templ.Component) ([]byte, error) {
	var html strings.Builder
	if err := view.Render(ctx, &html); err != nil {
		return nil, err
	}
	var patch bytes.Buffer
	encoder := json.NewEncoder(&patch)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(map[string]string{"into": into, "html": html.String()})
	return patch.Bytes(), err
}

func (m *liveMessage) finish() ([]byte, error) {
	if m.err != nil || m.patches == nil {
		return nil, m.err
	}
	return fmt.Appendf(nil, `{"seq":%d,"patches":[%s]}`, m.version.seq, bytes.Join(m.patches, []byte(","))), nil
}
