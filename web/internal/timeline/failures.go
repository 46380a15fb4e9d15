package timeline

import (
	"slices"
	"strings"

	"gpurepro/repro"
)

// failed reports whether a span went wrong. A mark never does: its error is the tracer's own.
func failed(s *Span) bool {
	return s.Kind != repro.SpanMark && (s.InvalidatedCapture || s.Unfinished || s.Error != "")
}

// Gaps says what the tracer could not record, as in "API calls are not traced (CUPTI_ERROR_UNKNOWN)".
func (t *Trace) Gaps(limit int) (gaps []string) {
	for _, s := range t.Spans {
		if s.Kind == repro.SpanMark && s.Error != "" && len(gaps) < limit {
			if gap := s.Name + " (" + s.Error + ")"; !slices.Contains(gaps, gap) {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}

// Has reports whether some call in the trace went wrong in the same way.
func (t *Trace) Has(failure Failure) bool {
	return slices.ContainsFunc(t.Spans, func(s *Span) bool { return sameFailure(s, failure.Span) })
}

// Problem says what went wrong in a span, or is empty.
func Problem(s *Span) string {
	if !failed(s) {
		return ""
	}
	var parts []string
	if s.InvalidatedCapture {
		parts = append(parts, "invalidated the capture")
	}
	if s.Error != "" {
		parts = append(parts, "returned "+s.Error)
	}
	if s.Unfinished {
		parts = append(parts, "had not returned when the attempt ended")
	}
	return strings.Join(parts, " and ")
}

// A Failure is a call that invalidated a capture, returned an error or never returned.
type Failure struct {
	*Span        // the first that went wrong in this way
	Count  int   // of those that did
	Within *Span // the innermost call or range around it; may be nil
	Forked bool  // its process began as a fork
}

// Failures returns the first few ways in which calls went wrong, and counts the calls that it left
// out. It always has the first call that invalidated a capture.
func (t *Trace) Failures(limit int) (failures []Failure, others int) {
	invalidated, forked := false, map[int]bool{}
	for i, s := range t.Spans {
		if s.Kind == repro.SpanMark && s.Name == "forked" {
			forked[s.Process] = true
		}
		if !failed(s) {
			continue
		}
		known := slices.IndexFunc(failures, func(other Failure) bool { return sameFailure(other.Span, s) })
		if known >= 0 {
			failures[known].Count++
		} else if len(failures) < limit || s.InvalidatedCapture && !invalidated {
			failures = append(failures, Failure{Span: s, Count: 1, Within: t.enclosing(i), Forked: forked[s.Process]})
		} else {
			others++
		}
		invalidated = invalidated || s.InvalidatedCapture
	}
	return failures, others
}

func sameFailure(a, b *Span) bool {
	return a.Name == b.Name && a.Error == b.Error &&
		a.InvalidatedCapture == b.InvalidatedCapture && a.Unfinished == b.Unfinished
}

// enclosing returns the innermost span that contains the one at index i, or nil.
func (t *Trace) enclosing(i int) *Span {
	inner := t.Spans[i]
	for _, s := range slices.Backward(t.Spans[:i]) {
		if s.Process == inner.Process && s.Lane == inner.Lane && s.End >= inner.End && s.End > inner.Start {
			return s
		}
	}
	return nil
}
