package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"gpurepro/repro"
)

const (
	// maxQueryWords is how many words of a search count. The rest are ignored.
	maxQueryWords = 32
	// maxCluesBytes is how much of a report's deciding lines and stacks, over all its runs, can be searched.
	maxCluesBytes = 32 << 10
)

// A Filter asks for reports with a counted run that has all of its fields that are set.
type Filter struct {
	Verdict repro.Verdict
	GPU     string
	Driver  string
}

// facet is a word that stands for the filter. Each run adds the words of all filters that it
// passes, so that one index answers text and filters together, however rare their combination.
// The words are stored, so a new field must add nothing to this text while it is empty.
func (f Filter) facet() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "{%q %q %q}", f.Verdict, f.GPU, f.Driver))
	return fmt.Sprintf("f%x", sum[:8])
}

// newestMatches takes a query for the index, a limit and an offset.
const newestMatches = `SELECT search.rowid FROM search CROSS JOIN reports ON reports.number = search.rowid
	WHERE search MATCH ? AND NOT ` + folded + ` ORDER BY search.rowid DESC LIMIT ? OFFSET ?`

// Search lists reports that have every word of the text, or ran on software that it names, and pass the filter,
// newest first.
func (s *Store) Search(ctx context.Context, text string, filter Filter, offset, limit int) ([]Entry, error) {
	terms := queryTerms(text)
	if len(terms) == 0 && strings.TrimSpace(text) != "" {
		return nil, nil
	}
	if filter != (Filter{}) || len(terms) == 0 {
		terms = append(terms, "facets : "+filter.facet())
	}
	return all(ctx, s.reader, entryColumns,
		selectLeading+`WHERE reports.number IN (`+newestMatches+`) ORDER BY reports.number DESC`,
		strings.Join(terms, " AND "), limit, offset)
}

// FilterChoices are the values that a Filter can find.
type FilterChoices struct{ GPUs, Drivers []string }

// FilterChoices lists what agents have reported a verdict on.
func (s *Store) FilterChoices(ctx context.Context) (choices FilterChoices, err error) {
	choices.GPUs, err = all(ctx, s.reader, only[string],
		`SELECT DISTINCT gpu FROM seen_machines ORDER BY 1 LIMIT ?`, listLimit)
	if err != nil {
		return choices, err
	}
	choices.Drivers, err = all(ctx, s.reader, only[string],
		`SELECT DISTINCT driver FROM seen_machines ORDER BY 1 DESC LIMIT ?`, listLimit)
	return choices, err
}

// index lists a report. Only listed ones are in the index, so no search can show the others.
func (tx *change) index(reportID string, r *repro.Repro) error {
	_, err := tx.Exec(`INSERT INTO search (rowid, title, about, clues, facets)
		SELECT number, title || ' ' || preset, ?, '', ? FROM reports WHERE id = ? AND NOT unlisted`,
		r.About, Filter{}.facet(), reportID)
	return err
}

func (tx *change) indexResult(ctx context.Context, run Run, result repro.Result) error {
	return tx.indexRun(ctx, run, result, repro.OutlineEvent)
}

// indexRun takes the run's error lines from the given kinds of event.
func (tx *change) indexRun(ctx context.Context, run Run, result repro.Result, kinds ...repro.EventKind) error {
	if result.Verdict == "" || result.Machine == nil || run.Contributed {
		return nil
	}
	type row struct {
		number        int64
		clues, facets string
	}
	stored, err := one(ctx, tx, func(r *row) []any { return []any{&r.number, &r.clues, &r.facets} }, nil,
		`SELECT rowid, clues, facets FROM search WHERE rowid = (SELECT number FROM reports WHERE id = ?)`, run.ReportID)
	if err != nil || stored.number == 0 { // Points and unlisted reports are not in the index.
		return err
	}
	lastWords, err := errorLines(ctx, tx, run.ID, result, kinds...)
	if err != nil {
		return err
	}
	updated := stored
	for _, text := range append(searchable(result), lastWords...) {
		if len(updated.clues) < maxCluesBytes && !strings.Contains("\n"+updated.clues, "\n"+text+"\n") {
			updated.clues += text + "\n"
		}
	}
	if machine := result.Machine; !run.Uploaded {
		updated.facets = withFacets(stored.facets, result.Verdict, *machine)
		_, err := tx.Exec(`INSERT OR IGNORE INTO seen_machines (gpu, driver) SELECT ?1, ?2 WHERE ?1 <> ''`,
			machine.GPU, machine.Driver)
		if err != nil {
			return err
		}
	}
	updated.facets = withSoftware(updated.facets, result)
	if updated != stored {
		_, err = tx.Exec(`UPDATE search SET clues = ?, facets = ? WHERE rowid = ?`,
			updated.clues, updated.facets, stored.number)
	}
	return err
}

// searchable lists a result's deciding lines, and then the names in its stacks.
func searchable(result repro.Result) []string {
	var lines, names []string
	for _, c := range result.Cases {
		attempt, _ := c.Deciding()
		for _, clue := range attempt.Clues {
			lines = append(lines, clue.Text)
		}
		for _, s := range result.StacksOf(c.Name) {
			names = append(names, s.Fault, s.Kernel)
			for _, f := range s.Frames {
				names = append(names, f.Function)
			}
		}
	}
	return slices.DeleteFunc(append(lines, names...), func(text string) bool { return text == "" })
}

func withFacets(stored string, verdict repro.Verdict, machine repro.Machine) string {
	facets := strings.Fields(stored)
	for _, v := range []repro.Verdict{"", verdict} {
		for _, gpu := range []string{"", machine.GPU} {
			for _, driver := range []string{"", machine.Driver} {
				facets = append(facets, Filter{Verdict: v, GPU: gpu, Driver: driver}.facet())
			}
		}
	}
	slices.Sort(facets)
	return strings.Join(slices.Compact(facets), " ")
}
