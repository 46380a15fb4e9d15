package store

import (
	"context"
	"encoding/json"
	"slices"

	"gpurepro/repro"
)

// A source is a repro's files as they are stored, once for all reports that have them.
type source struct {
	digest string
	packed []byte
}

func packSource(files repro.Files) source {
	text, _ := json.Marshal(files) // any bytes can be written
	return source{digest: files.Digest(), packed: pack(text)}
}

// Repro loads a report's files.
func (s *Store) Repro(ctx context.Context, report Report) (*repro.Repro, error) {
	return s.loadRepro(ctx, s.reader, report)
}

func (s *Store) loadRepro(ctx context.Context, q querier, report Report) (*repro.Repro, error) {
	if r, ok := s.repros.Get(report.Digest); ok {
		return r, nil
	}
	// Readers load one at a time, since each would hold megabytes. Transactions already run one at a
	// time, and must not wait for readers.
	if _, writing := q.(*change); !writing {
		s.loading.Lock()
		defer s.loading.Unlock()
		if r, ok := s.repros.Get(report.Digest); ok {
			return r, nil
		}
	}
	packed, err := one(ctx, q, only[[]byte], noSuch("report", report.ID),
		`SELECT files FROM sources WHERE digest = ?`, report.Digest)
	if err != nil {
		return nil, err
	}
	var files repro.Files
	if err := unpack(packed, &files); err != nil {
		return nil, err
	}
	r, err := repro.Load(files)
	if err == nil {
		s.keepRepro(report.Digest, r)
	}
	return r, err
}

// keepRepro caches a repro, and drops the least recently used ones that no longer fit beside it.
func (s *Store) keepRepro(digest string, r *repro.Repro) {
	s.repros.Add(digest, r)
	total := 0
	for _, kept := range slices.Backward(s.repros.Values()) {
		for _, content := range kept.Files {
			total += len(content)
		}
		if total > cachedBytes && kept != r {
			s.repros.RemoveOldest()
		}
	}
}
