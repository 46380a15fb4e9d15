package store

import (
	"bytes"
	"context"
	"errors"

	"gpurepro/internal/pattern"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

const (
	// maxErrorBytes is how much of a line from a stored log can be searched.
	maxErrorBytes = 500
	// oldRunsPerCommit is how many of release 1's runs are indexed in one transaction.
	oldRunsPerCommit = 200
)

var errPastWanted = errors.New("past the wanted steps")

// errorLines gives what each deciding attempt that was not clean said last. Those are the lines that people search
// for, whether or not the symptom names them. Output, if that is among the kinds, stands in for End.LastErrors.
func errorLines(
	ctx context.Context, q querier, runID string, result repro.Result, kinds ...repro.EventKind,
) (lines []string, err error) {
	wanted := map[int]bool{} // by the step's number
	for _, c := range result.Cases {
		if attempt, found := c.Deciding(); found && attempt.Outcome != repro.Clean {
			wanted[attempt.Step] = true
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	var logged []string
	_, err = readEvents(ctx, q, runID, 0, kinds, func(e repro.Event) error {
		switch {
		case wanted[e.Step] && e.Output != nil && e.Output.Stderr:
			logged = lastLines(logged, e.Output.Text)
		case wanted[e.Step] && e.End != nil:
			lines, logged = append(append(lines, logged...), quotedLines(e.End)...), nil
			delete(wanted, e.Step)
		}
		if len(wanted) == 0 {
			return errPastWanted
		}
		return nil
	})
	if errors.Is(err, errPastWanted) {
		err = nil
	}
	return lines, err
}

func quotedLines(end *repro.End) (lines []string) {
	for _, match := range end.LastErrors {
		lines = append(lines, match.Text)
	}
	for _, match := range []*repro.Match{end.Complaint, end.LastLine} {
		if match != nil {
			lines = append(lines, match.Text)
		}
	}
	return lines
}

// lastLines adds a piece of output to the few lines that are kept.
func lastLines(kept []string, output []byte) []string {
	for line := range bytes.Lines(output) {
		if text := bytes.TrimSpace(pattern.Visible(line)); len(text) > 0 {
			kept = append(kept, words.Clip(string(text), maxErrorBytes))
		}
	}
	return kept[max(len(kept)-repro.MaxLastErrors, 0):]
}

// indexOldErrors works off the runs that release 1 indexed without their error lines, which the migration listed.
func (s *Store) indexOldErrors(ctx context.Context) error {
	for {
		runs, err := all(ctx, s.reader, runColumns,
			selectRuns+`WHERE id IN (SELECT run_id FROM unindexed_runs LIMIT ?)`, oldRunsPerCommit)
		if err != nil || len(runs) == 0 {
			return err
		}
		err = s.write(ctx, func(tx *change) error {
			for _, run := range runs {
				if err := tx.indexRun(ctx, run, run.Result, repro.OutlineEvent, repro.OutputEvent); err != nil {
					return err
				}
				if _, err := tx.Exec(`DELETE FROM unindexed_runs WHERE run_id = ?`, run.ID); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
