package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"gpurepro/internal/likeness"
)

// These keep a search's work the same however many reports there are.
const (
	reportsPerProbe = 30 // the newest that have a few of the text's words
	reportsWeighed  = 60 // those that most probes found
)

// A NearMatch is a report with a line that resembles the text of a search.
type NearMatch struct {
	Entry
	Line string
}

// SearchNear lists reports that Search does not, but that have a line much like the text, the closest first.
func (s *Store) SearchNear(ctx context.Context, text string, filter Filter, limit int) ([]NearMatch, error) {
	asked := likeness.Of(text)
	candidates, err := s.nearCandidates(ctx, text, asked, filter)
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	type report struct {
		number     int64
		text, line string
		score      float64
	}
	reports, err := all(ctx, s.reader, func(r *report) []any { return []any{&r.number, &r.text} },
		`SELECT rowid, concat_ws(char(10), clues, title, substr(about, 1, ?)) FROM search
		WHERE rowid IN (SELECT value FROM json_each(?))`, maxCluesBytes, asJSON(candidates))
	if err != nil {
		return nil, err
	}
	for i, r := range reports {
		reports[i].line, reports[i].score = asked.Closest(r.text)
	}
	reports = slices.DeleteFunc(reports, func(r report) bool { return r.score == 0 })
	slices.SortFunc(reports, func(a, b report) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.number, a.number))
	})
	var near []NearMatch
	for _, r := range reports[:min(len(reports), limit)] {
		entries, err := all(ctx, s.reader, entryColumns, selectLeading+`WHERE reports.number = ?`, r.number)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries { // There is none if it has been deleted meanwhile.
			near = append(near, NearMatch{Entry: entry, Line: r.line})
		}
	}
	return near, nil
}

// nearCandidates asks the index for parts of the text, since any of its words may be the reader's own.
func (s *Store) nearCandidates(ctx context.Context, text string, asked likeness.Words, filter Filter) ([]int64, error) {
	exact := strings.Join(queryTerms(text), " AND ")
	votes := map[int64]int{} // by the report's number
	for _, probe := range asked.Probes() {
		match := wordsTerm(probe)
		if filter != (Filter{}) {
			match += " AND facets : " + filter.facet()
		}
		found, err := all(ctx, s.reader, only[int64], newestMatches, "("+match+") NOT ("+exact+")", reportsPerProbe, 0)
		if err != nil {
			return nil, err
		}
		for _, number := range found {
			votes[number] += len(probe)
		}
	}
	candidates := slices.SortedFunc(maps.Keys(votes), func(a, b int64) int {
		return cmp.Or(cmp.Compare(votes[b], votes[a]), cmp.Compare(b, a))
	})
	return candidates[:min(len(candidates), reportsWeighed)], nil
}
