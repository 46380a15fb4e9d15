package compare

import (
	"cmp"
	"maps"
	"slices"

	"gpurepro/repro"
	"gpurepro/web/internal/logview"
)

// An attempt is the one that decided a case. A step that it lacks is nil.
type attempt struct {
	build, run *repro.Step
	clues      []repro.Clue // those that quote a line, which is of the last step
}

func deciding(record *repro.Record, result repro.CaseResult) attempt {
	found, ok := result.Deciding()
	i := slices.IndexFunc(record.Trials, func(t repro.AttemptSteps) bool {
		return t.Case == result.Name && (t.Run == found.Step || t.Run == 0 && t.Build == found.Step)
	})
	if !ok || i < 0 {
		return attempt{}
	}
	clues := slices.Clone(found.Clues[:min(len(found.Clues), maxFigures)])
	return attempt{
		build: record.Step(record.Trials[i].Build),
		run:   record.Step(record.Trials[i].Run),
		clues: slices.DeleteFunc(clues, func(clue repro.Clue) bool { return clue.Line == 0 }),
	}
}

func clueText(clue repro.Clue) string { return logview.Text([]byte(clue.Text), logview.MaxLineBytes) }

// An excerpt is what is compared of a step's output.
type excerpt struct {
	step    int
	texts   []string
	partial bool
}

// excerpt takes a step's first and last lines and those around its clues, and adds how it ended. It masks each line
// unless unmasked has the form that this would give.
func (a attempt) excerpt(step *repro.Step, budget int, unmasked map[string]bool) excerpt {
	// A deciding line is taken from its clue, which has it even past the log limit or deep in a long line.
	lines := map[int]string{}
	if step == cmp.Or(a.run, a.build) {
		for _, clue := range a.clues {
			lines[clue.Line] = clueText(clue)
		}
	}
	x := excerpt{step: step.Number, partial: step.End.DroppedBytes > 0}
	for _, row := range logview.Excerpt(step, budget/2+1, slices.Collect(maps.Keys(lines))) {
		x.partial = x.partial || row.Hidden > 0 || len(logview.Final(row.Text)) > comparedBytes
		text := logview.Text(row.Text, comparedBytes)
		if masked := mask(text); !unmasked[masked] {
			text = masked
		}
		lines[row.Number] = cmp.Or(lines[row.Number], text)
	}
	for _, number := range slices.Sorted(maps.Keys(lines)) {
		x.texts = append(x.texts, lines[number])
	}
	ending := step.Ending()
	if step.Cached {
		ending = "exited with status 0"
	}
	x.texts = append(x.texts, "("+ending+")")
	return x
}
