package logview

import (
	"bytes"

	"gpurepro/repro"
)

// MaxHits is how many matching lines one search returns.
const MaxHits = 200

// hitContext is how many bytes a search keeps on either side of a match.
const hitContext = 200

// A Place is a line of a step.
type Place struct{ Step, Line int }

// A Hit is a line that matches.
type Hit struct {
	Step                 *repro.Step
	Line                 repro.Line
	Before, Match, After []byte // the part of the line around the first match, without colour codes
}

// Results are one page of a search.
type Results struct {
	Hits    []Hit
	Earlier int   // matching lines before these
	Total   int   // matching lines in the whole log
	Next    Place // of the first match after these; zero if there is none
}

// Search finds the lines that contain text, from a place on. Colour codes and the case of ASCII
// letters do not count.
func Search(r *repro.Record, text string, from Place) Results {
	var results Results
	var lowered []byte
	wanted := appendLower(nil, []byte(text))
	for _, step := range r.Steps {
		for line := range step.Lines() {
			shown := withoutCodes(line.Text)
			lowered = appendLower(lowered[:0], shown)
			at := bytes.Index(lowered, wanted)
			if at < 0 {
				continue
			}
			results.Total++
			switch {
			case step.Number < from.Step || step.Number == from.Step && line.Number < from.Line:
				results.Earlier++
			case len(results.Hits) < MaxHits:
				found := Hit{Step: step, Line: line}.around(shown, at, at+len(wanted), hitContext)
				results.Hits = append(results.Hits, found)
			case results.Next == Place{}:
				results.Next = Place{Step: step.Number, Line: line.Number}
			}
		}
	}
	return results
}

// Mark finds text in one line as Search does, and keeps more of the line around it. It is nil if the text is not there.
func Mark(step *repro.Step, number int, text string) *Hit {
	if text == "" {
		return nil
	}
	for line := range step.Lines() {
		if line.Number != number {
			continue
		}
		shown := withoutCodes(line.Text)
		if at := bytes.Index(appendLower(nil, shown), appendLower(nil, []byte(text))); at >= 0 {
			found := Hit{Step: step, Line: line}.around(shown, at, at+len(text), MaxLineBytes/2)
			return &found
		}
	}
	return nil
}

// around fills in the match, and up to context bytes of text on either side of it.
func (h Hit) around(text []byte, start, end, context int) Hit {
	before, after := text[:start], text[end:]
	before = before[bytes.LastIndexByte(before, '\r')+1:]
	after, _, _ = bytes.Cut(after, []byte("\r"))
	if len(before) > context {
		before = append([]byte("…"), bytes.ToValidUTF8(before[len(before)-context:], nil)...)
	}
	if len(after) > context {
		after = append(bytes.ToValidUTF8(after[:context], nil), "…"...)
	}
	h.Before, h.Match, h.After = before, text[start:end], after
	return h
}

// appendLower appends text with its ASCII letters in lower case. Unlike bytes.ToLower, it keeps every offset.
func appendLower(to, text []byte) []byte {
	for _, c := range text {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		to = append(to, c)
	}
	return to
}
